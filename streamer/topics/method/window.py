"""Some posts taken as one corpus, and what a cluster of that corpus means in posts and words."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from streamer.topics.arrays import Ints, bounds_of, first_equal, gather, is_among, largest, row_numbers
from streamer.topics.method.clusterer import Cluster
from streamer.topics.method.corpus import build_corpus
from streamer.topics.method.labels import Label, readable
from streamer.topics.method.phrases import Phrases
from streamer.topics.method.terms import TermLists
from streamer.topics.method.words import is_fragment, join_fragments
from streamer.topics.settings import TopicSettings

EXAMPLES = 5
_TEXTS_TO_DESCRIBE = 200


@dataclass(frozen=True, slots=True)
class Description:
    labels: list[Label]
    examples: Ints
    """The most typical posts, each with a text of its own."""

    @property
    def words(self) -> list[str]:
        return [label.text for label in self.labels]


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
        written, by_term = self._posts.take(posts), np.argsort(cluster.terms)
        found = np.flatnonzero(is_among(written.terms, cluster.terms[by_term]))
        ranks = by_term[cluster.terms[by_term].searchsorted(written.terms[found])]
        holds = np.zeros((len(posts), len(cluster.terms)))
        holds[row_numbers(written.bounds)[found], ranks] = 1
        typicality = holds @ np.sqrt(cluster.weights) / np.sqrt(np.diff(written.bounds) + 1)
        labels = readable(self._labels(cluster, written, ranks, written.words[found]))
        return Description(labels, posts[np.argsort(-typicality, kind="stable")[:EXAMPLES]])

    def _labels(self, cluster: Cluster, written: TermLists, ranks: Ints, words: Ints) -> Iterator[Label]:
        """Each term in its commonest spelling, the strongest first. `ranks` and `words` have an entry for each use."""
        first, phrases = first_equal(words), None
        best = largest(ranks, np.bincount(first)[first], 1)
        for word, frequency in zip(words[best].tolist(), cluster.frequencies[ranks[best]].tolist(), strict=True):
            if not is_fragment(self._spellings[word]):
                yield Label(self._spellings[word], (word,), frequency)
                continue
            phrases = phrases or Phrases(written, self._spellings, self.corpus.frequencies_of(written.terms))
            if pieces := phrases.around(word):
                yield Label(join_fragments([self._spellings[piece] for piece in pieces]), pieces, frequency)
