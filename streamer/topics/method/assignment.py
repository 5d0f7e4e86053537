"""Decides the one cluster of each text, and removes the clusters that are redundant or about nothing."""

import numpy as np

from streamer.topics.arrays import Floats, Ints, largest, roots, row_numbers, to_matrix
from streamer.topics.method.commonality import Members, commonalities, profile
from streamer.topics.method.corpus import Corpus
from streamer.topics.method.evidence import is_coherent, is_likely
from streamer.topics.settings import Matrix, TopicSettings

MAX_PASSES = 9
SETTLED_SHARE = 0.02
"""The passes end when the clusters' sizes change by less than this share of their texts."""
CHOICES = 2
MIN_COMMONALITY = 0.065
SIZE_EXPONENT = 0.2
REDUNDANT_SHARE = 0.45
"""A cluster is redundant when its texts have this share of the commonality that an equal cluster's own texts have."""
REDUNDANT_EXPONENT = 0.15
"""The share falls with the ratio of their sizes, since a big story's many angles each hold few of its terms."""


def assign(corpus: Corpus, members: Members, settings: TopicSettings, passes: int) -> Members:
    """From clusters that overlap to clusters that do not."""
    for _ in range(passes):
        if not members.count:
            break
        moved = _reassign(corpus, members, settings.topic_matrix)
        kept = is_coherent(corpus, moved) & (moved.sizes >= settings.topic_min_texts)
        change, members = abs(members.sizes - moved.sizes * kept).sum(), moved.select(kept)
        if change <= 2 + SETTLED_SHARE * len(members.texts):
            break
    return members


def _reassign(corpus: Corpus, members: Members, matrix: Matrix) -> Members:
    """Each text joins the first of its closest few clusters that explains it better than chatter does."""
    near, values = commonalities(corpus, profile(corpus, members, matrix), MIN_COMMONALITY)
    absorbers = _absorbers(members, near, values, len(corpus))
    best = largest(near.texts, values * (members.sizes**SIZE_EXPONENT)[near.clusters], CHOICES)
    tried, likely = np.sort(best), np.zeros(len(values), bool)
    choices = Members(near.clusters[tried], near.texts[tried], near.count)
    likely[tried] = is_likely(corpus, members, choices, np.bincount(absorbers, members.sizes)[absorbers])
    best = best[likely[best]]
    best = best[np.diff(near.texts[best], prepend=-1) > 0]
    labels = np.full(len(corpus), -1)
    labels[near.texts[best]] = absorbers[near.clusters[best]]
    return Members.from_labels(labels, members.count)


def _absorbers(members: Members, near: Members, values: Floats, texts: int) -> Ints:
    """For each cluster, the larger one that makes it redundant, or else itself."""
    sizes, shape = members.sizes, (members.count, texts)
    averaging = to_matrix(members.clusters, members.texts, 1 / sizes[members.clusters], shape)
    means = averaging @ to_matrix(near.clusters, near.texts, values, shape).T
    small, large = row_numbers(means.indptr), means.indices
    shares = means.data / np.maximum(means.diagonal(), MIN_COMMONALITY)[large]
    shares *= (sizes[large] / sizes[small]) ** REDUNDANT_EXPONENT
    is_smaller = (sizes[small] < sizes[large]) | ((sizes[small] == sizes[large]) & (small > large))
    redundant = np.flatnonzero(is_smaller & (shares > REDUNDANT_SHARE))
    redundant = redundant[largest(small[redundant], shares[redundant], 1)]
    absorbers = np.arange(members.count)
    absorbers[small[redundant]] = large[redundant]
    return roots(absorbers)
