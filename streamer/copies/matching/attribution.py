"""Gives each passage of a text its source. A fixed rule says what is a copy; Naive Bayes says of what."""

import math
from typing import NamedTuple

import numpy as np

from streamer.compiled import Floats, Ints, kernel, step
from streamer.copies.matching.alignment import MOST_OCCURRENCES, NONE, Scratch, align, find_slot, scratch_for
from streamer.copies.matching.bayes import BERNOULLI, IDF, log_likelihood
from streamer.copies.matching.marks import marks_of
from streamer.copies.matching.passages import drop, find_passages, next_passage, source_range
from streamer.copies.matching.verdict import accept
from streamer.text.folding import SHAPE, SPELLING, Letters
from streamer.text.words import Words

MOST_PASSAGES = 100

# Columns of a passage. Ranges count words, and the score is in tenths.
COPY, SOURCE, START, END, SOURCE_START, SOURCE_END, SCORE, MARKS = range(8)

_MISSPELT = 0.75  # of a shared word, so that the closer of two wordings wins
_TIE_BREAK = 1e-6  # IDF gives nothing for a word that every class holds


class Method(NamedTuple):
    model: int
    window: int


class _Workspace(NamedTuple):
    """For the text at hand; the first three have a row for each candidate."""

    partners: Ints
    labels: Ints
    held: Ints
    accepted: Ints
    rarity: Floats
    vocabulary: Ints


def attribute(words: Words, copies: Ints, sources: Ints, method: Method) -> Ints:
    """The passages of pairs of texts, which come grouped by copy, with each copy's earliest source first."""
    edges = np.append(np.flatnonzero(np.diff(copies, prepend=-1)), len(copies))
    passages = _passages(words, copies, sources, edges, method, MOST_PASSAGES)
    passages[:, MARKS] = marks_of(words, passages[:, :SCORE])
    return passages


def accepted_pairs(words: Words, copies: Ints, sources: Ints, method: Method) -> Ints:
    """The positions of the pairs in which the one text is a copy of the other."""
    return _passages(words, copies, sources, np.arange(len(copies) + 1), method, 1)[:, MARKS].copy()


def _passages(words: Words, copies: Ints, sources: Ints, edges: Ints, method: Method, most: int) -> Ints:
    """Pairs from one edge to the next have one copy. In place of its marks, a passage has the position of its pair."""
    if not len(copies):
        return np.empty((0, MARKS + 1), np.int64)
    copies, sources, lengths = np.ascontiguousarray(copies), np.ascontiguousarray(sources), np.diff(words.firsts)
    sizes, counts = lengths[copies[edges[:-1]]], np.diff(edges)
    partners, labels, held = np.empty((3, (sizes * counts).max()), np.int64)
    vocabulary = np.empty(4 * np.add.reduceat(lengths[sources], edges[:-1]).max() + 8, np.int64)
    space = _Workspace(partners, labels, held, np.empty(counts.max(), np.int64), np.empty(sizes.max()), vocabulary)
    passages = np.empty((np.minimum(sizes, most).sum(), MARKS + 1), np.int64)
    found = _attribute(*words, copies, sources, edges, method, most, scratch_for(lengths.max()), space, passages)
    return passages[:found]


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
        labels = space.labels[_row(candidate, len(copy))]
        space.accepted[candidate] = align(copy, source, letters, method.window, scratch, partners, held)
        if space.accepted[candidate]:
            find_passages(copy, source, partners, labels, scratch)
            space.accepted[candidate] = accept(copy, source, partners, labels, scratch.shared)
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


@kernel
def _attribute(
    rows: Ints,
    letters: Letters,
    firsts: Ints,
    copies: Ints,
    all_sources: Ints,
    edges: Ints,
    method: Method,
    most: int,
    scratch: Scratch,
    space: _Workspace,
    passages: Ints,
) -> int:
    found = 0
    for group in range(len(edges) - 1):
        copy, sources = rows[_text(firsts, copies[edges[group]])], all_sources[edges[group] : edges[group + 1]]
        worth = _screen(rows, letters, firsts, copy, sources, method, scratch, space)
        limit = found + most
        while found < limit:
            best = _best_candidate(rows, firsts, copy, sources, method.window, worth, space)
            if best == NONE:
                break
            source, own = rows[_text(firsts, sources[best])], _row(best, len(copy))
            partners, labels, held = space.partners[own], space.labels[own], space.held[own]
            space.accepted[best] = False
            start, end = next_passage(partners, labels, 0)
            while start < end and found < limit:
                passage = passages[found]
                passage[COPY], passage[SOURCE] = copies[edges[group]], sources[best]
                passage[START], passage[END], passage[MARKS] = start, end, edges[group] + best
                passage[SOURCE_START], passage[SOURCE_END] = source_range(partners, start, end)
                odds = _log_odds(copy, source, partners, held, start, end, method.window, worth, space.rarity)
                passage[SCORE] = int(odds * 10 + 0.5)
                found += 1
                for other in range(len(sources)):
                    if space.accepted[other]:
                        drop(space.partners, space.labels, other * len(copy) + start, other * len(copy) + end)
                start, end = next_passage(partners, labels, end)
            # What is left of the text may be a copy of another source, but must pass the rule by itself.
            for other in range(len(sources)):
                if space.accepted[other]:
                    source, own = rows[_text(firsts, sources[other])], _row(other, len(copy))
                    space.accepted[other] = accept(copy, source, space.partners[own], space.labels[own], scratch.shared)
    return found
