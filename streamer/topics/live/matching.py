"""Knows a topic again in the next run, by its terms: windows may be samples, and need not share any post."""

from collections import defaultdict
from collections.abc import Sequence
from heapq import nlargest
from math import hypot

import numpy as np

from streamer.topics.arrays import Floats
from streamer.topics.method.clusterer import SIGNATURE_TERMS, Cluster

MIN_SIMILARITY = 0.3

Signature = dict[int, float]


def signature(cluster: Cluster) -> Signature:
    return _unit(dict(zip(cluster.terms.tolist(), cluster.weights.tolist(), strict=True)))


def blend(old: Signature, new: Signature) -> Signature:
    """Follows a story as its words change, without jumping at one odd run."""
    mixed = {term: old.get(term, 0) + new.get(term, 0) for term in old | new}
    return _unit(dict(nlargest(SIGNATURE_TERMS, mixed.items(), key=lambda entry: entry[1])))


def similarities(clusters: Sequence[Signature], topics: Sequence[Signature]) -> Floats:
    """Cosines, clusters by topics; 0 where they are too low for the two to be one story."""
    holders = defaultdict(list)
    for topic, terms in enumerate(topics):
        for term, weight in terms.items():
            holders[term].append((topic, weight))
    cosines = np.zeros((len(clusters), len(topics)))
    for row, terms in zip(cosines, clusters, strict=True):
        for term in terms.keys() & holders.keys():
            for topic, weight in holders[term]:
                row[topic] += weight * terms[term]
    cosines[cosines < MIN_SIMILARITY] = 0
    return cosines


def _unit(weights: Signature) -> Signature:
    norm = hypot(*weights.values())
    return {term: weight / norm for term, weight in weights.items()}
