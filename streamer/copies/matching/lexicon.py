"""Finds the words of a list among folded words, in one look at a table for each."""

import re
from collections.abc import Mapping
from functools import cache

import numpy as np

from streamer.compiled import Ints, kernel, step
from streamer.copies.matching import denials, vocabulary
from streamer.text.folding import LENGTH, OTHER_SCRIPT, SPELLING, SUBSTANCE, TRAITS, WEIGHT, WHOLE_WORD
from streamer.text.words import Words, split_words

# Traits of a word, above those that `folding` gives.
PLEASANTRY, LABEL, STOCK_NEWS, EVERYDAY, FROM_AN_APP = (1 << bit for bit in range(8, 13))
NEGATOR, LATE_NEGATOR, SHORT_VERDICT = (1 << bit for bit in range(13, 16))

_LISTS = {
    PLEASANTRY: vocabulary.PLEASANTRIES,
    LABEL: vocabulary.LABELS,
    STOCK_NEWS: vocabulary.STOCK_NEWS,
    EVERYDAY: vocabulary.EVERYDAY,
    FROM_AN_APP: vocabulary.FROM_APPS,
    NEGATOR: denials.NEGATORS,
    LATE_NEGATOR: denials.LATE_NEGATORS,
    SHORT_VERDICT: denials.SHORT_VERDICTS,
}
_STOCK_NEWS_SUBSTANCE = 3
_PLEASANTRIES_IN_A_FORMULA = 3
_LONGEST_LINK_WORD = 3
_NOT_LATIN = re.compile("[\u0370-\u1dff\u3000-\uffff]")


def classify(words: Words) -> None:
    """Gives the listed words their traits, and takes from their substance."""
    if _classify(words.rows, words.firsts, _table(other_script=False), 0):
        _classify(words.rows, words.firsts, _table(other_script=True), OTHER_SCRIPT)


def in_script(entries: list[str], other_script: bool) -> str:
    """The Latin entries or the others, as one text. The others are slow to fold at first, and seldom needed."""
    return ",".join(entry for entry in entries if bool(_NOT_LATIN.search(entry)) == other_script)


def hash_table(values: Mapping[int, int]) -> Ints:
    """Rows of a key and its value, which is never 0."""
    mask = (1 << (4 * len(values)).bit_length()) - 1
    slots: dict[int, tuple[int, int]] = {}
    for key, value in values.items():
        slot = key & mask
        while slot in slots:
            slot = (slot + 1) & mask
        slots[slot] = key, value
    table = np.zeros((mask + 1, 2), np.int64)
    table[list(slots)] = list(slots.values())
    return table


@step
def look_up(table: Ints, key: int) -> int:
    slot = key & (len(table) - 1)
    while table[slot, 1] and table[slot, 0] != key:
        slot = (slot + 1) & (len(table) - 1)
    return int(table[slot, 1])


@cache
def _table(other_script: bool) -> Ints:
    words = split_words([in_script(listed.split(), other_script) for listed in _LISTS.values()])
    traits: dict[int, int] = {}
    for text, trait in enumerate(_LISTS):
        for spelling in words.of(text)[:, SPELLING].tolist():
            traits[spelling] = traits.get(spelling, 0) | trait
    return hash_table(traits)


@kernel
def _classify(rows: Ints, firsts: Ints, table: Ints, script: int) -> bool:
    """Sees to the words of one script, and says whether there are others."""
    others = False
    for text in range(len(firsts) - 1):
        strung = 0
        for at in range(firsts[text], firsts[text + 1]):
            if rows[at, TRAITS] & OTHER_SCRIPT != script:
                others, strung = True, 0
                continue
            traits = look_up(table, rows[at, SPELLING])
            rows[at, TRAITS] |= traits
            if traits & (PLEASANTRY | LABEL):
                rows[at, SUBSTANCE], strung = 1, strung + 1 if traits & PLEASANTRY else 0
            elif traits & STOCK_NEWS:
                rows[at, SUBSTANCE], strung = min(rows[at, SUBSTANCE], _STOCK_NEWS_SUBSTANCE), 0
            elif rows[at, LENGTH] > _LONGEST_LINK_WORD or rows[at, WEIGHT] < WHOLE_WORD:
                strung = 0
            elif strung >= _PLEASANTRIES_IN_A_FORMULA:  # a short word that strings them into a formula
                rows[at, SUBSTANCE] = 0
    return others
