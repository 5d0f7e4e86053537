"""Which words of a text stand in another: windows that share most of their words.

This depends on the two texts alone, so the order of arrival cannot change it.
"""

from typing import NamedTuple

import numpy as np

from streamer.compiled import Ints, step
from streamer.text.folding import FIRST_LETTER, LENGTH, SHAPE, WEIGHT, WHOLE_WORD, Letters

NONE = -1

_FEWEST_WORDS_IN_PASSAGE = 4
_SHORTEST_WITH_TYPO = 4
_MOST_PAIRS_FOR_TYPOS = 40_000
MOST_OCCURRENCES = 64  # of one word that are looked at, which bounds the time that a long text takes


class Scratch(NamedTuple):
    """Working space, as long as the longest text. Once texts are aligned, the last two are free for other use."""

    slots: Ints
    """A hash table of the source's words: the last position of each."""
    previous: Ints
    """For each word of the source, its previous occurrence."""
    twins: Ints
    """For each word of the copy, its last occurrence in the source."""
    earlier: Ints
    """For each word of the copy, its previous occurrence there, if that is within a window."""
    shared: Ints
    """For each window of the source, how many words it shares with the window of the copy at hand."""
    strength: Ints
    """For each word of the copy, how many words the window that gave it its partner shared."""


def scratch_for(longest: int) -> Scratch:
    return Scratch(np.empty(longest * 4 + 8, np.int64), *np.empty((5, longest + 1), np.int64))


@step
def find_slot(slots: Ints, mask: int, words: Ints, shape: int) -> int:
    slot = shape & mask
    while slots[slot] != NONE and words[slots[slot], SHAPE] != shape:
        slot = (slot + 1) & mask
    return slot


@step
def _index(source: Ints, scratch: Scratch) -> int:
    size = 8
    while size < 2 * len(source):
        size *= 2
    scratch.slots[:size] = NONE
    for at in range(len(source)):
        slot = find_slot(scratch.slots, size - 1, source, source[at, SHAPE])
        scratch.previous[at] = scratch.slots[slot]
        scratch.slots[slot] = at
    return size - 1


@step
def _one_edit_apart(word: Ints, other: Ints, letters: Letters) -> bool:
    """By a letter added, dropped or replaced, or two neighbours swapped."""
    length, other_length = word[LENGTH], other[LENGTH]
    longer, shorter = max(length, other_length), min(length, other_length)
    if longer < _SHORTEST_WITH_TYPO or longer - shorter > 1:
        return False
    ours, theirs = word[FIRST_LETTER], other[FIRST_LETTER]
    if (letters[ours] != letters[theirs]) & (letters[ours + length - 1] != letters[theirs + other_length - 1]):
        return False
    head = tail = 0
    while head < shorter and letters[ours + head] == letters[theirs + head]:
        head += 1
    while head + tail < shorter and letters[ours + length - 1 - tail] == letters[theirs + other_length - 1 - tail]:
        tail += 1
    if length == other_length and head + tail == length - 2:
        return bool(
            letters[ours + head] == letters[theirs + head + 1] and letters[ours + head + 1] == letters[theirs + head]
        )
    return bool(head + tail >= longer - 1)


@step
def _find_twins(copy: Ints, source: Ints, letters: Letters, scratch: Scratch) -> bool:
    """False if the texts have too little in common to go on."""
    mask, twins, found = _index(source, scratch), scratch.twins, 0
    for at in range(len(copy)):
        twins[at] = scratch.slots[find_slot(scratch.slots, mask, source, copy[at, SHAPE])]
        found += twins[at] != NONE
    if found < 3 or len(copy) * len(source) > _MOST_PAIRS_FOR_TYPOS:
        return found >= 3
    for at in range(len(copy)):
        other = len(source) - 1
        while twins[at] == NONE and other >= 0 and copy[at, WEIGHT] >= WHOLE_WORD:
            if _one_edit_apart(copy[at], source[other], letters):
                twins[at] = other
                found += 1
            other -= 1
    return found >= _FEWEST_WORDS_IN_PASSAGE


@step
def _last_repeat(twins: Ints, at: int, start: int, end: int) -> int:
    """The last word in this range that is the same as the one at `at`."""
    last = NONE
    for other in range(max(0, start), end):
        last = other if twins[other] == twins[at] else last
    return last


@step
def _count(scratch: Scratch, twin: int, change: int, window: int, last_window: int, best: int) -> int:
    """Counts a word into or out of every source window that holds it. Returns the best window so far."""
    shared, below = scratch.shared, last_window + 1
    for _ in range(MOST_OCCURRENCES):
        if twin == NONE:
            break
        lowest = max(0, twin - window + 1)
        for start in range(lowest, min(twin + 1, below)):
            shared[start] += change
            if shared[start] > shared[best]:
                best = start
        below, twin = min(below, lowest), scratch.previous[twin]
    return best


@step
def _pair_up(scratch: Scratch, start: int, end: int, best: int, window: int, partners: Ints) -> int:
    """Gives the words of a matching window their places in the source. Returns them as a bit set."""
    held = 0
    for at in range(start, end):
        twin = scratch.twins[at]
        for _ in range(MOST_OCCURRENCES):
            if twin < best + window:
                break
            twin = scratch.previous[twin]
        if not best <= twin < best + window:
            continue
        held |= (scratch.earlier[at] < start) << (at - start)
        while scratch.previous[twin] >= best + at - start:  # a repeated word takes the occurrence across from it
            twin = scratch.previous[twin]
        if scratch.shared[best] > scratch.strength[at]:
            partners[at], scratch.strength[at] = twin, scratch.shared[best]
    return held


@step
def _extend(copy: Ints, source: Ints, letters: Letters, partners: Ints, direction: int) -> None:
    """Continues each match word by word. Windows miss repeated words or mix them up, and in long texts miss typos."""
    for turn in range(1, len(copy)):
        at = turn if direction > 0 else len(copy) - 1 - turn
        other = partners[at - direction] + direction
        if partners[at - direction] == NONE or partners[at] == other or not 0 <= other < len(source):
            continue
        if copy[at, SHAPE] == source[other, SHAPE]:
            leads_on = turn + 1 < len(copy) and partners[at + direction] == partners[at] + direction
            goes_on = turn + 1 == len(copy) or (
                0 <= other + direction < len(source) and copy[at + direction, SHAPE] == source[other + direction, SHAPE]
            )
            if partners[at] == NONE or goes_on or not leads_on:
                partners[at] = other
        elif (
            partners[at] == NONE
            and copy[at, WEIGHT] >= WHOLE_WORD
            and _one_edit_apart(copy[at], source[other], letters)
        ):
            partners[at] = other


@step
def align(
    copy: Ints, source: Ints, letters: Letters, window: int, scratch: Scratch, partners: Ints, held: Ints
) -> bool:
    """Fills in each word's place in the source, and for each window which of its words the best source window holds."""
    if not _find_twins(copy, source, letters, scratch):
        return False
    twins, size, last_window = scratch.twins, min(window, len(copy)), max(0, len(source) - window)
    needed = min((window * 5 + 3) // 7, len(copy), len(source))
    partners[:], held[:], scratch.strength[: len(copy)], scratch.shared[: last_window + 1] = NONE, 0, 0, 0
    best, matched = 0, False
    for at in range(len(copy)):
        start = at - size + 1
        if start > 0 and twins[start - 1] != NONE and _last_repeat(twins, start - 1, start, at) == NONE:
            _count(scratch, twins[start - 1], -1, window, last_window, best)
        scratch.earlier[at] = _last_repeat(twins, at, start, at)
        if twins[at] != NONE and scratch.earlier[at] == NONE:
            best = _count(scratch, twins[at], 1, window, last_window, best)
        if best < last_window and scratch.shared[best + 1] >= scratch.shared[best] and start > 0:
            best += 1
        if start >= 0 and scratch.shared[best] >= needed:
            held[start] = _pair_up(scratch, start, at + 1, best, window, partners)
            matched = True
    if matched:
        _extend(copy, source, letters, partners, 1)
        _extend(copy, source, letters, partners, -1)
    return matched
