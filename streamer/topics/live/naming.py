"""Names a topic by the words of some of its texts."""

from collections import Counter
from itertools import chain

import numpy as np

from streamer.topics.arrays import Ints
from streamer.topics.live.rolls import as_bytes
from streamer.topics.live.schema import Profile, Word
from streamer.topics.live.window import RecentWindow
from streamer.topics.method.clusterer import SIGNATURE_TERMS, Cluster
from streamer.topics.method.labels import name

MIN_LIFT = 3
"""A word is in a name only if the topic uses it this many times more often than was normal."""
MIN_SHARE = 0.1


def telling_terms(window: RecentWindow, profile: Profile, texts: Ints) -> Cluster:
    """What sets some of a topic's texts apart from those before the topic, the strongest first."""
    counts = Counter(chain.from_iterable(map(window.usage.terms_of, texts.tolist())))
    common = sorted(entry for entry in counts.items() if entry[1] > max(1, MIN_SHARE * len(texts)))
    terms, frequencies = np.array(common, np.int64).reshape(-1, 2).T
    normal = window.shares(terms, window.texts_before(profile.born - window.position(0)))
    lifts = frequencies / len(texts) / np.minimum(normal, [profile.core.get(term, 1) for term, _ in common])
    weights = np.log(lifts) * frequencies.astype(float)
    best = np.argsort(-weights, kind="stable")[:SIGNATURE_TERMS]
    best = best[lifts[best] >= MIN_LIFT]
    return Cluster(texts, terms[best], frequencies[best], weights[best])


def words_of(window: RecentWindow, profile: Profile, texts: Ints, spellings: list[str]) -> list[Word]:
    usage, posts = window.usage, window.usage.first_posts[texts]
    labels = name(telling_terms(window, profile, texts), usage.written.take(posts), spellings, usage.frequencies_of)
    witnesses = as_bytes(window.posts.facts["key"][posts])
    return [Word(label.text, witnesses[label.source]) for label in labels]
