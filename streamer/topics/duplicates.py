"""Groups the posts that are one text, pasted with small changes, so that a campaign counts once."""

import numpy as np
from scipy.sparse import csr_array

from streamer.topics.arrays import Ints, gather, roots

MIN_SHARED_TERMS = 5
MIN_OVERLAP = 0.7
"""The Jaccard similarity of the terms of two posts that are one text."""

_BANDS = 6
_HASHES = 3
_MULTIPLIERS = np.random.default_rng(0).integers(2**31, size=(_BANDS, _HASHES), dtype=np.uint32) * 2 + 1


def first_copies(holds: csr_array, terms: Ints) -> Ints:
    """For each row of a post-by-term matrix, the row that stands for its text."""
    entry_terms = terms[holds.indices]
    totals = np.concatenate([np.zeros(1, np.uint64), np.cumsum(entry_terms.astype(np.uint64) ** 2)])
    first = _first_with_same(np.diff(totals[holds.indptr]))
    # A term that no other text has, such as a junk suffix, does not make a text new.
    distinct = np.flatnonzero(first == np.arange(len(first)))
    texts = holds[distinct]
    near = np.arange(len(first))
    near[distinct] = distinct[_first_near(texts, terms)]
    return near[first]


def _first_near(texts: csr_array, terms: Ints) -> Ints:
    """MinHash offers each text a few earlier ones, and their true overlap decides."""
    first = np.arange(texts.shape[0])
    lengths = np.diff(texts.indptr)
    long = np.flatnonzero(lengths >= MIN_SHARED_TERMS)
    entries, bounds = gather(texts.indptr, long)
    entry_terms = terms[texts.indices[entries]]
    pairs = []
    for band in _MULTIPLIERS:
        keys = sum(
            np.minimum.reduceat(entry_terms * factor, bounds[:-1]).astype(np.int64) * int(factor) for factor in band
        )
        offered = long[_first_with_same(keys)]
        pairs.append((long * len(first) + offered)[offered != long])
    later, earlier = np.divmod(np.unique(np.concatenate(pairs)), len(first))
    shared = np.diff(texts[later].multiply(texts[earlier]).indptr)
    same = (shared >= MIN_SHARED_TERMS) & (shared >= MIN_OVERLAP * (lengths[later] + lengths[earlier] - shared))
    np.minimum.at(first, later[same], earlier[same])
    return roots(first)


def _first_with_same(keys: Ints) -> Ints:
    _, first, group = np.unique(keys, return_index=True, return_inverse=True)
    return first[group]
