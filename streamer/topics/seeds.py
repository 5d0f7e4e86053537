"""Chooses where new clusters start: at texts that are typical of those remaining, and that have many neighbours."""

import numpy as np

from streamer.topics.arrays import Floats, Ints, Mask, descending, gather, largest, row_numbers, to_matrix
from streamer.topics.commonality import Members, common_entries
from streamer.topics.corpus import Corpus
from streamer.topics.evidence import MAX_NORMAL_SHARE, SMALL_WINDOW
from streamer.topics.settings import Matrix

CANDIDATES = 3
MIN_NEIGHBOURS = 3
NEIGHBOUR_SIMILARITY = 0.25
LEAD_WEIGHT = 0.2
"""Added to a candidate's leading term, so that its neighbours share its subject and not only its rare words."""
DOM = 100
FILL = 0.06
MINDF = 5
POW = 1
POSTINGS_BUDGET = 500
"""Neighbours are sought through a text's leading term, and its rarest terms until their postings add up to this."""


class Seeder:
    """A text's *leading term* gives it most of its commonality to the remaining texts. Each term leads only once."""

    def __init__(self, corpus: Corpus, matrix: Matrix) -> None:
        self._corpus, self._matrix = corpus, matrix
        held = corpus.term_matrix
        frequencies = corpus.frequencies[: held.shape[1]]
        self._idf = np.log((len(corpus) + 1) / np.maximum(frequencies, 1))
        rows, weights = row_numbers(held.indptr), self._idf[held.indices]
        weights /= np.sqrt(np.bincount(rows, weights**2))[rows]
        shared = np.flatnonzero(frequencies[held.indices] > 1)
        shared = shared[descending(rows[shared], weights[shared])]
        self._vectors = to_matrix(rows[shared], held.indices[shared], weights[shared], held.shape)
        self._untried = frequencies >= MINDF
        self._lead_weights = np.full(len(frequencies), LEAD_WEIGHT)

    def next_wave(self, remaining: Mask, size: int) -> Members:
        """Up to `size` initial clusters, each a seed with its neighbours, the most promising first."""
        pool = np.flatnonzero(remaining)
        candidates, leads, ranks = self._candidates(pool, size)
        self._untried[leads] = False
        neighbours = self._neighbours(candidates, leads, pool)
        seeds = np.zeros(len(candidates), bool)
        seeds[largest(ranks, neighbours.sizes, 1)] = True
        return neighbours.select(seeds & (neighbours.sizes >= MIN_NEIGHBOURS))

    def _candidates(self, pool: Ints, size: int) -> tuple[Ints, Ints, Ints]:
        """The few texts with most commonality to the pool for each of the best leading terms; their terms and ranks.

        One seed is taken for each term, so that the clusters of a wave seldom grow into the same one.
        """
        entries, bounds = gather(self._vectors.indptr, pool)
        rows, terms = row_numbers(bounds), self._vectors.indices[entries]
        shares = (self._common_to(pool) * self._idf**POW)[terms]
        scores = np.bincount(rows, shares, len(pool))
        self._review_terms(np.bincount(terms, minlength=len(self._untried)))
        leading = np.flatnonzero(self._untried[terms])
        leading = leading[largest(rows[leading], shares[leading], 1)]
        texts, leads = pool[rows[leading]], terms[leading]
        scores = scores[rows[leading]] / self._corpus.norms[texts]
        best = largest(leads, scores, CANDIDATES)
        _, first, group = np.unique(leads[best], return_index=True, return_inverse=True)
        ranks = np.argsort(np.argsort(-scores[best[first]], kind="stable"))[group]
        order = np.argsort(ranks, kind="stable")[: np.count_nonzero(ranks < size)]
        return texts[best[order]], leads[best[order]], ranks[order]

    def _review_terms(self, remaining: Ints) -> None:
        """A term that led, yet still fills the remaining texts, names a big story: all its texts are then neighbours."""
        fills = remaining > FILL * (len(self._corpus) + SMALL_WINDOW)
        again = fills & ~self._untried & (self._lead_weights == LEAD_WEIGHT)
        self._lead_weights[again] = DOM
        self._untried = (self._untried | again) & (remaining >= MINDF)

    def _common_to(self, pool: Ints) -> Floats:
        _, features, _, common = common_entries(self._corpus, Members(np.zeros_like(pool), pool, 1), self._matrix)
        return np.bincount(features, common**2, len(self._idf))[: len(self._idf)]

    def _neighbours(self, candidates: Ints, leads: Ints, pool: Ints) -> Members:
        postings = self._vectors[pool].T.tocsr()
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
