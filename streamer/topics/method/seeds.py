"""Chooses where new clusters start: at texts that are typical of those remaining, and that have many neighbours."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from streamer.arrays import Flags
from streamer.topics.arrays import Floats, Ints, descending, gather, largest, row_numbers, to_matrix
from streamer.topics.method.commonality import Members, common_entries
from streamer.topics.method.corpus import Corpus
from streamer.topics.method.evidence import SMALL_WINDOW
from streamer.topics.settings import TopicSettings

FIRST_WAVE = 64
WAVE_GROWTH = 8
CANDIDATES = 3
MIN_NEIGHBOURS = 3
NEIGHBOUR_SIMILARITY = 0.25
LEAD_WEIGHT = 0.2
"""Added to a candidate's leading term, so that its neighbours share its subject and not only its rare words."""
RETRY_WEIGHT = 100.0
"""The lead weight in a term's second try, where every text that holds it is a neighbour."""
UNCLAIMED_SHARE = 0.9
STORY_SHARE = 0.1
POSTINGS_BUDGET = 500
"""Neighbours are sought through a text's leading term, and its rarest terms until their postings add up to this."""


class Seeder:
    """A text's *leading term* gives it most of its commonality to the remaining texts. A term leads at most twice."""

    def __init__(self, corpus: Corpus, settings: TopicSettings) -> None:
        self._corpus, self._matrix, self._min_texts = corpus, settings.topic_matrix, settings.topic_min_texts
        held = corpus.term_matrix
        frequencies = corpus.frequencies[: held.shape[1]]
        self._idf = np.log((len(corpus) + 1) / np.maximum(frequencies, 1))
        rows, weights = row_numbers(held.indptr), self._idf[held.indices]
        weights /= np.sqrt(np.bincount(rows, weights**2))[rows]
        shared = np.flatnonzero(frequencies[held.indices] > 1)
        shared = shared[descending(rows[shared], weights[shared])]
        self._vectors = to_matrix(rows[shared], held.indices[shared], weights[shared], held.shape)
        self._untried = np.ones(len(frequencies), bool) if corpus.leads is None else corpus.leads.copy()
        self._lead_weights = np.full(len(frequencies), LEAD_WEIGHT)

    def waves(self, remaining: Flags, most: int) -> Iterator[Members]:
        """Initial clusters, each a seed with its neighbours. The caller takes texts out of `remaining` between waves.

        They end when no term is left to lead, or when a wave that had room for every leading term took no text.
        """
        may_lead, stalled = self._untried.copy(), False
        for wave in range(most):
            size, pool = FIRST_WAVE * WAVE_GROWTH**wave, np.flatnonzero(remaining)
            left = self._vectors[pool]
            counts = np.bincount(left.indices, minlength=len(may_lead))
            retried = self._retry(may_lead & ~self._untried, counts)
            self._untried = (self._untried | retried) & (counts >= self._min_texts)
            if not self._untried.any() or (stalled and not retried.any()):
                return
            candidates, leads, ranks = self._candidates(pool, left, size)
            self._untried[leads] = False
            neighbours = self._neighbours(candidates, leads, pool, left)
            seeds = np.zeros(len(candidates), bool)
            seeds[largest(ranks, neighbours.sizes, 1)] = True
            yield neighbours.select(seeds & (neighbours.sizes >= min(MIN_NEIGHBOURS, self._min_texts)))
            stalled = np.count_nonzero(seeds) < size and np.count_nonzero(remaining) == len(pool)

    def _retry(self, tried: Flags, counts: Ints) -> Flags:
        """The terms whose seed was too narrow: nearly all of their texts remain, or enough to be a big story."""
        unclaimed = counts >= UNCLAIMED_SHARE * self._corpus.frequencies[: len(counts)]
        story = counts > STORY_SHARE * (len(self._corpus) + SMALL_WINDOW)
        retried: Flags = tried & (unclaimed | story) & (self._lead_weights != RETRY_WEIGHT)
        self._lead_weights[retried] = RETRY_WEIGHT
        return retried

    def _candidates(self, pool: Ints, left: csr_array, size: int) -> tuple[Ints, Ints, Ints]:
        """The few texts with most commonality to the pool for each of the best leading terms; their terms and ranks.

        One seed is taken for each term, so that the clusters of a wave seldom grow into the same one.
        """
        rows, terms = row_numbers(left.indptr), left.indices
        shares = (self._common_to(pool) * self._idf)[terms]
        leading = np.flatnonzero(self._untried[terms])
        leading = leading[largest(rows[leading], shares[leading], 1)]
        texts, leads = pool[rows[leading]], terms[leading]
        scores = np.bincount(rows, shares, len(pool))[rows[leading]] / self._corpus.norms[texts]
        best = largest(leads, scores, CANDIDATES)
        _, first, group = np.unique(leads[best], return_index=True, return_inverse=True)
        ranks = np.argsort(np.argsort(-scores[best[first]], kind="stable"))[group]
        order = np.argsort(ranks, kind="stable")[: np.count_nonzero(ranks < size)]
        return texts[best[order]], leads[best[order]], ranks[order]

    def _common_to(self, pool: Ints) -> Floats:
        _, features, _, common = common_entries(self._corpus, Members(np.zeros_like(pool), pool, 1), self._matrix)
        return np.asarray(np.bincount(features, common**2, len(self._idf))[: len(self._idf)], float)

    def _neighbours(self, candidates: Ints, leads: Ints, pool: Ints, left: csr_array) -> Members:
        postings = left.T.tocsr()
        entries, bounds = gather(self._vectors.indptr, candidates)
        rows, terms = row_numbers(bounds), self._vectors.indices[entries]
        is_lead, spent = terms == leads[rows], np.diff(postings.indptr)[terms].cumsum()
        kept = is_lead | (spent - np.append(0, spent)[bounds[rows]] <= POSTINGS_BUDGET)
        weights = self._vectors.data[entries] + is_lead * self._lead_weights[terms]
        products = to_matrix(rows[kept], terms[kept], weights[kept], (len(candidates), postings.shape[0])) @ postings
        near = np.flatnonzero(products.data > NEIGHBOUR_SIMILARITY)
        return Members(
            products.indptr.searchsorted(near, side="right") - 1, pool[products.indices[near]], len(candidates)
        )
