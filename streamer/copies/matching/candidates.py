"""From window keys to the pairs worth comparing, and to what the index keeps under each key."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamer.arrays import distinct, ranges, run_starts, stable_order
from streamer.compiled import Ints
from streamer.store.postings import Entries

# A full key keeps its earliest holders, who may be origins, and its latest, who may be copied next.
EARLIEST_HOLDERS = 4
LATEST_HOLDERS = 4

# Texts compared with each one, on either side in time. A long text has more keys, and may have more sources.
FEWEST_CANDIDATES = 16
MOST_CANDIDATES = 100
_KEYS_PER_CANDIDATE = 4
# A longer text shares one key with many others by chance, and a passage would give several.
_KEYS_OF_A_SHORT_TEXT = 100


class Candidates(NamedTuple):
    """Texts are numbered: first the subjects, then the strangers, which the index offered."""

    strangers: Ints
    subjects: Ints
    others: Ints
    additions: tuple[Ints, Ints, Ints]
    """Keys, holders and seconds."""
    evictions: tuple[Ints, Ints]
    full_keys: int
    crowded_subjects: int


def find_candidates(keys: Ints, owners: Ints, ids: Ints, seconds: Ints, held_keys: Ints, held: Entries) -> Candidates:
    """Subjects come in time order, and each sees a key's holders as if those before it had been indexed one by one."""
    if len(ids) == 1 and not len(held):  # the usual case where posts come one at a time, and must be quick
        keys, nothing = distinct(keys), keys[:0]
        additions = keys, ids.repeat(len(keys)), seconds.repeat(len(keys))
        return Candidates(nothing, nothing, nothing, additions, (nothing, nothing), 0, 0)
    known, numbers = np.unique(np.concatenate([ids, held["holder"]]), return_inverse=True)
    strangers = np.ones(len(known), bool)
    strangers[numbers[: len(ids)]] = False
    renumbered = np.cumsum(strangers) - 1 + len(ids)
    renumbered[numbers[: len(ids)]] = np.arange(len(ids))
    held_texts, holders = renumbered[numbers[len(ids) :]], np.concatenate([ids, known[strangers]])

    # A subject that is in the index already has one entry, not two: that of its present time.
    again = held_texts < len(ids)
    key = np.concatenate([held_keys[~again], keys])
    text = np.concatenate([held_texts[~again], owners])
    second = np.concatenate([held["second"][~again], seconds[owners]])
    order = _by_key_then_time(key, second, text, len(ids))
    key, text, second = key[order], text[order], second[order]
    once = (np.diff(key, prepend=-1) != 0) | (np.diff(text, prepend=-1) != 0)
    key, text, second = key[once], text[once], second[once]

    starts = run_starts(key)
    sizes = np.diff(starts, append=len(key))
    first, after_last, position = np.repeat(starts, sizes), np.repeat(starts + sizes, sizes), np.arange(len(key))
    kept = (position < first + EARLIEST_HOLDERS) | (position >= after_last - LATEST_HOLDERS)
    stored = text >= len(ids)
    indexed = stored | np.isin(key << 22 ^ text, held_keys[again] << 22 ^ held_texts[again]) if again.any() else stored

    subjects, others, crowded = _pairs(text, stored, first, after_last, np.bincount(owners, minlength=len(ids)))
    added, evicted = kept & ~indexed, ~kept & indexed
    return Candidates(
        holders[len(ids) :],
        subjects,
        others,
        (key[added], holders[text[added]], second[added]),
        (key[evicted], holders[text[evicted]]),
        int(np.count_nonzero(~kept)),
        crowded,
    )


def _by_key_then_time(key: Ints, second: Ints, text: Ints, subjects: int) -> Ints:
    """Within a second, stored entries stay in their order of arrival, and subjects follow in theirs."""
    by_time = np.argsort(second << 24 | np.where(text < subjects, text + 1, 0), kind="stable")
    return by_time[stable_order(key[by_time])]


def _pairs(
    text: Ints, stored: NDArray[np.bool], first: Ints, after_last: Ints, key_counts: Ints
) -> tuple[Ints, Ints, int]:
    own = np.flatnonzero(~stored & (after_last - first > 1))
    first, after_last = first[own], after_last[own]
    early_end = np.minimum(first + EARLIEST_HOLDERS, own)
    asking_early, early = ranges(first, early_end)
    asking_recent, recent = ranges(np.maximum(early_end, own - LATEST_HOLDERS), own)
    stored_at = np.flatnonzero(stored)
    asking_later, later = ranges(np.searchsorted(stored_at, own), np.searchsorted(stored_at, after_last))

    asking, offered = np.concatenate([asking_early, asking_recent]), np.concatenate([early, recent])
    earlier = _most_voted(text[own[asking]], text[offered], offered == first[asking], key_counts)
    following = _most_voted(text[own[asking_later]], text[stored_at[later]], later < 0, key_counts)
    pairs = distinct(np.concatenate([earlier[0], following[0]]))
    return pairs >> 32, pairs & 0xFFFFFFFF, earlier[1] + following[1]


def _most_voted(subjects: Ints, others: Ints, opened_key: NDArray[np.bool], key_counts: Ints) -> tuple[Ints, int]:
    """For each subject, the others that share most keys with it; and how many subjects had too many."""
    ballots = np.sort((subjects << 32 | others) << 1 | opened_key)
    starts = run_starts(ballots >> 1)
    pairs, votes = ballots[starts] >> 1, np.diff(starts, append=len(ballots))
    likely = (votes > 1) | (key_counts[pairs >> 32] <= _KEYS_OF_A_SHORT_TEXT)
    # A key's very first holder votes twice: it may be the only source of a passage that shares few keys.
    pairs, votes = pairs[likely], (votes + np.add.reduceat(ballots & 1, starts))[likely]
    limits = np.clip(key_counts // _KEYS_PER_CANDIDATE, FEWEST_CANDIDATES, MOST_CANDIDATES)
    crowded = np.bincount(pairs >> 32, minlength=len(limits)) > limits
    if not crowded.any():
        return pairs, 0
    pairs = pairs[np.argsort(pairs >> 32 << 32 | (1 << 31) - votes, kind="stable")]
    places = np.arange(len(pairs)) - np.searchsorted(pairs >> 32, pairs >> 32)
    return pairs[places < limits[pairs >> 32]], int(np.count_nonzero(crowded))
