"""Names a topic by the words of some of its texts."""

import numpy as np

from streamer.arrays import distinct
from streamer.topics.arrays import Ints, repeated, row_numbers
from streamer.topics.live.rolls import as_bytes
from streamer.topics.live.schema import Word
from streamer.topics.live.window import RecentWindow
from streamer.topics.method.clusterer import SIGNATURE_TERMS, Cluster
from streamer.topics.method.labels import name

MIN_LIFT = 3
"""A word is in a name only if the topic uses it this many times more often than chatter does."""
MIN_SHARE = 0.1


def words_of(window: RecentWindow, texts: Ints, spellings: list[str]) -> list[Word]:
    """The strongest first."""
    posts = window.usage.first_posts[texts]
    written = window.usage.written.take(posts)
    uses = distinct((written.terms.astype(np.int64) << 31 | row_numbers(written.bounds))[~written.is_filler])
    terms, frequencies = repeated(uses >> 31, max(1, int(MIN_SHARE * len(texts))))
    lifts = frequencies / len(texts) / window.outside(terms)
    weights = np.log(lifts) * frequencies.astype(float)
    best = np.argsort(-weights, kind="stable")[:SIGNATURE_TERMS]
    best = best[lifts[best] >= MIN_LIFT]
    cluster = Cluster(texts, terms[best], frequencies[best], weights[best])
    witnesses = as_bytes(window.posts.facts["key"][posts])
    labels = name(cluster, written, spellings, window.usage.frequencies_of)
    return [Word(label.text, witnesses[label.source]) for label in labels]
