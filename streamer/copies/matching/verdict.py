"""The rule that says whether passages make a copy. It depends on the two texts alone."""

from streamer.compiled import Ints, step
from streamer.copies.matching.alignment import NONE
from streamer.copies.matching.lexicon import EVERYDAY, PLEASANTRY
from streamer.copies.matching.passages import LONG_TEXT, MATCHED, UNMATCHED, drop, next_passage, total_weight
from streamer.text.folding import SUBSTANCE, TAGGED, TRAITS, WEIGHT, WHOLE_WORD

# Each row is enough: words shared, letters among them, percentage of the shorter text.
# The fewer the words, the more of a text they must be, or any stock phrase would do.
ENOUGH = (
    (5, 25, 85),
    (7, 25, 75),
    (7, 32, 65),
    (8, 34, 50),
    (8, 48, 35),
    (9, 20, 65),
    (9, 28, 45),
    (10, 25, 45),
    (11, 35, 35),
)
# Syllables are only a guess at words, so an unbroken run of them from a text's edge has a row of its own.
_UNBROKEN_SYLLABLES, _UNBROKEN_LETTERS, _UNBROKEN_PERCENT = 11, 30, 40
# A passage under both of these is a scrap, and counts for nothing.
_SCRAP_WORDS, _SCRAP_PERCENT = 7, 30
# A passage this long needs no share of either text, or two long posts could never match.
STANDS_ALONE_WORDS, STANDS_ALONE_LETTERS = 14, 50

# Points, which tell a copy from a turn of phrase. A shared word gives 10, and each telling letter 1.
_LEAST_POINTS = 75
_FEW_WORDS, _LEAST_POINTS_IF_FEW = 9, 90  # unless they are all of one text, unchanged, or all but a word
_COST_OF_INSERTING, _COST_OF_REPLACING = 15, 5
_COST_OF_PARTING = (0, 10, 35)  # at neither end, one or both
_MOST_FOR_OWN_WORDS = 10


@step
def accept(copy: Ints, source: Ints, partners: Ints, labels: Ints, seen: Ints) -> bool:
    """Whether the passages make a copy. Those that are no part of it are dropped."""
    start, end = next_passage(partners, labels, 0)
    if start == end:
        return False
    shorter = min(total_weight(copy), total_weight(source))
    _drop_scraps(copy, partners, labels, start, end, shorter)
    if shorter < LONG_TEXT * WHOLE_WORD and _enough_together(copy, source, partners, shorter, seen):
        return True
    any_stands = False
    seen[: len(source)] = 0
    start, end = next_passage(partners, labels, 0)
    while start < end:
        weight = balance = 0
        for at in range(start, end):
            if partners[at] == NONE:
                balance -= UNMATCHED * copy[at, SUBSTANCE]
            elif seen[partners[at]] != end:
                seen[partners[at]] = end
                weight, balance = weight + copy[at, WEIGHT], balance + MATCHED * copy[at, SUBSTANCE]
        if weight >= STANDS_ALONE_WORDS * WHOLE_WORD and balance >= STANDS_ALONE_LETTERS * MATCHED:
            any_stands = True
        else:
            drop(partners, labels, start, end)
        start, end = next_passage(partners, labels, end)
    return any_stands


@step
def _drop_scraps(copy: Ints, partners: Ints, labels: Ints, start: int, end: int, shorter: int) -> None:
    """From this passage on."""
    while start < end:
        weight = total_weight(copy[start:end])
        if weight < _SCRAP_WORDS * WHOLE_WORD and weight * 100 < shorter * _SCRAP_PERCENT:
            drop(partners, labels, start, end)
        start, end = next_passage(partners, labels, end)


@step
def _enough_together(copy: Ints, source: Ints, partners: Ints, shorter: int, seen: Ints) -> bool:
    """A word of the source counts once, however often it is repeated."""
    seen[: len(source)] = 0
    count = weight = substance = points = edits = 0
    first, last, low, high, unbroken = NONE, NONE, len(source), NONE, True
    for at in range(len(copy)):
        partner = partners[at]
        if partner == NONE:
            continue
        if not seen[partner]:
            seen[partner] = 1
            count, weight, substance = count + 1, weight + copy[at, WEIGHT], substance + copy[at, SUBSTANCE]
            points += _points(copy[at])
        if last != NONE and partner > partners[last] and (at - last > 1 or partner - partners[last] > 1):
            edits += _COST_OF_REPLACING if at - last == partner - partners[last] else _COST_OF_INSERTING
        unbroken &= last == NONE or partner == partners[last] + 1
        first, last, low, high = at if first == NONE else first, at, min(low, partner), max(high, partner)
    if not weight:
        return False
    edits = min(edits, _COST_OF_INSERTING * (high - low + 1 - count + max(0, last - first + 1 - count)))
    unbroken = unbroken and count == last - first + 1
    head, tail = _untagged_weight(copy, 0, first), _untagged_weight(copy, last + 1, len(copy))
    their_head, their_tail = _untagged_weight(source, 0, low), _untagged_weight(source, high + 1, len(source))
    # Where both texts go on in words of their own, they part.
    partings = int(min(head, their_head) > 0) + int(min(tail, their_tail) > 0)
    own = min(head + tail, their_head + their_tail)
    points -= edits + _COST_OF_PARTING[partings] + min(own // 2, _MOST_FOR_OWN_WORDS)
    if points < (_LEAST_POINTS if count >= _FEW_WORDS or (unbroken and own <= WHOLE_WORD) else _LEAST_POINTS_IF_FEW):
        return False
    percent = 100 * weight // shorter
    for words, letters, least_percent in ENOUGH:
        if weight >= words * WHOLE_WORD and substance >= letters and percent >= least_percent:
            return True
    from_an_edge = unbroken and partings < 2
    return (
        from_an_edge
        and count >= _UNBROKEN_SYLLABLES
        and substance >= _UNBROKEN_LETTERS
        and percent >= _UNBROKEN_PERCENT
    )


@step
def _points(word: Ints) -> int:
    if word[TRAITS] & PLEASANTRY:
        return int(word[WEIGHT] // 2)
    letters = 0 if word[TRAITS] & TAGGED else min(word[SUBSTANCE], 1) if word[TRAITS] & EVERYDAY else word[SUBSTANCE]
    return int(word[WEIGHT] + letters)


@step
def _untagged_weight(words: Ints, start: int, end: int) -> int:
    weight = 0
    for at in range(start, end):
        weight += 0 if words[at, TRAITS] & TAGGED else words[at, WEIGHT]
    return weight
