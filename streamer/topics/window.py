"""Some posts taken as one corpus, and what a cluster of that corpus means in posts and words."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from streamer.topics.arrays import Ints, bounds_of, gather, row_numbers
from streamer.topics.clusterer import Cluster
from streamer.topics.corpus import build_corpus
from streamer.topics.labels import readable
from streamer.topics.settings import TopicSettings
from streamer.topics.terms import TermLists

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
        self.corpus, text_of_post = build_corpus(posts, settings)
        self._by_text = np.argsort(text_of_post, kind="stable")
        self._text_bounds = bounds_of(np.bincount(text_of_post))

    def posts_of(self, texts: Ints) -> Ints:
        return np.sort(self._by_text[gather(self._text_bounds, texts)[0]])

    def first_posts_of(self, texts: Ints) -> Ints:
        return self._by_text[self._text_bounds[texts]]

    def describe(self, cluster: Cluster) -> Description:
        posts = self.first_posts_of(np.sort(cluster.texts)[:: 1 + len(cluster.texts) // _TEXTS_TO_DESCRIBE])
        written = self._posts.take(posts)
        ranks = {term: rank for rank, term in enumerate(cluster.terms.tolist())}
        rank = np.array([ranks.get(term, -1) for term in written.terms.tolist()], np.intp)
        found = rank >= 0
        spelt = dict(
            pair
            for pair, _ in reversed(
                Counter(zip(rank[found].tolist(), written.words[found].tolist(), strict=True)).most_common()
            )
        )
        words = readable((self._spellings[spelt[n]], cluster.frequencies[n]) for n in sorted(spelt))
        holds = np.zeros((len(posts), len(ranks)))
        holds[row_numbers(written.bounds)[found], rank[found]] = 1
        typicality = holds @ np.sqrt(cluster.weights) / np.sqrt(np.diff(written.bounds) + 1)
        return Description(words, posts[np.argsort(-typicality, kind="stable")[:EXAMPLES]])
