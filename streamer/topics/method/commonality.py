"""What the texts of a cluster have in common, and how much of it any text shares. Works on many clusters at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from streamer.arrays import Flags
from streamer.topics.arrays import Floats, Ints, gather, is_among, largest, repeated, to_matrix
from streamer.topics.method.corpus import Corpus
from streamer.topics.settings import Matrix

FREQUENCY_FLOOR = 1
"""Kawatani's A: a feature is common to a set when more of its texts than this hold it."""
COMMONEST = 10
MOST_DISTINCTIVE = 5
MIN_DISTINCTIVENESS = 0.1
PROFILE_FEATURES = 100


@dataclass(frozen=True)
class Members:
    """Pairs of a cluster and a text in it, in order of cluster. Clusters may overlap, and may be empty."""

    clusters: Ints
    texts: Ints
    count: int

    @classmethod
    def from_labels(cls, labels: Ints, count: int) -> Self:
        """From the cluster of each text, or -1."""
        texts = np.flatnonzero(labels >= 0)
        texts = texts[np.argsort(labels[texts], kind="stable")]
        return cls(labels[texts], texts, count)

    @classmethod
    def from_lists(cls, lists: Sequence[Ints]) -> Self:
        clusters = np.arange(len(lists)).repeat([len(texts) for texts in lists])
        return cls(clusters, np.concatenate([np.zeros(0, np.intp), *lists]), len(lists))

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.clusters, minlength=self.count)

    def select(self, wanted: Flags) -> Self:
        kept = wanted[self.clusters]
        return type(self)((wanted.cumsum() - 1)[self.clusters[kept]], self.texts[kept], int(wanted.sum()))

    def split(self) -> list[Ints]:
        bounds = self.clusters.searchsorted(np.arange(self.count + 1)).tolist()
        return [self.texts[start:end] for start, end in pairwise(bounds)]


@dataclass(frozen=True, slots=True)
class Profiles:
    """The common features of some clusters, an entry for each, in order of cluster."""

    count: int
    clusters: Ints
    features: Ints
    frequencies: Ints
    """U: the cluster's texts that hold the feature."""
    common: Floats
    """The entry of the common co-occurrence matrix."""
    distinctiveness: Floats
    """z, from 0 to 1."""


def entries_of(matrix: csr_array, members: Members) -> tuple[Ints, Ints, Ints]:
    """The members' entries in a matrix: their positions, the members' bounds, and keys made of cluster and column."""
    entries, bounds = gather(matrix.indptr, members.texts)
    return entries, bounds, (members.clusters * matrix.shape[1]).repeat(np.diff(bounds)) + matrix.indices[entries]


def common_entries(corpus: Corpus, members: Members, matrix: Matrix) -> tuple[Ints, Ints, Ints, Floats]:
    """Cluster, feature, U and the common co-occurrence (√U, Q^A or T^A) of every entry with U > A."""
    entries, _, keys = entries_of(corpus.matrix, members)
    shared, frequencies = repeated(keys, FREQUENCY_FLOOR)
    clusters, features = np.divmod(shared, corpus.matrix.shape[1])
    if matrix == "frequency":
        return clusters, features, frequencies, np.sqrt(frequencies)
    counted = is_among(keys, shared)
    logs = np.log(corpus.matrix.data[entries[counted]], dtype=float)
    common: Floats = np.bincount(shared.searchsorted(keys[counted]), logs, len(shared)).astype(float)
    if matrix == "product":
        # T overflows, and a cosine ignores scale: divide each cluster's by its largest entry.
        common = np.exp(common - common[largest(clusters, common, 1)][np.unique(clusters, return_inverse=True)[1]])
    return clusters, features, frequencies, common


def profile(corpus: Corpus, members: Members, matrix: Matrix) -> Profiles:
    clusters, features, frequencies, common = common_entries(corpus, members, matrix)
    # Less one, so that a rare term which two members share by chance is not the most distinctive.
    ratios = (frequencies - 1) / corpus.frequencies[features]
    kinds = 2 * clusters + (features >= len(corpus.terms))  # terms and pairs are each measured against their own kind
    kept, distinctiveness = distinctive(kinds, frequencies, ratios, common)
    return Profiles(members.count, clusters[kept], features[kept], frequencies[kept], common[kept], distinctiveness)


def distinctive(clusters: Ints, frequencies: Ints, ratios: Floats, common: Floats) -> tuple[Ints, Floats]:
    """The entries of each cluster's profile, and their z. A ratio is the cluster's share of a feature's texts."""
    distinctiveness = np.minimum(1, ratios / _typical_ratios(clusters, frequencies, ratios)[clusters])
    kept = np.flatnonzero((distinctiveness >= MIN_DISTINCTIVENESS) & (common > 0))
    kept = kept[largest(clusters[kept], (distinctiveness * common)[kept], PROFILE_FEATURES)]
    return kept, distinctiveness[kept]


def commonalities(corpus: Corpus, profiles: Profiles, threshold: float) -> tuple[Members, Floats]:
    """The texts whose commonality to each cluster is over a threshold, and those commonalities."""
    weighted = profiles.distinctiveness * corpus.weights[profiles.features] * profiles.common
    norms = np.sqrt(np.bincount(profiles.clusters, weighted * profiles.common, profiles.count))
    shape = (profiles.count, corpus.matrix.shape[1])
    products = (
        to_matrix(profiles.clusters, profiles.features, weighted / norms[profiles.clusters], shape) @ corpus.postings
    )
    values = products.data / corpus.norms[products.indices]
    kept = np.flatnonzero(values > threshold)
    clusters = products.indptr.searchsorted(kept, side="right") - 1
    return Members(clusters, products.indices[kept], profiles.count), values[kept]


def _typical_ratios(clusters: Ints, frequencies: Ints, ratios: Floats) -> Floats:
    """For each cluster, the mean share that it holds of its most distinctive common features."""
    commonest = largest(clusters, frequencies, COMMONEST)
    best = commonest[largest(clusters[commonest], ratios[commonest], MOST_DISTINCTIVE)]
    return np.bincount(clusters[best], ratios[best]) / np.maximum(1, np.bincount(clusters[best]))
