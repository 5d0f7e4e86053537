"""Some posts taken as one corpus, and what a cluster of that corpus means in posts and words."""

from dataclasses import dataclass

import numpy as np

from streamer.topics.arrays import Ints, bounds_of, gather, row_numbers
from streamer.topics.method.clusterer import Cluster
from streamer.topics.method.corpus import build_corpus
from streamer.topics.method.labels import name, uses_of
from streamer.topics.method.terms import TermLists
from streamer.topics.settings import TopicSettings

EXAMPLES = 5
_TEXTS_TO_DESCRIBE = 200


@dataclass(frozen=True, slots=True)
class Description:
    words: list[str]
    examples: Ints
    """The most typical posts, each with a text of its own."""


class Window:
    def __init__(self, posts: TermLists, spellings: list[str], settings: TopicSettings) -> None:
        self._posts, self._spellings = posts, spellings
        self.corpus, self.text_of_post = build_corpus(posts, settings)
        self._by_text = np.argsort(self.text_of_post, kind="stable")
        self._text_bounds = bounds_of(np.bincount(self.text_of_post))

    def posts_of(self, texts: Ints) -> Ints:
        return np.sort(self._by_text[gather(self._text_bounds, texts)[0]])

    def first_posts_of(self, texts: Ints) -> Ints:
        return self._by_text[self._text_bounds[texts]]

    def describe(self, cluster: Cluster) -> Description:
        posts = self.first_posts_of(np.sort(cluster.texts)[:: 1 + len(cluster.texts) // _TEXTS_TO_DESCRIBE])
        written = self._posts.take(posts)
        found, ranks = uses_of(cluster, written)
        holds = np.zeros((len(posts), len(cluster.terms)))
        holds[row_numbers(written.bounds)[found], ranks] = 1
        typicality = holds @ np.sqrt(cluster.weights) / np.sqrt(np.diff(written.bounds) + 1)
        labels = name(cluster, written, self._spellings, self.corpus.frequencies_of)
        return Description([label.text for label in labels], posts[np.argsort(-typicality, kind="stable")[:EXAMPLES]])
