"""From window keys to the pairs worth comparing, and to what the index keeps under each key.

What a wording is offered depends on the wordings before it in time alone, never on where a batch began or ended.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamer.arrays import are_among, distinct, ranges, run_starts, stable_order
from streamer.compiled import Ints
from streamer.store.postings import Entries

# A full key keeps its earliest wordings, which may be origins, and its latest, which may be copied next.
EARLIEST_KEPT = 4
LATEST_KEPT = 4

# Wordings compared with each one, on either side in time. A long text has more keys, and may have more sources.
FEWEST_CANDIDATES = 16
MOST_CANDIDATES = 100
_KEYS_PER_CANDIDATE = 4
# A longer text shares one key with many others by chance, and a passage would give several.
_KEYS_OF_A_SHORT_TEXT = 100

_STORED = -1

Mask = NDArray[np.bool]


class Asking(NamedTuple):
    """The entries of the wordings that are looked up, by key and then by time."""

    entries: Entries
    askers: Ints
    """For each entry, its wording's position among them."""
    fitting: Mask
    """The entries that their key would keep if it had no others. Only these are worth adding."""


class Candidates(NamedTuple):
    askers: Ints
    offered: Ints
    """For each of those, a wording to compare it with."""
    evicted: Entries
    dropped_entries: int
    crowded_askers: int


def asking(keys: Ints, askers: Ints, wordings: Ints, seconds: Ints) -> Asking:
    """`wordings` and `seconds` are in time order, and `askers` has a position in them for each key."""
    order = np.sort(keys << 23 | askers)
    order = order[run_starts(order)]
    keys, askers = order >> 23, order & (1 << 23) - 1
    return Asking(Entries(keys, wordings[askers], seconds[askers]), askers, _kept(*_runs(keys)))


def find_candidates(own: Asking, held: Entries) -> Candidates:
    """Each wording sees a key as if those before it had been indexed one by one."""
    held = _others(held, own.entries.wordings)
    entries, askers, indexed = _by_key_then_time(own, held)
    first, after_last = _runs(entries.keys)
    kept, key_counts = _kept(first, after_last), np.bincount(own.askers)

    places = np.flatnonzero((askers != _STORED) & (after_last - first > 1))
    first, after_last = first[places], after_last[places]
    early_end = np.minimum(first + EARLIEST_KEPT, places)
    asks_early, early = ranges(first, early_end)
    asks_recent, recent = ranges(np.maximum(early_end, places - LATEST_KEPT), places)
    stored = np.flatnonzero(askers == _STORED)
    asks_later, later = ranges(np.searchsorted(stored, places), np.searchsorted(stored, after_last))

    asks, offers = np.concatenate([asks_early, asks_recent]), np.concatenate([early, recent])
    earlier = _most_voted(askers[places[asks]], entries.at(offers), offers == first[asks], key_counts)
    following = _most_voted(askers[places[asks_later]], entries.at(stored[later]), later < 0, key_counts)
    return Candidates(
        np.concatenate([earlier.askers, following.askers]),
        np.concatenate([earlier.offered, following.offered]),
        entries.at(indexed & ~kept),
        int(np.count_nonzero(~kept)),
        earlier.crowded + following.crowded,
    )


def _runs(keys: Ints) -> tuple[Ints, Ints]:
    """For each of these sorted keys, where its equals begin and end."""
    starts = run_starts(keys)
    sizes = np.diff(starts, append=len(keys))
    return np.repeat(starts, sizes), np.repeat(starts + sizes, sizes)


def _kept(first: Ints, after_last: Ints) -> Mask:
    places = np.arange(len(first))
    return (places < first + EARLIEST_KEPT) | (places >= after_last - LATEST_KEPT)


def _others(held: Entries, own: Ints) -> Entries:
    """Once each, and without the asking wordings themselves. A batch that is tried again finds its own entries."""
    held = held.at(~are_among(held.wordings, own))
    pairs = held.keys ^ held.wordings
    return held if len(distinct(pairs)) == len(pairs) else held.at(np.sort(np.unique(pairs, return_index=True)[1]))


def _by_key_then_time(own: Asking, held: Entries) -> tuple[Entries, Ints, Mask]:
    """Also each entry's asker, and whether it is in the index. Within a second, the stored come first."""
    first, after_last = _runs(own.entries.keys)
    shared = (after_last - first > 1) | are_among(own.entries.keys, held.keys)
    entries = Entries(*map(np.concatenate, zip(held, own.entries.at(shared), strict=True)))
    askers = np.concatenate([np.full(len(held.keys), _STORED), own.askers[shared]])
    indexed = np.concatenate([np.ones(len(held.keys), bool), own.fitting[shared]])
    by_time = stable_order(entries.seconds)
    order = by_time[stable_order(entries.keys[by_time])]
    return entries.at(order), askers[order], indexed[order]


class _Choice(NamedTuple):
    askers: Ints
    offered: Ints
    crowded: int


def _most_voted(askers: Ints, offers: Entries, opened_key: Mask, key_counts: Ints) -> _Choice:
    """For each asker, the wordings that share most keys with it; among equals, the earliest."""
    wordings = distinct(offers.wordings)
    pairs = askers * len(wordings) + np.searchsorted(wordings, offers.wordings)
    order = stable_order(pairs)
    starts = run_starts(pairs[order])
    shared_keys = np.diff(starts, append=len(order))
    # A key's very first wording gets two votes: it may be the only source of a passage that shares few keys.
    votes = shared_keys + np.add.reduceat(opened_key[order].astype(np.int64), starts)
    likely = (shared_keys > 1) | (key_counts[askers[order[starts]]] <= _KEYS_OF_A_SHORT_TEXT)
    chosen, votes = order[starts[likely]], votes[likely]

    limits = np.clip(key_counts // _KEYS_PER_CANDIDATE, FEWEST_CANDIDATES, MOST_CANDIDATES)
    crowded = np.bincount(askers[chosen], minlength=len(limits)) > limits
    if crowded.any():
        contested = crowded[askers[chosen]]
        rivals = chosen[contested]
        rivals = rivals[np.lexsort((offers.seconds[rivals], -votes[contested], askers[rivals]))]
        places = np.arange(len(rivals)) - np.searchsorted(askers[rivals], askers[rivals])
        chosen = np.concatenate([chosen[~contested], rivals[places < limits[askers[rivals]]]])
    return _Choice(askers[chosen], offers.wordings[chosen], int(np.count_nonzero(crowded)))
