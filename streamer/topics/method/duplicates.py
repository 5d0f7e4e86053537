"""Groups the posts that are one text, pasted with small changes, so that a campaign counts once."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from streamer.arrays import distinct
from streamer.topics.arrays import Ints, first_equal, gather, roots, row_numbers

MIN_SHARED_TERMS = 5
MIN_OVERLAP = 0.6
"""The Jaccard similarity of the terms of two posts that are one text."""

MANY_TERMS = 7
"""Posts that share this many are one text even if as many differ, as where junk is added to each paste."""

_BANDS = 6
_HASHES = 3
_MULTIPLIERS = np.random.default_rng(0).integers(2**31, size=(_BANDS, _HASHES, 1), dtype=np.uint32) * 2 + 1


def first_copies(holds: csr_array, terms: Ints) -> Ints:
    """For each row of a post-by-term matrix, the row that stands for its text."""
    totals = np.append(np.uint64(0), np.cumsum(terms[holds.indices].astype(np.uint64) ** 2))
    first = first_equal(np.diff(totals[holds.indptr]))
    lengths = np.diff(holds.indptr)
    later, earlier = _offers(
        holds, terms, np.flatnonzero((first == np.arange(len(first))) & (lengths >= MIN_SHARED_TERMS))
    )
    shared = _shared_terms(holds, later, earlier)
    same = is_one_text(shared, lengths[later] + lengths[earlier] - shared)
    np.minimum.at(first, later[same], earlier[same])
    return roots(first)


def is_one_text(shared: Any, in_all: Any) -> Any:
    """From the terms that two posts share, and those that either has: numbers, or arrays of them."""
    mostly_shared = (shared >= MIN_SHARED_TERMS) & (shared >= MIN_OVERLAP * in_all)
    return (shared == in_all) | mostly_shared | ((shared >= MANY_TERMS) & (2 * shared >= in_all))


def _offers(holds: csr_array, terms: Ints, posts: Ints) -> tuple[Ints, Ints]:
    """Pairs of a post and an earlier one that may be the same text, by MinHash."""
    entries, bounds = gather(holds.indptr, posts)
    held, pairs = terms[holds.indices[entries]], []
    for band in _MULTIPLIERS:
        least = np.minimum.reduceat(held * band, bounds[:-1], axis=1)
        offered = posts[first_equal((least.astype(np.int64) * band).sum(axis=0))]
        pairs.append((posts * holds.shape[0] + offered)[offered != posts])
    return np.divmod(distinct(np.concatenate(pairs)), max(1, holds.shape[0]))


def _shared_terms(holds: csr_array, left: Ints, right: Ints) -> Ints:
    sides = (gather(holds.indptr, rows) for rows in (left, right))
    keys = np.concatenate([row_numbers(bounds) << 32 | holds.indices[entries] for entries, bounds in sides])
    keys.sort(kind="stable")  # two sorted runs, which a stable sort only has to merge
    return np.bincount(keys[1:][keys[1:] == keys[:-1]] >> 32, minlength=len(left))
