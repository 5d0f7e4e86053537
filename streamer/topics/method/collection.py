"""Finds the words by which a collection was gathered. They are in nearly every post, and tell none from another."""

from itertools import combinations
from math import sqrt

import numpy as np

from streamer.arrays import Flags, distinct
from streamer.topics.arrays import Floats, Ints, look_up, repeated, row_numbers
from streamer.topics.method.terms import TermLists

MIN_POSTS = 20
MIN_COVERAGE = 0.9
"""Of a query's one word. It is missing from some posts, which were cut short or had it in a link."""
MIN_STEADY_COVERAGE = 0.85
"""In every tenth of the collection. A story's name can be as common overall, but it comes and goes."""
MIN_ALTERNATIVE_SHARE = 0.15
MIN_ALTERNATIVES_COVERAGE = 0.95
MIN_EXCLUSIVE_SHARE = 0.7
"""Of a word's posts, those without another word of the query. A story's words come together, and a query's need not."""
COMPANION_OVERLAP = 0.8
MIN_PART_USES = 5

_PARTS = 10
_MOST_CANDIDATES = 12
_MOST_ALTERNATIVES = 5


def collection_terms(posts: TermLists) -> Ints:
    """One term, or a few alternatives, that nearly all the posts hold; and what comes with them, as a hashtag's parts.

    The posts are in time order.
    """
    terms, uses = repeated(posts.terms[~posts.is_filler], int(MIN_ALTERNATIVE_SHARE * len(posts)))
    if len(posts) < MIN_POSTS or uses.sum() < MIN_COVERAGE * len(posts):
        return terms[:0]
    terms, rows = terms[np.argsort(-uses, kind="stable")[:_MOST_CANDIDATES]], row_numbers(posts.bounds)
    holds = np.array([np.bincount(rows[posts.terms == term], minlength=len(posts)) > 0 for term in terms])
    query = _single_words(holds) or _alternatives(holds)
    overlaps = [(holds & holds[word]).sum(axis=1) / (holds | holds[word]).sum(axis=1) for word in query]
    return _with_parts(terms[np.any(np.array(overlaps) >= COMPANION_OVERLAP, axis=0)], posts) if query else terms[:0]


def still_defines(terms: list[int], posts: TermLists) -> bool:
    """Whether some more posts give no reason to doubt a query's word: only chance keeps it short of its coverage."""
    rows, count = row_numbers(posts.bounds), len(posts)
    holders = max((len(distinct(rows[posts.terms == term])) for term in terms), default=0)
    return holders >= MIN_COVERAGE * count - 2 * sqrt(MIN_COVERAGE * (1 - MIN_COVERAGE) * count)


def _with_parts(query: Ints, posts: TermLists) -> Ints:
    """With the terms that only ever come right after one of them, as the parts of a hashtag's other spellings do."""
    follows = np.isin(posts.terms[:-1], query) & (np.diff(row_numbers(posts.bounds)) == 0)
    terms, uses = repeated(posts.terms[1:][follows], MIN_PART_USES - 1)
    only_there = look_up(terms, *repeated(posts.terms, 0)) == uses
    return np.union1d(query, terms[only_there])


def _single_words(holds: Flags) -> list[int]:
    steady = _lowest_shares(holds) >= MIN_STEADY_COVERAGE
    return list(np.flatnonzero(steady & (holds.mean(axis=1) >= MIN_COVERAGE)).tolist())


def _alternatives(holds: Flags) -> list[int]:
    shares = holds.mean(axis=1)
    steady = np.flatnonzero(_lowest_shares(holds) >= shares / 2).tolist()
    for count in range(2, _MOST_ALTERNATIVES + 1):
        for words in map(list, combinations(steady, count)):
            if MIN_ALTERNATIVES_COVERAGE <= shares[words].sum() <= 1 / MIN_EXCLUSIVE_SHARE:
                held = holds[words].sum(axis=0)
                exclusive = (holds[words] & (held == 1)).mean(axis=1) / shares[words]
                if (held > 0).mean() >= MIN_ALTERNATIVES_COVERAGE and exclusive.min() >= MIN_EXCLUSIVE_SHARE:
                    return words
    return []


def _lowest_shares(holds: Flags) -> Floats:
    """Each term's share of the tenth that has least of it, plus what chance may have taken from that."""
    parts = np.array_split(holds, _PARTS, axis=1)
    return np.asarray(np.min([part.mean(axis=1) + 1 / np.sqrt(part.shape[1]) for part in parts], axis=0))
