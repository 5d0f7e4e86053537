"""Whether a post's own words deny, correct or negate what it repeats. It goes by lists of words, so it is a lead."""

import re
from collections.abc import Sequence
from functools import cache

import numpy as np

from streamer.compiled import Ints, kernel, step
from streamer.copies.matching import denials
from streamer.copies.matching.lexicon import (
    LATE_NEGATOR,
    NEGATOR,
    SHORT_VERDICT,
    classify,
    hash_table,
    in_script,
    look_up,
)
from streamer.store.rows import DISPUTES, KEEPS_DENIAL
from streamer.text.folding import (
    ASKS,
    CLOSES,
    FIRST_LETTER,
    LENGTH,
    OTHER_SCRIPT,
    PIECE,
    SHAPE,
    TAGGED,
    TRAITS,
    WEIGHT,
    WHOLE_WORD,
    Letters,
)
from streamer.text.words import Words, split_words

# What a run of letters is in the table of phrases.
_BEGINS_ONE, _ANY_ENDING, _DENIAL, _VERDICT, _DOUBT, _LATE, _IDIOM = (1 << bit for bit in range(7))
_SHARED_VERDICT = 1 << 7  # one inside the passage, which the source has too
_PHRASES = {
    _DENIAL: denials.DENIALS,
    _VERDICT: denials.VERDICTS,
    _IDIOM: denials.IDIOMS,
    _DOUBT: denials.DOUBTS,
    _LATE: denials.NEGATING_ENDINGS,
}
_LONGEST_CLAUSE = 30  # words
_WORDS_AFTER_NEGATOR = 2

_RELAYING = re.compile(r"\b(?:RT|MT|QT) ?@\w|//\s?@\w")


def quotes_dispute(posts: Sequence[tuple[str, str]]) -> list[bool]:
    """For each quoting post's whole text and the text that it quotes, which may be unknown and empty.

    In "comment RT @name: text", the post's own words are the comment.
    """
    texts: list[str] = []
    for text, quoted in posts:
        relayed = _RELAYING.search(text)
        comment, rest = (text[: relayed.start()], text[relayed.start() :]) if relayed else (text, "")
        texts += (comment, quoted or rest) if comment else ("", "")
    words, found = split_words(texts), np.zeros(len(texts), np.int64)
    classify(words)
    _denials_in_texts(*words, phrases_for(words), found)
    own, theirs = found[::2], found[1::2]
    return [_adds_denial(*pair) for pair in zip(own.tolist(), theirs.tolist(), strict=True)]


def phrases_for(words: Words) -> Ints:
    return _phrases(other_scripts=bool(np.bitwise_or.reduce(words.rows[:, TRAITS]) & OTHER_SCRIPT))


@cache
def _phrases(other_scripts: bool) -> Ints:
    """The hash of every beginning of a phrase. It runs over letters, so #FakeNews and unspaced scripts are found."""
    table: dict[int, int] = {}
    for kind, listed in _PHRASES.items():
        for other_script in {False, other_scripts}:
            written = in_script([phrase.strip() for phrase in listed.split(",")], other_script)
            words, state = split_words([written]), int(other_script)
            letters, last = words.letters.tolist(), 0
            for _, end, *_, first, length, _, _, traits in words.rows.tolist():
                for letter in letters[first : first + length]:
                    state, last = _hashed(state, last, letter), letter
                    table[state] = table.get(state, 0) | _BEGINS_ONE
                if traits & CLOSES:
                    table[state] |= kind | (_ANY_ENDING if written[end : end + 1] == "*" else 0)
                    state, last = int(other_script), 0
    return hash_table(table)


@step
def _hashed(state: int, last: int, letter: int) -> int:
    return state if letter == last else (state * 1_000_003 + letter) % 1_099_511_627_689


@step
def _phrase_from(words: Ints, letters: Letters, phrases: Ints, at: int, offset: int) -> tuple[int, int]:
    """The kind of the longest phrase from this letter of this word, and the word after it."""
    state, last = int(words[at, TRAITS] & OTHER_SCRIPT != 0), 0
    kind, end = 0, at + 1
    for word in range(at, len(words)):
        for place in range(offset if word == at else 0, words[word, LENGTH]):
            letter = int(letters[words[word, FIRST_LETTER] + place])
            state, last = _hashed(state, last, letter), letter
            found = look_up(phrases, state)
            if not found:
                return kind, end
            may_end = place + 1 == words[word, LENGTH] or found & _ANY_ENDING or words[word, TRAITS] & PIECE
            if found >= _DENIAL and may_end:
                kind, end = found, word + 1
        if words[word, TRAITS] & CLOSES:
            break
    return kind, end


@step
def _phrase_at(words: Ints, letters: Letters, phrases: Ints, at: int) -> tuple[int, int]:
    for offset in range(words[at, LENGTH] if words[at, TRAITS] & PIECE else 1):
        kind, end = _phrase_from(words, letters, phrases, at, offset)
        if kind:
            return kind & ~_VERDICT if offset else kind, end
    traits = words[at, TRAITS]
    return _LATE if traits & LATE_NEGATOR else _VERDICT if traits & SHORT_VERDICT else 0, at + 1


@step
def _is_asked(words: Ints, at: int) -> bool:
    for word in range(at, min(at + _LONGEST_CLAUSE, len(words))):
        if words[word, TRAITS] & CLOSES:
            return bool(words[word, TRAITS] & ASKS)
    return False


@step
def _read(words: Ints, letters: Letters, phrases: Ints, start: int, end: int) -> tuple[int, int, int]:
    """The kinds of denial in these words, and how many negators and late negators are in or beside a range of them."""
    found = negators = late_negators = at = opened = 0
    undone_until = -1
    while at < len(words):
        kind, after = _phrase_at(words, letters, phrases, at)
        closes = words[after - 1, TRAITS] & CLOSES
        if kind & _DENIAL:
            denial = _DENIAL
        elif kind & _VERDICT and not words[at, TRAITS] & TAGGED:  # #FakeNews is a slogan
            alone = at in (opened, end) and (closes or after == start)
            denial = 0 if not alone else _SHARED_VERDICT if start <= at < end else _VERDICT
        else:
            denial = 0
        if denial and at > undone_until and not _is_asked(words, after - 1):
            found |= denial
        if kind & _DOUBT:
            undone_until = at + _LONGEST_CLAUSE
        elif kind & _LATE or (words[at, TRAITS] & NEGATOR and not kind & _IDIOM):
            undone_until = max(undone_until, at + _WORDS_AFTER_NEGATOR)
            negators += start - 2 <= at <= end + 1
            continues = start < at < end or (at == end and at > opened)
            late_negators += kind & _LATE != 0 and continues and not _is_asked(words, at)
        if closes:
            opened, undone_until = after, -1
        at = after
    return found, negators, late_negators


@step
def _adds_denial(own: int, theirs: int) -> bool:
    """To call a hoax a hoax is to agree with a text that says so, but "False." before it is not."""
    return bool(own & _VERDICT and not theirs & _VERDICT if theirs else own & ~_SHARED_VERDICT)


@step
def _opens(words: Ints, at: int) -> bool:
    return bool(at <= 0 or words[at - 1, TRAITS] & CLOSES)


@step
def _is_put_in(copy: Ints, source: Ints, at: int, low: int, high: int) -> bool:
    """Whether a range of the source has the words on both sides of this negator, and nowhere with one between.

    It may bring one more word, as in "did not say" for "said", if that replaces one or is a syllable.
    """
    found = False
    for following in range(at + 1, min(at + 3, len(copy))):
        for place in range(max(1, low), min(high, len(source)) if not _opens(copy, following) else 0):
            if copy[following, SHAPE] != source[place, SHAPE]:
                continue
            for before in range(max(0, at - 2), at):
                for back in range(max(0, place - 2), place):
                    if copy[before, SHAPE] == source[back, SHAPE]:
                        if source[place - 1, TRAITS] & NEGATOR:
                            return False
                        found |= following == at + 1 or back < place - 1 or copy[at + 1, WEIGHT] < WHOLE_WORD
    return found


@step
def dispute_marks(
    copy: Ints, source: Ints, letters: Letters, phrases: Ints, start: int, end: int, low: int, high: int
) -> int:
    """For a passage that is copy[start:end] and source[low:high], with the words around it in either."""
    own, negators, late_negators = _read(copy, letters, phrases, start, end)
    if not own and not negators:
        return 0
    theirs, their_negators, their_late_negators = _read(source, letters, phrases, low, high)
    disputes = _adds_denial(own, theirs)
    if negators > their_negators:
        disputes |= late_negators > their_late_negators
        for at in range(max(0, start - 2), min(end + 2, len(copy))):
            if copy[at, TRAITS] & NEGATOR and not copy[at, TRAITS] & CLOSES and not _is_asked(copy, at):
                # As in "No arrest has been made", for "An arrest has been made".
                leads = at == start - 1 and _opens(copy, at) and (_opens(source, low) or _opens(source, low - 1))
                first, last = (high, high + 3) if at >= end else (low, high)
                disputes |= leads or (not _opens(copy, at) and _is_put_in(copy, source, at, first, last))
    keeps = own != 0 if theirs else negators >= their_negators > 0
    return (DISPUTES if disputes else 0) | (KEEPS_DENIAL if keeps else 0)


@kernel
def _denials_in_texts(rows: Ints, letters: Letters, firsts: Ints, phrases: Ints, found: Ints) -> None:
    for text in range(len(found)):
        found[text] = _read(rows[firsts[text] : firsts[text + 1]], letters, phrases, 0, 0)[0]
