"""One run's window: its clusters, measured against what is normal."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from streamer.topics.arrays import Ints, Mask, first_equal, gather, is_among
from streamer.topics.live.baseline import Baseline, burst_score
from streamer.topics.live.recent import Posts
from streamer.topics.live.rolls import as_bytes, portray
from streamer.topics.live.schema import MEMBER, Portrait
from streamer.topics.method.clusterer import Cluster, find_clusters, summarise
from streamer.topics.method.commonality import Members
from streamer.topics.method.labels import MAX_LABELS, held_labels
from streamer.topics.method.window import Window
from streamer.topics.settings import TopicSettings

MIN_TERM_SHARE = 0.1
"""A term speaks for a cluster, and so can make it burst, when this share of its texts hold the term."""

_PRIOR_TEXTS = 100
_EARLY_USES = 0.1
_MIN_RISE = 5


class Survey:
    def __init__(self, posts: Posts, spellings: list[str], baseline: Baseline, settings: TopicSettings) -> None:
        self.posts, self.settings, self._baseline = posts, settings, baseline
        # Disguised and edited copies take the terms of the first, and so become one text.
        self._window = Window(posts.terms.take(first_equal(posts.facts["wording"])), spellings, settings)
        self._corpus = corpus = self._window.corpus
        self._frequencies = corpus.frequencies[: len(corpus.terms)]
        self._keys = np.sort(posts.facts["key"])

    def clusters(self, wanted: Collection[int]) -> list[Cluster]:
        """Those that start from a bursting term or a `wanted` one. No other could be news, so quiet costs little."""
        corpus, least = self._corpus, self.settings.topic_burst
        common = np.flatnonzero(self._frequencies >= self.settings.topic_min_texts)
        terms, frequencies = corpus.terms[common], self._frequencies[common]
        leads, unusual = np.zeros((2, len(corpus.terms)), bool)
        leads[common] = burst_score(frequencies, self._baseline.familiar(terms), len(corpus)) >= least
        leads[common] |= np.isin(terms, list(wanted))
        unusual[common] = burst_score(frequencies, self._baseline.at_most(terms), len(corpus)) >= least
        return find_clusters(replace(corpus, unusual=unusual, leads=leads), self.settings) if leads.any() else []

    def news(self, cluster: Cluster) -> list[int]:
        """The terms of a cluster that are bursting, and that no recent topic has shown at a like level."""
        scores = burst_score(cluster.frequencies, self._baseline.familiar(cluster.terms), len(self._corpus))
        return list(cluster.terms[(scores >= self.settings.topic_burst) & _speaks_for(cluster)].tolist())

    def is_recent(self, term: int, story: Ints) -> bool:
        """Whether a term came into a story's texts late, and was not there all along while the story grew."""
        story = np.sort(story)  # texts are numbered in time order
        uses = story.searchsorted(self._corpus.holding(story, np.array([term])))
        early = int(len(uses) * _EARLY_USES) + 1
        if early >= len(uses):
            return False
        later_share = (len(uses) - early) / (len(story) - uses[early])
        return bool(later_share * uses[early] >= _MIN_RISE * (early + 1))

    def named_by(self, cluster: Cluster) -> list[int]:
        """The terms that speak for a cluster, and that come early enough to be among its words."""
        return list(cluster.terms[:MAX_LABELS][_speaks_for(cluster)[:MAX_LABELS]].tolist())

    def union(self, clusters: list[Cluster]) -> Cluster:
        return clusters[0] if len(clusters) == 1 else self._cluster(np.concatenate([part.texts for part in clusters]))

    def part(self, cluster: Cluster, terms: list[int]) -> Cluster | None:
        """The texts of a cluster that hold any of some terms, if they are enough to speak for it."""
        texts = self._corpus.holding(cluster.texts, np.array(terms))
        least = max(self.settings.topic_min_texts, MIN_TERM_SHARE * len(cluster.texts))
        return self._cluster(texts) if len(texts) >= least else None

    def portray(self, cluster: Cluster) -> tuple[Portrait, bytes]:
        """A cluster as people see it, and its roll of members."""
        posts, description = self._window.posts_of(cluster.texts), self._window.describe(cluster)
        facts, roll = self.posts.facts.take(posts), np.zeros(len(posts), MEMBER)
        roll["key"], roll["author"], roll["text"] = facts["key"], facts["author"], self._window.text_of_post[posts]
        roll["words"] = held_labels(description.labels, self.posts.terms.take(posts))
        scores = burst_score(cluster.frequencies, self._baseline.normal(cluster.terms), len(self._corpus))
        burst = round(float(scores[_speaks_for(cluster)].max(initial=0)), 1)
        examples = as_bytes(self.posts.facts["key"][description.examples])
        return portray(roll, float(facts["weight"].mean(dtype=float)), description.words, burst, examples)

    def has(self, keys: Ints) -> Mask:
        """Which of these posts are in the window."""
        return is_among(keys, self._keys)

    def taught_baseline(self, start: int | None, end: int, shown: list[int]) -> Baseline:
        """The baseline, once it has counted the texts first seen between two times and noted this window's peaks."""
        corpus, held = self._corpus, self._corpus.term_matrix
        first = self._window.first_posts_of(corpus.texts)
        texts = np.flatnonzero((first >= self.posts.position_after(start)) & (first < self.posts.position_after(end)))
        counts = np.bincount(held.indices[gather(held.indptr, texts)[0]], minlength=len(corpus.terms))
        # Less one standard deviation, or chance alone would give every rare term a high peak.
        peaks = (self._frequencies - np.sqrt(self._frequencies)) / (len(corpus) + _PRIOR_TEXTS)
        shares = np.isin(corpus.terms, shown) * self._frequencies / max(1, len(corpus))
        return self._baseline.taught(corpus.terms, counts, len(texts), peaks, shares)

    def _cluster(self, texts: Ints) -> Cluster:
        return summarise(self._corpus, Members.from_lists([texts]))[0]


def _speaks_for(cluster: Cluster) -> Mask:
    return cluster.frequencies >= MIN_TERM_SHARE * len(cluster.texts)
