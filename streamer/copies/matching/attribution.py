"""Gives each passage of a text its source. A fixed rule says what is a copy; Naive Bayes says of what."""

import math
from typing import NamedTuple

import numpy as np

from streamer.compiled import Floats, Ints, kernel, step
from streamer.copies.matching.alignment import (
    MOST_OCCURRENCES,
    NONE,
    Scratch,
    accept,
    align,
    find_slot,
    next_passage,
    scratch_for,
)
from streamer.copies.matching.bayes import BERNOULLI, IDF, log_likelihood
from streamer.text.folding import SHAPE, SPELLING, Letters
from streamer.text.words import Words

MOST_PASSAGES = 100

# Columns of a passage. Ranges count words, and the score is in tenths.
COPY, SOURCE, START, END, SOURCE_START, SOURCE_END, SCORE = range(7)

_MISSPELT = 0.75  # of a shared word, so that the closer of two wordings wins
_TIE_BREAK = 1e-6  # IDF gives nothing for a word that every class holds


class Method(NamedTuple):
    model: int
    window: int


class _Workspace(NamedTuple):
    """For the text at hand; the first two have a row for each candidate."""

    partners: Ints
    held: Ints
    accepted: Ints
    rarity: Floats
    vocabulary: Ints


def attribute(words: Words, copies: Ints, sources: Ints, method: Method) -> Ints:
    """The passages of pairs of texts, which come grouped by copy, with each copy's earliest source first."""
    if not len(copies):
        return np.empty((0, SCORE + 1), np.int64)
    copies, sources, lengths = np.ascontiguousarray(copies), np.ascontiguousarray(sources), np.diff(words.firsts)
    edges = np.append(np.flatnonzero(np.diff(copies, prepend=-1)), len(copies))
    sizes, counts = lengths[copies[edges[:-1]]], np.diff(edges)
    partners, held = np.empty((2, (sizes * counts).max()), np.int64)
    vocabulary = np.empty(4 * np.add.reduceat(lengths[sources], edges[:-1]).max() + 8, np.int64)
    space = _Workspace(partners, held, np.empty(counts.max(), np.int64), np.empty(sizes.max()), vocabulary)
    passages = np.empty((np.minimum(sizes, MOST_PASSAGES).sum(), SCORE + 1), np.int64)
    found = _attribute(*words, copies, sources, edges, method, scratch_for(lengths.max()), space, passages)
    return passages[:found]


def accepted_pairs(words: Words, copies: Ints, sources: Ints, method: Method) -> Ints:
    """The positions of the pairs in which the one text is a copy of the other."""
    verdicts = np.zeros(len(copies), np.int64)
    if len(copies):
        copies, sources = np.ascontiguousarray(copies), np.ascontiguousarray(sources)
        longest = np.diff(words.firsts).max()
        _judge(*words, copies, sources, method.window, scratch_for(longest), np.empty((2, longest), np.int64), verdicts)
    return np.flatnonzero(verdicts)


@kernel
def _judge(
    rows: Ints,
    letters: Letters,
    firsts: Ints,
    copies: Ints,
    sources: Ints,
    window: int,
    scratch: Scratch,
    space: Ints,
    verdicts: Ints,
) -> None:
    for pair in range(len(copies)):
        copy, source = rows[_text(firsts, copies[pair])], rows[_text(firsts, sources[pair])]
        partners, held = space[0][: len(copy)], space[1][: len(copy)]
        verdicts[pair] = align(copy, source, letters, window, scratch, partners, held) and accept(
            copy, source, partners, scratch
        )


@step
def _text(firsts: Ints, text: int) -> slice:
    return slice(firsts[text], firsts[text + 1])


@step
def _row(candidate: int, length: int) -> slice:
    return slice(candidate * length, (candidate + 1) * length)


@step
def _count_holders(scratch: Scratch, length: int, source_length: int, window: int, holders: Floats) -> None:
    """Adds how many windows of the source just aligned hold each word of the copy."""
    for at in range(length):
        twin, below = scratch.twins[at], max(1, source_length - window + 1)
        for _ in range(MOST_OCCURRENCES):
            if twin == NONE:
                break
            lowest = max(0, twin - window + 1)
            holders[at] += max(0, min(twin + 1, below) - lowest)
            below, twin = min(below, lowest), scratch.previous[twin]


@step
def _vocabulary_size(rows: Ints, firsts: Ints, sources: Ints, space: _Workspace) -> int:
    total, size, distinct = 0, 8, 0
    for source in sources:
        total += firsts[source + 1] - firsts[source]
    while size < 2 * total:
        size *= 2
    space.vocabulary[:size] = NONE
    for candidate in range(len(sources)):
        if space.accepted[candidate]:
            for at in range(firsts[sources[candidate]], firsts[sources[candidate] + 1]):
                slot = find_slot(space.vocabulary, size - 1, rows, rows[at, SHAPE])
                distinct += space.vocabulary[slot] == NONE
                space.vocabulary[slot] = at
    return distinct


@step
def _screen(
    rows: Ints,
    letters: Letters,
    firsts: Ints,
    copy: Ints,
    sources: Ints,
    method: Method,
    scratch: Scratch,
    space: _Workspace,
) -> float:
    """Aligns every candidate. The windows of those accepted are the classes; returns what a shared word is worth."""
    classes, holders = 0, space.rarity[: len(copy)]
    holders[:] = 0
    for candidate in range(len(sources)):
        source = rows[_text(firsts, sources[candidate])]
        partners, held = space.partners[_row(candidate, len(copy))], space.held[_row(candidate, len(copy))]
        aligned = align(copy, source, letters, method.window, scratch, partners, held)
        space.accepted[candidate] = aligned and accept(copy, source, partners, scratch)
        if space.accepted[candidate] and method.model == IDF:
            classes += max(1, len(source) - method.window + 1)
            _count_holders(scratch, len(copy), len(source), method.window, holders)
    for at in range(len(copy)):
        space.rarity[at] = math.log(classes / holders[at]) if holders[at] else 0.0
    size = method.window
    vocabulary = max(size, _vocabulary_size(rows, firsts, sources, space)) if method.model == BERNOULLI else size
    # Each model is linear in the words shared, so its odds against a class that shares none add up word by word.
    one_word = log_likelihood(method.model, 1.0, 0.0, size, size, vocabulary)
    return float(one_word - log_likelihood(method.model, 0.0, 0.0, size, size, vocabulary))


@step
def _log_odds(
    copy: Ints,
    source: Ints,
    partners: Ints,
    held: Ints,
    start: int,
    end: int,
    window: int,
    worth: float,
    rarity: Floats,
) -> float:
    """Summed over the windows that reach into a range of the copy, for the words inside it."""
    total = 0.0
    for at in range(start, end):
        if partners[at] != NONE:
            windows = 0
            for first in range(max(0, at - window + 1), at + 1):
                windows += held[first] >> (at - first) & 1
            likeness = 1.0 if copy[at, SPELLING] == source[partners[at], SPELLING] else _MISSPELT
            total += windows * likeness * (worth + rarity[at] + _TIE_BREAK)
    return total


@step
def _best_candidate(
    rows: Ints, firsts: Ints, copy: Ints, sources: Ints, window: int, worth: float, space: _Workspace
) -> int:
    best, best_odds = NONE, -1.0
    for candidate in range(len(sources)):
        if space.accepted[candidate]:
            source = rows[_text(firsts, sources[candidate])]
            partners, held = space.partners[_row(candidate, len(copy))], space.held[_row(candidate, len(copy))]
            odds = _log_odds(copy, source, partners, held, 0, len(copy), window, worth, space.rarity)
            if odds > best_odds + 1e-9:
                best, best_odds = candidate, odds
    return best


@step
def _describe(partners: Ints, start: int, end: int, passage: Ints) -> None:
    passage[START], passage[END], passage[SOURCE_START], passage[SOURCE_END] = start, end, partners[start], 0
    for partner in partners[start:end]:
        if partner != NONE:
            passage[SOURCE_START] = min(passage[SOURCE_START], partner)
            passage[SOURCE_END] = max(passage[SOURCE_END], partner + 1)


@kernel
def _attribute(
    rows: Ints,
    letters: Letters,
    firsts: Ints,
    copies: Ints,
    all_sources: Ints,
    edges: Ints,
    method: Method,
    scratch: Scratch,
    space: _Workspace,
    passages: Ints,
) -> int:
    found = 0
    for group in range(len(edges) - 1):
        copy, sources = rows[_text(firsts, copies[edges[group]])], all_sources[edges[group] : edges[group + 1]]
        worth = _screen(rows, letters, firsts, copy, sources, method, scratch, space)
        limit = found + MOST_PASSAGES
        while found < limit:
            best = _best_candidate(rows, firsts, copy, sources, method.window, worth, space)
            if best == NONE:
                break
            source = rows[_text(firsts, sources[best])]
            partners, held = space.partners[_row(best, len(copy))], space.held[_row(best, len(copy))]
            space.accepted[best] = False
            start, end = next_passage(copy, partners, 0)
            while start < end and found < limit:
                _describe(partners, start, end, passages[found])
                passages[found, COPY], passages[found, SOURCE] = copies[edges[group]], sources[best]
                odds = _log_odds(copy, source, partners, held, start, end, method.window, worth, space.rarity)
                passages[found, SCORE] = int(odds * 10 + 0.5)
                found += 1
                for other in range(len(sources)):
                    space.partners[_row(other, len(copy))][start:end] = NONE
                start, end = next_passage(copy, partners, end)
            # What is left of the text may be a copy of another source, but must pass the rule by itself.
            for other in range(len(sources)):
                if space.accepted[other]:
                    rest = space.partners[_row(other, len(copy))]
                    space.accepted[other] = accept(copy, rows[_text(firsts, sources[other])], rest, scratch)
    return found
