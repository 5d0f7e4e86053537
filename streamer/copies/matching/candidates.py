"""From window keys to the pairs worth comparing, and to what the index keeps under each key.

What a wording is offered depends on the wordings before it in time alone, never on where a batch began or ended.
"""

from typing import NamedTuple

import numpy as np

from streamer.arrays import NONE, Flags, are_among, first_places, run_starts, stable_order
from streamer.compiled import Ints, kernel, step
from streamer.store.entries import Buckets, Entries, entries_near

# A full key keeps its earliest wordings, which may be origins, and its latest, which may be copied next.
EARLIEST_KEPT = 4
LATEST_KEPT = 4

# Wordings compared with each one, on either side in time. A long text has more keys, and may have more sources.
FEWEST_CANDIDATES = 16
MOST_CANDIDATES = 100
_KEYS_PER_CANDIDATE = 4
# A longer text shares one key with many others by chance, and a passage would give several.
_KEYS_OF_A_SHORT_TEXT = 100

# Columns of a seat: where an asker's entry stands in its key's line, which later entries are held, and its seat before.
_PLACE, _LINE_START, _LATER_START, _LATER_END, _PREVIOUS = range(5)
# Columns of an offer.
_ASKER, _WORDING, _SECOND, _SHARED_KEYS, _VOTES, _SLOT = range(6)


class Asking(NamedTuple):
    """The entries of the wordings that are looked up, by key and then by time."""

    entries: Entries
    askers: Ints
    """For each entry, its wording's position among `wordings`."""
    fitting: Flags
    """The entries that their key would keep if it had no others. Only these are worth adding."""
    wordings: Ints


class Candidates(NamedTuple):
    askers: Ints
    offered: Ints
    """For each of those, a wording to compare it with."""
    evicted: Entries
    dropped_entries: int
    crowded_askers: int


class _Lines(NamedTuple):
    """For each key that is shared, its entries in time order, held and new alike."""

    entries: Entries
    is_indexed: Flags
    is_dropped: Flags
    overflows: Ints
    """At a line's start, how many entries the askers push out. Others may await an earlier batch's eviction."""
    seats: Ints
    last_seats: Ints
    """Of each asker."""


def asking(keys: Ints, askers: Ints, wordings: Ints, seconds: Ints) -> Asking:
    """`wordings` and `seconds` are in time order, and `askers` has a position in them for each key."""
    order = np.sort(keys << 23 | askers)
    order = order[run_starts(order)]
    keys, askers = order >> 23, order & (1 << 23) - 1
    fitting, span = np.ones(len(keys), bool), EARLIEST_KEPT + LATEST_KEPT
    fitting[EARLIEST_KEPT:-LATEST_KEPT] = keys[span:] != keys[:-span]
    return Asking(Entries(keys, wordings[askers], seconds[askers]), askers, fitting, wordings)


def find_candidates(own: Asking, buckets: Buckets) -> Candidates:
    """Each wording sees a key as if those before it had been indexed one by one."""
    held = _others(entries_near(own.entries.keys, buckets), own.wordings)
    room, key_counts = len(own.askers) + len(held.keys), np.bincount(own.askers, minlength=len(own.wordings))
    lines = _Lines(
        Entries(*np.empty((3, room), np.int64)),
        np.zeros(room, bool),
        np.zeros(room, bool),
        np.zeros(room, np.int64),
        np.empty((len(own.askers), _PREVIOUS + 1), np.int64),
        np.full(len(own.wordings), NONE),
    )
    most_offers = _line_up(own, held, EARLIEST_KEPT, LATEST_KEPT, lines)
    most_for_one = max(int(key_counts.max(initial=0)) * (EARLIEST_KEPT + LATEST_KEPT), len(held.keys))
    slots = np.full(1 << (2 * most_for_one).bit_length(), NONE)  # each asker leaves it empty again

    sides = []
    for is_later in False, True:
        offers = np.empty((most_offers, _SLOT + 1), np.int64)
        count = _gather_offers(lines, held, EARLIEST_KEPT, LATEST_KEPT, is_later, key_counts, slots, offers)
        sides.append(_most_voted(offers[:count], key_counts))
    chosen = np.concatenate([offers for offers, _ in sides])
    evicted, dropped = lines.entries.at(lines.is_dropped & lines.is_indexed), int(lines.overflows.sum())
    return Candidates(chosen[:, _ASKER], chosen[:, _WORDING], evicted, dropped, sum(crowded for _, crowded in sides))


def _others(held: Entries, own: Ints) -> Entries:
    """By key and then by time, once each, and without the askers: a batch that is tried again finds its own entries."""
    held = held.at(~are_among(held.wordings, own))
    held = held.at(first_places(held.keys ^ held.wordings))
    by_time = stable_order(held.seconds)
    return held.at(by_time[stable_order(held.keys[by_time])])


def _most_voted(offers: Ints, key_counts: Ints) -> tuple[Ints, int]:
    """For each asker, the wordings that share most keys with it; among equals, the earliest. Also how many had more."""
    limits = np.clip(key_counts // _KEYS_PER_CANDIDATE, FEWEST_CANDIDATES, MOST_CANDIDATES)
    crowded = np.bincount(offers[:, _ASKER], minlength=len(limits)) > limits
    if crowded.any():
        contested = crowded[offers[:, _ASKER]]
        rivals = offers[contested]
        rivals = rivals[np.lexsort((rivals[:, _WORDING], rivals[:, _SECOND], -rivals[:, _VOTES], rivals[:, _ASKER]))]
        askers = rivals[:, _ASKER]
        places = np.arange(len(rivals)) - np.searchsorted(askers, askers)
        offers = np.concatenate([offers[~contested], rivals[places < limits[askers]]])
    return offers, int(np.count_nonzero(crowded))


@step
def _run_end(keys: Ints, at: int, key: int) -> int:
    while at < len(keys) and keys[at] == key:
        at += 1
    return at


@step
def _append(lines: _Lines, place: int, entries: Entries, at: int, is_indexed: bool) -> None:
    lines.entries.keys[place], lines.entries.wordings[place] = entries.keys[at], entries.wordings[at]
    lines.entries.seconds[place], lines.is_indexed[place] = entries.seconds[at], is_indexed


@kernel
def _line_up(own: Asking, held: Entries, earliest: int, latest: int, lines: _Lines) -> int:
    """Within a second, the held come first. Returns a bound on the offers of either side."""
    ours = theirs = place = seat = most_offers = 0
    while ours < len(own.askers):
        key, start = own.entries.keys[ours], place
        while theirs < len(held.keys) and held.keys[theirs] < key:
            theirs += 1
        our_end, their_end = _run_end(own.entries.keys, ours, key), _run_end(held.keys, theirs, key)
        length = our_end - ours + their_end - theirs
        if length == 1:
            ours = our_end
        elif length > earliest + latest:
            lines.overflows[start] = min(our_end - ours, length - earliest - latest)
        while ours < our_end or theirs < their_end:
            if theirs < their_end and (ours == our_end or held.seconds[theirs] <= own.entries.seconds[ours]):
                _append(lines, place, held, theirs, True)
                theirs += 1
            else:
                _append(lines, place, own.entries, ours, own.fitting[ours])
                row, asker = lines.seats[seat], own.askers[ours]
                row[_PLACE], row[_LINE_START], row[_LATER_START], row[_LATER_END] = place, start, theirs, their_end
                row[_PREVIOUS], lines.last_seats[asker] = lines.last_seats[asker], seat
                most_offers += max(min(place - start, earliest + latest), their_end - theirs)
                ours, seat = ours + 1, seat + 1
            place += 1
        for dropped in range(start + earliest, place - latest):
            lines.is_dropped[dropped] = True
    return most_offers


@step
def _vote(offers: Ints, end: int, slots: Ints, entries: Entries, at: int, votes: int) -> int:
    """`slots` is a hash table of the present asker's offers, which end at `end`. Returns their new end."""
    wording, mask = entries.wordings[at], len(slots) - 1
    slot = wording & mask
    while slots[slot] != NONE and offers[slots[slot], _WORDING] != wording:
        slot = (slot + 1) & mask
    if slots[slot] == NONE:
        offers[end, _WORDING], offers[end, _SECOND], offers[end, _SLOT] = wording, entries.seconds[at], slot
        offers[end, _SHARED_KEYS] = offers[end, _VOTES] = 0
        slots[slot], end = end, end + 1
    offers[slots[slot], _SHARED_KEYS] += 1
    offers[slots[slot], _VOTES] += votes
    return end


@kernel
def _gather_offers(
    lines: _Lines,
    held: Entries,
    earliest: int,
    latest: int,
    is_later: bool,
    key_counts: Ints,
    slots: Ints,
    offers: Ints,
) -> int:
    """What the keys offer each asker from before it in time, or else from after it. Returns how many there are."""
    count = 0
    for asker in range(len(key_counts)):
        seat, end = lines.last_seats[asker], count
        while seat != NONE:
            row = lines.seats[seat]
            place, start, seat = row[_PLACE], row[_LINE_START], row[_PREVIOUS]
            if is_later:
                for at in range(row[_LATER_START], row[_LATER_END]):
                    end = _vote(offers, end, slots, held, at, 1)
                continue
            # A key's very first wording gets two votes: it may be the only source of a passage that shares few keys.
            for at in range(start, min(start + earliest, place)):
                end = _vote(offers, end, slots, lines.entries, at, 2 if at == start else 1)
            for at in range(max(start + earliest, place - latest), place):
                end = _vote(offers, end, slots, lines.entries, at, 1)
        for offer in range(count, end):
            slots[offers[offer, _SLOT]] = NONE
            if offers[offer, _SHARED_KEYS] > 1 or key_counts[asker] <= _KEYS_OF_A_SHORT_TEXT:
                for column in range(_WORDING, _SLOT):
                    offers[count, column] = offers[offer, column]
                offers[count, _ASKER], count = asker, count + 1
    return count
