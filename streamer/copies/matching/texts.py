"""Texts as the tracer reads them: without boilerplate, with an id for each wording and keys for its windows."""

from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from streamer.compiled import Ints, kernel
from streamer.copies.matching.fingerprints import fingerprint
from streamer.copies.matching.pleasantries import PLEASANTRIES
from streamer.text.folding import LENGTH, SHAPE, SUBSTANCE, WEIGHT, WHOLE_WORD
from streamer.text.words import Words, split_words

_PLEASANTRY_SUBSTANCE = 1
_PLEASANTRIES_IN_A_FORMULA = 3
_LONGEST_LINK_WORD = 3


class Texts(NamedTuple):
    words: Words
    ids: Ints
    """For each text, a hash of its folded words; 0 if it is too slight to trace."""
    window_hashes: Ints
    """For each word, the key of the window that starts there, or 0."""

    def word_counts(self) -> list[int]:
        """0 for a text that is too slight to trace."""
        counts: list[int] = (np.diff(self.words.firsts) * (self.ids != 0)).tolist()
        return counts

    def keys(self, texts: Ints) -> tuple[Ints, Ints]:
        """The window keys of these texts, and for each the position in `texts` of the one that has it."""
        owners = np.full(len(self.ids), -1)
        owners[texts] = np.arange(len(texts))
        owners = np.repeat(owners, np.diff(self.words.firsts))
        wanted = (self.window_hashes != 0) & (owners >= 0)
        return self.window_hashes[wanted], owners[wanted]


class TextReader:
    def __init__(self, ignored: Sequence[str] = ()) -> None:
        known = split_words([PLEASANTRIES, *ignored])
        self._pleasantries = _hash_table(set(known.of(0)[:, SHAPE].tolist()))
        self._ignored = [shapes for text in range(len(ignored)) if len(shapes := known.of(text + 1)[:, SHAPE])]

    def words(self, texts: Sequence[str]) -> Words:
        words = split_words(texts)
        return words.without(self._ignored) if self._ignored else words

    def read(self, texts: Sequence[str]) -> Texts:
        words = self.words(texts)
        ids, window_hashes = np.zeros(len(texts), np.int64), np.zeros(len(words.rows), np.int64)
        _discount(words.rows, words.firsts, self._pleasantries)
        fingerprint(*words, ids, window_hashes)
        return Texts(words, ids, window_hashes)


@kernel
def _discount(rows: Ints, firsts: Ints, pleasantries: Ints) -> None:
    """Pleasantries count for little, and so do the short words that string them into a formula."""
    for text in range(len(firsts) - 1):
        strung = 0
        for at in range(firsts[text], firsts[text + 1]):
            if pleasantries[rows[at, SHAPE] % len(pleasantries)] == rows[at, SHAPE]:
                rows[at, SUBSTANCE], strung = _PLEASANTRY_SUBSTANCE, strung + 1
            elif rows[at, LENGTH] > _LONGEST_LINK_WORD or rows[at, WEIGHT] < WHOLE_WORD:
                strung = 0
            elif strung >= _PLEASANTRIES_IN_A_FORMULA:
                rows[at, SUBSTANCE] = 0


def _hash_table(values: set[int]) -> Ints:
    """Each value stands at its remainder by the table's length."""
    size = next(size for size in count(len(values) ** 2 // 4 + 1) if len({v % size for v in values}) == len(values))
    table = np.zeros(size, np.int64)
    table[np.array(list(values)) % size] = list(values)
    return table
