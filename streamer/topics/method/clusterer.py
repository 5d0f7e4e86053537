"""The whole method: grow clusters, assign the texts, and do the same inside a cluster for its sub-topics."""

from dataclasses import dataclass

import numpy as np

from streamer.topics.arrays import Floats, Ints, largest
from streamer.topics.method.assignment import MAX_PASSES, assign
from streamer.topics.method.commonality import Members, profile
from streamer.topics.method.corpus import Corpus
from streamer.topics.method.growth import MAX_WAVES, grow_clusters
from streamer.topics.settings import TopicSettings

SIGNATURE_TERMS = 30
MIN_TEXTS_TO_DIVIDE = 40
PARENT_TERM_SHARE = 0.4
"""Inside a topic, terms that more of its texts hold are the topic's own, and tell no sub-topic from another."""


@dataclass(frozen=True, slots=True)
class Cluster:
    """Some texts of a corpus, and the terms that most set them apart, the strongest first."""

    texts: Ints
    terms: Ints
    frequencies: Ints
    weights: Floats


def find_clusters(
    corpus: Corpus, settings: TopicSettings, waves: int = MAX_WAVES, passes: int = MAX_PASSES
) -> list[Cluster]:
    """The largest first. No text is in two, and chatter is in none."""
    if len(corpus) < settings.topic_min_texts:
        return []
    members = assign(corpus, grow_clusters(corpus, settings, waves), settings, passes)
    return sorted(summarise(corpus, members), key=lambda cluster: -len(cluster.texts))


def divide(corpus: Corpus, texts: Ints, settings: TopicSettings) -> list[Cluster]:
    """The sub-topics of a cluster, by clustering its texts as a corpus of their own. Less work finds the main ones."""
    if len(texts) < MIN_TEXTS_TO_DIVIDE:
        return []
    parts = find_clusters(corpus.subset(texts, PARENT_TERM_SHARE), settings, waves=2, passes=4)
    parts = [part for part in parts if len(part.texts) < len(texts)]
    return [Cluster(texts[part.texts], part.terms, part.frequencies, part.weights) for part in parts]


def summarise(corpus: Corpus, members: Members) -> list[Cluster]:
    profiles = profile(corpus.terms_only, members, "frequency")
    weights = np.sqrt(profiles.distinctiveness) * profiles.frequencies.astype(float)
    best = largest(profiles.clusters, weights, SIGNATURE_TERMS)
    parts = np.split(best, profiles.clusters[best].searchsorted(np.arange(1, members.count)))
    return [
        Cluster(texts, corpus.terms[profiles.features[part]], profiles.frequencies[part], weights[part])
        for texts, part in zip(members.split(), parts, strict=False)
    ]
