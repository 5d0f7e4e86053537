"""The matrices of a window: each distinct text's co-occurrence matrix S, flattened into one sparse row.

A column is a *feature*: a term (an entry on the diagonal of S) or, in the quadratic model, a pair of terms.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array, hstack

from streamer.arrays import Flags
from streamer.topics.arrays import Floats, Ints, bounds_of, gather, look_up, row_numbers, to_matrix
from streamer.topics.method.duplicates import first_copies
from streamer.topics.method.terms import TermLists
from streamer.topics.settings import TopicSettings

PAIR_WEIGHT = 0.1
MAX_SEGMENT_TERMS = 24
"""A longer sentence is cut, since its pairs grow as the square of its length."""


@dataclass(frozen=True)
class Corpus:
    matrix: csr_array
    """Texts by features. Terms come first."""
    terms: Ints
    """The term of each of the first columns, in ascending order."""
    unusual: Flags | None = None
    """The terms that are known to be far more frequent here than is normal."""
    leads: Flags | None = None
    """The terms from which a cluster may start, where not all may."""

    def __len__(self) -> int:
        return int(self.matrix.shape[0])

    @property
    def texts(self) -> Ints:
        return np.arange(len(self))

    @cached_property
    def frequencies(self) -> Ints:
        """The document frequency matrix U: how many texts hold each feature."""
        return np.bincount(self.matrix.indices, minlength=self.matrix.shape[1])

    @cached_property
    def weights(self) -> Floats:
        return np.where(np.arange(self.matrix.shape[1]) < len(self.terms), 1, PAIR_WEIGHT)

    @cached_property
    def norms(self) -> Floats:
        squares = self.matrix.data**2 * self.weights[self.matrix.indices]
        return np.sqrt(np.bincount(row_numbers(self.matrix.indptr), squares, len(self)))

    @cached_property
    def postings(self) -> csr_array:
        """Features by texts."""
        return self.matrix.T.tocsr()

    @cached_property
    def term_matrix(self) -> csr_array:
        return self.matrix if self.matrix.shape[1] == len(self.terms) else self.matrix[:, : len(self.terms)]

    @property
    def terms_only(self) -> Self:
        """The same texts as the default model sees them: each term is there or not."""
        held = self.term_matrix
        return self if held is self.matrix and held.data.max(initial=1) == 1 else type(self)(held.sign(), self.terms)

    def frequencies_of(self, terms: Ints) -> Floats:
        """How many texts hold each of some terms."""
        return look_up(terms, self.terms, self.frequencies)

    def subset(self, texts: Ints, max_share: float) -> Self:
        """Some of the texts, without the features that more than a share of them hold."""
        entries, bounds = gather(self.matrix.indptr, texts)
        features, column, counts = np.unique(self.matrix.indices[entries], return_inverse=True, return_counts=True)
        wanted = counts <= max_share * len(texts)
        kept, features = wanted[column], features[wanted]
        rows, columns, values = (
            row_numbers(bounds)[kept],
            (wanted.cumsum() - 1)[column[kept]],
            self.matrix.data[entries],
        )
        matrix = to_matrix(rows, columns, values[kept], (len(texts), len(features)))
        return type(self)(matrix, self.terms[features[features < len(self.terms)]])


def build_corpus(posts: TermLists, settings: TopicSettings) -> tuple[Corpus, Ints]:
    """The distinct texts of some posts, and the number of each post's text."""
    terms, columns = np.unique(posts.terms, return_inverse=True)
    # Short posts hide their language, so the whole window votes on each word.
    kept = (2 * np.bincount(columns, posts.is_filler) < np.bincount(columns))[columns]
    rows = row_numbers(posts.bounds)
    holds = _incidence(rows[kept], columns[kept], (len(posts), len(terms)))
    originals, text_of_post = np.unique(first_copies(holds, terms), return_inverse=True)
    if settings.topic_model == "linear" and settings.topic_matrix == "frequency":
        matrix = holds[originals]
    else:
        kept &= originals[text_of_post][rows] == rows
        segments = _segment_numbers(posts.opens_sentence)[kept]
        matrix = _cooccurrences(
            text_of_post[rows[kept]], segments, columns[kept], (len(originals), len(terms)), settings
        )
    corpus = Corpus(matrix, terms)
    if settings.topic_max_share < 1:
        corpus = corpus.subset(corpus.texts, settings.topic_max_share)
    return corpus, text_of_post


def _incidence(rows: Ints, columns: Ints, shape: tuple[int, int]) -> csr_array:
    matrix = to_matrix(rows, columns, np.ones(len(rows), np.float32), shape)
    matrix.sum_duplicates()
    matrix.data[:] = 1
    return matrix


def _segment_numbers(opens_sentence: Flags) -> Ints:
    position = np.arange(len(opens_sentence))
    in_sentence = position - np.maximum.accumulate(position * opens_sentence)
    return np.cumsum(in_sentence % MAX_SEGMENT_TERMS == 0)


def _cooccurrences(
    texts: Ints, segments: Ints, columns: Ints, shape: tuple[int, int], settings: TopicSettings
) -> csr_array:
    """S is the sum of d·dᵀ over a text's segments, where d marks the terms of a segment."""
    _, first, segments = np.unique(segments, return_index=True, return_inverse=True)
    vectors = _incidence(segments, columns, (len(first), shape[1]))
    if settings.topic_model == "quadratic":
        vectors = hstack([vectors, _pairs(vectors)], format="csr")
    matrix = _incidence(texts[first], np.arange(len(first)), (shape[0], len(first))) @ vectors
    matrix.sort_indices()
    if settings.topic_matrix == "frequency":
        matrix.data[:] = 1
    return matrix


def _pairs(vectors: csr_array) -> csr_array:
    """Segments by pairs of terms: the upper triangle of each d·dᵀ."""
    segments = row_numbers(vectors.indptr)
    position = np.arange(vectors.nnz)
    partners = bounds_of(vectors.indptr[segments + 1] - position - 1)
    left = row_numbers(partners)
    right = left + 1 + np.arange(len(left)) - partners[left]
    keys = vectors.indices[left].astype(np.int64) * vectors.shape[1] + vectors.indices[right]
    pairs, columns = np.unique(keys, return_inverse=True)
    return _incidence(segments[left], columns, (vectors.shape[0], len(pairs)))
