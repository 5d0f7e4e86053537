"""Joins the matched words of a pair of texts into passages, and in long texts follows each through its rewording.

A passage is a run of the copy's words that have the same label. Those outside any passage have the label 0.
"""

from streamer.compiled import Ints, step
from streamer.copies.matching.alignment import MOST_OCCURRENCES, NONE, Scratch
from streamer.text.folding import LENGTH, SHAPE, SUBSTANCE, WEIGHT, WHOLE_WORD

_FEWEST_WORDS = 4
_LONGEST_GAP = 4
_LONGEST_JUMP = 12

# Passages grow between texts of at least these many words.
LONG_TEXT, _SHORTEST_TO_GROW = 60, 30
# A passage grows while its matched letters outweigh the unmatched ones, at these rates.
MATCHED, UNMATCHED = 5, 2
_COST_OF_A_GAP = 4 * MATCHED
_GIVES_UP_AT = 40 * MATCHED
_REACH = 20  # words beyond the passage, in the source
_TELLS_ALONE = 4  # letters: a slighter word needs its neighbour to match too


@step
def total_weight(words: Ints) -> int:
    total = 0
    for at in range(len(words)):
        total += words[at, WEIGHT]
    return total


@step
def next_passage(partners: Ints, labels: Ints, start: int) -> tuple[int, int]:
    """The next passage from `start` on, or an empty range at the end. It begins and ends with a matched word."""
    while start < len(labels) and (not labels[start] or partners[start] == NONE):
        start += 1
    end = at = start
    while at < len(labels) and labels[at] == labels[start]:
        at += 1
        end = end if partners[at - 1] == NONE else at
    return start, end


@step
def source_range(partners: Ints, start: int, end: int) -> tuple[int, int]:
    low = high = partners[start]
    for at in range(start, end):
        if partners[at] != NONE:
            low, high = min(low, partners[at]), max(high, partners[at])
    return low, high + 1


@step
def drop(partners: Ints, labels: Ints, start: int, end: int) -> None:
    for at in range(start, end):
        partners[at], labels[at] = NONE, 0


@step
def find_passages(copy: Ints, source: Ints, partners: Ints, labels: Ints, scratch: Scratch) -> None:
    """Labels the passages, and takes its partner from every word outside them."""
    grows = max(len(copy), len(source)) >= LONG_TEXT and _are_long(total_weight(copy), total_weight(source))
    labels[:], scratch.shared[: len(source) * grows] = 0, 0
    done = 0
    while done < len(copy):
        start, end = _next_run(copy, partners, done)
        if grows and start < end:
            start, end = _grow(copy, source, partners, start, end, _free_from(labels, start), scratch)
        for at in range(start, end):
            labels[at] = end
        done = end


@step
def _are_long(ours: int, theirs: int) -> bool:
    return max(ours, theirs) >= LONG_TEXT * WHOLE_WORD and min(ours, theirs) >= _SHORTEST_TO_GROW * WHOLE_WORD


@step
def _free_from(labels: Ints, start: int) -> int:
    while start > 0 and not labels[start - 1]:
        start -= 1
    return start


@step
def _next_run(copy: Ints, partners: Ints, start: int) -> tuple[int, int]:
    """The next run of matched words from `start` on, or an empty range at the end. Drops what lies between."""
    while start < len(copy):
        if partners[start] == NONE:
            start += 1
            continue
        end, count, spread = _run_end(partners, start, 1 << 40)
        if 2 * count < spread:  # not one stretch rearranged, but pieces from far apart
            end, count, spread = _run_end(partners, start, _LONGEST_JUMP)
        while end - start > 1 and _is_stray(copy, partners, start, 1):
            partners[start], start = NONE, start + 1
        while end - start > 1 and _is_stray(copy, partners, end - 1, -1):
            partners[end - 1], end = NONE, end - 1
        weight = 0
        for at in range(start, end):
            weight += copy[at, WEIGHT] if partners[at] != NONE else 0
        if weight >= _FEWEST_WORDS * WHOLE_WORD:
            return start, end
        partners[start:end] = NONE
        start = end
    return start, start


@step
def _run_end(partners: Ints, start: int, longest_jump: int) -> tuple[int, int, int]:
    """Where the matched words from `start` stop, how many they are, and how far they spread in the source."""
    end, count, low, high = start + 1, 1, partners[start], partners[start]
    for at in range(start + 1, len(partners)):
        if at - end > _LONGEST_GAP:
            break
        if partners[at] != NONE:
            if not low - longest_jump <= partners[at] <= high + longest_jump:
                break
            end, count, low, high = at + 1, count + 1, min(low, partners[at]), max(high, partners[at])
    return end, count, high - low + 1


@step
def _is_stray(copy: Ints, partners: Ints, at: int, inward: int) -> bool:
    """A word at the edge of a passage that is probably there by chance."""
    if partners[at] == NONE:
        return True
    neighbour = partners[at + inward]
    return bool(copy[at, LENGTH] <= 3 and (neighbour == NONE or not -1 <= (neighbour - partners[at]) * inward <= 2))


@step
def _grow(
    copy: Ints, source: Ints, partners: Ints, start: int, end: int, floor: int, scratch: Scratch
) -> tuple[int, int]:
    """Takes in the words on either side that the source has near the passage, in any order, and so later runs too.

    It goes forwards, backwards and, with more of the source now in reach, forwards again.
    """
    taken, proposed, seed = scratch.shared, scratch.strength, end
    low, high = source_range(partners, start, end)
    for at in range(start, end):
        if partners[at] != NONE:
            taken[partners[at]] = seed
    for turn in range(3):
        direction = -1 if turn == 1 else 1
        at = edge = start if direction < 0 else end - 1
        balance, near_low, near_high = 0, low, high
        while floor <= at + direction < len(copy) and balance > -_GIVES_UP_AT:
            at += direction
            proposed[at] = _partner_near(copy, source, at, partners[at], near_low, near_high, seed, scratch)
            if proposed[at] == NONE:
                balance -= UNMATCHED * copy[at, SUBSTANCE] + (_COST_OF_A_GAP if at == edge + direction else 0)
                continue
            taken[proposed[at]], balance = seed, balance + MATCHED * copy[at, SUBSTANCE]
            near_low, near_high = min(near_low, proposed[at]), max(near_high, proposed[at] + 1)
            while balance > 0 and edge != at:
                edge += direction
                partners[edge] = proposed[edge]
            if edge == at:
                balance, low, high = 0, near_low, near_high
        while at != edge:
            if proposed[at] != NONE:
                taken[proposed[at]] = 0
            at -= direction
        start, end = min(start, edge), max(end, edge + 1)
    return start, end


@step
def _partner_near(
    copy: Ints, source: Ints, at: int, partner: int, low: int, high: int, seed: int, scratch: Scratch
) -> int:
    """A place of this word within reach of a range of the source, which the passage has not taken yet."""
    if partner != NONE and low - _REACH <= partner < high + _REACH and scratch.shared[partner] != seed:
        return partner
    best, twin = NONE, scratch.twins[at]
    for _ in range(MOST_OCCURRENCES):
        if twin == NONE or twin < low - _REACH:
            break
        if twin < high + _REACH and scratch.shared[twin] != seed:
            if at > 0 and twin > 0 and copy[at - 1, SHAPE] == source[twin - 1, SHAPE]:
                return int(twin)
            if at + 1 < len(copy) and twin + 1 < len(source) and copy[at + 1, SHAPE] == source[twin + 1, SHAPE]:
                return int(twin)
            best = twin if copy[at, SUBSTANCE] >= _TELLS_ALONE else NONE
        twin = scratch.previous[twin]
    return best
