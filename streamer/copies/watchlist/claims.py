"""Finds the posts that make a claim in other words: those that hold enough of its rare words, close together."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from streamer.arrays import run_starts
from streamer.compiled import Floats, Ints, kernel, step
from streamer.copies.watchlist.chatter import Chatter
from streamer.copies.watchlist.terms import terms_of, weights_of
from streamer.text.words import Words

LONGEST_CLAIM = 100  # in words; a longer entry can only be copied

_WINDOW = 60  # words of a post
_LEAST_WEIGHT = 6.0
_FEWEST_TERMS = 2
_PHRASE_DISCOUNT = 0.5  # a name such as "Boston Marathon" is less than two facts
_LENGTH_POWER = 0.35
_WORDS_PUSHED_IN = 2

_STRENGTH_NEEDED = 4.8  # with a thousand entries
_MORE_PER_LOG_SIZE = 0.5
_SMALLEST_LIST = 300

_LEAST_FRESH_WEIGHT = 4.0
_NEARLY_ALL = 0.8


Pairs = tuple[Ints, Ints]
"""Posts, and for each a claim."""


def allowance(entries: int) -> float:
    """How much more strength a list of this size needs than one of a thousand, to raise as few false alarms."""
    return _MORE_PER_LOG_SIZE * math.log(max(entries, _SMALLEST_LIST) / 1000)


class Overlaps(NamedTuple):
    """For pairs of a post and a claim: their best passage, as a range of the post's words."""

    posts: Ints
    claims: Ints
    starts: Ints
    ends: Ints
    whole: Ints
    """1 where the post has all the claim's terms, in order and together."""
    shares: Floats
    """Of the claim's weight."""
    strengths: Floats
    topical: Ints
    """1 where the post has just a part of the claim, and that in words that the stream is full of."""


class _Terms(NamedTuple):
    terms: Ints
    firsts: Ints


class _Postings(NamedTuple):
    """The claims that hold term number t are at edges[t]:edges[t + 1]."""

    edges: Ints
    claims: Ints
    weights: Floats


class Claims:
    def __init__(self, texts: Sequence[str], words: Words) -> None:
        lengths = np.diff(words.firsts)
        owners = np.repeat(np.arange(len(texts)), lengths)
        self._own = _Terms(terms_of(words), words.firsts)
        self._weights = weights_of(texts, words, self._own.terms)
        self._totals = np.bincount(owners, self._weights, len(texts)).astype(np.float64)
        counts = np.bincount(owners[self._weights > 0], minlength=len(texts))
        self.usable = (self._totals >= _LEAST_WEIGHT) & (counts >= _FEWEST_TERMS) & (lengths <= LONGEST_CLAIM)
        """Whether each text says enough to be told from chance, and is short enough to be a claim."""
        order = np.flatnonzero(self.usable[owners] & (self._weights > 0))
        order = order[np.argsort(self._own.terms[order], kind="stable")]
        edges = run_starts(self._own.terms[order])
        self._vocabulary = self._own.terms[order[edges]]
        self._postings = _Postings(np.append(edges, len(order)), owners[order], self._weights[order])
        # Of the last list size asked about.
        self._needed: tuple[float, Floats] = math.nan, self._totals

    def made_by(self, words: Words, terms: Ints, pairs: Pairs, list_size: int, chatter: Chatter) -> Overlaps:
        """Those of the `candidates` that are hits."""
        overlaps = self.overlaps(words, terms, pairs, chatter)
        strong = overlaps.strengths >= _STRENGTH_NEEDED + allowance(list_size)
        made = (strong & (overlaps.topical == 0)) | (overlaps.whole > 0)
        return Overlaps._make(column[made] for column in overlaps)

    def overlaps(self, words: Words, terms: Ints, pairs: Pairs, chatter: Chatter) -> Overlaps:
        """The claims must be `usable`."""
        posts, claims = pairs
        starts, ends, whole, topical = np.zeros((4, len(posts)), np.int64)
        shares, strengths = np.zeros((2, len(posts)))
        found = Overlaps(posts, claims, starts, ends, whole, shares, strengths, topical)
        if len(posts):
            space = np.empty(np.diff(words.firsts).max(), np.int64), np.empty(LONGEST_CLAIM, np.int64)
            limits = chatter.most_weights(terms)
            _compare(_Terms(terms, words.firsts), limits, self._own, self._weights, self._totals, *space, found)
        return found

    def candidates(self, words: Words, terms: Ints, list_size: int) -> Pairs:
        """Those that share enough weight, wherever in the post it stands."""
        strength = _STRENGTH_NEEDED + allowance(list_size)
        if not len(self._vocabulary):
            return np.empty(0, np.int64), np.empty(0, np.int64)
        if (needed := self._needed)[0] != strength:
            needed = self._needed = strength, np.minimum(strength * self._totals**_LENGTH_POWER, self._totals - 1e-6)
        tally = np.empty(len(self._totals)), np.zeros(len(self._totals), np.int64)
        pairs = np.empty((16 * len(words.firsts), 2), np.int64)
        while True:
            seen = np.zeros(len(self._vocabulary), np.int64)
            posts = _Terms(terms, words.firsts)
            count = _screen(posts, self._vocabulary, self._postings, needed[1], seen, *tally, pairs)
            if count <= len(pairs):
                return pairs[:count, 0].copy(), pairs[:count, 1].copy()
            pairs, tally[1][:] = np.empty((count, 2), np.int64), 0


@step
def _place(vocabulary: Ints, term: int) -> int:
    low, size = 0, len(vocabulary)
    while size > 1:
        half = size // 2
        low = low + half if vocabulary[low + half] <= term else low
        size -= half
    return low


@kernel
def _screen(
    posts: _Terms,
    vocabulary: Ints,
    postings: _Postings,
    needed: Floats,
    term_seen_in: Ints,
    lacking: Floats,
    claim_seen_in: Ints,
    pairs: Ints,
) -> int:
    """Returns the number of pairs, and writes those that fit."""
    count = 0
    for post in range(len(posts.firsts) - 1):
        for term in posts.terms[posts.firsts[post] : posts.firsts[post + 1]]:
            place = _place(vocabulary, term)
            if vocabulary[place] != term or term_seen_in[place] == post + 1:
                continue
            term_seen_in[place] = post + 1
            for at in range(postings.edges[place], postings.edges[place + 1]):
                claim = postings.claims[at]
                before = lacking[claim] if claim_seen_in[claim] == post + 1 else needed[claim]
                lacking[claim], claim_seen_in[claim] = before - postings.weights[at], post + 1
                if 0 < before <= postings.weights[at]:
                    if count < len(pairs):
                        pairs[count, 0], pairs[count, 1] = post, claim
                    count += 1
    return count


@step
def _pair_up(post: Ints, claim: Ints, weights: Floats, partners: Ints) -> None:
    """For each word of the post, its place in the claim, or -1."""
    for at in range(len(post)):
        partners[at] = -1
        for place in range(len(claim)):
            if claim[place] == post[at] and weights[place] > 0:
                partners[at] = place


@kernel
def _compare(
    posts: _Terms,
    limits: Floats,
    claims: _Terms,
    all_weights: Floats,
    totals: Floats,
    space: Ints,
    used: Ints,
    found: Overlaps,
) -> None:
    for pair in range(len(found.posts)):
        post, claim = found.posts[pair], found.claims[pair]
        own = slice(claims.firsts[claim], claims.firsts[claim + 1])
        weights, partners = all_weights[own], space[: posts.firsts[post + 1] - posts.firsts[post]]
        _pair_up(posts.terms[posts.firsts[post] : posts.firsts[post + 1]], claims.terms[own], weights, partners)
        used[:], best = -1, 0.0
        for start in range(len(partners)):
            if partners[start] < 0:
                continue
            shared, fresh, discount, last, in_order = 0.0, 0.0, 0.0, start, True
            for at in range(start, min(start + _WINDOW, len(partners))):
                place = partners[at]
                if place < 0 or used[place] == start:
                    continue
                if at > start and last == at - 1 and partners[last] == place - 1:
                    discount += _PHRASE_DISCOUNT * min(weights[place - 1], weights[place])
                in_order &= place >= partners[last]
                used[place], last = start, at
                shared += weights[place]
                fresh += min(weights[place], limits[posts.firsts[post] + at])
            if in_order and shared > totals[claim] - 1e-6 and last - start < len(weights) + _WORDS_PUSHED_IN:
                found.whole[pair] = 1
            if shared - discount > best - 1e-9:  # of equals, the later start has the shorter passage
                best, found.starts[pair], found.ends[pair] = shared - discount, start, last + 1
                found.shares[pair] = share = shared / totals[claim]
                found.topical[pair] = share < _NEARLY_ALL and fresh < min(_LEAST_FRESH_WEIGHT, shared / 2)
        found.strengths[pair] = best / totals[claim] ** _LENGTH_POWER
