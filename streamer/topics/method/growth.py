"""Kawatani's main loop: seed clusters among the remaining texts, grow them until they settle, and repeat."""

import numpy as np

from streamer.topics.arrays import Ints
from streamer.topics.method.commonality import Members, commonalities, profile
from streamer.topics.method.corpus import Corpus
from streamer.topics.method.evidence import is_coherent
from streamer.topics.method.seeds import Seeder
from streamer.topics.settings import Matrix, TopicSettings

MEMBER_COMMONALITY = 0.25
MAX_WAVES = 4
MAX_ROUNDS = 3
MIN_NEW_SHARE = 0.6


def grow_clusters(corpus: Corpus, settings: TopicSettings, waves: int) -> Members:
    """Clusters that may overlap. Seeds grow in waves, because one sparse product serves a whole wave."""
    remaining = np.ones(len(corpus), bool)
    accepted: list[Ints] = []
    for seeds in Seeder(corpus, settings).waves(remaining, waves):
        grown = _grow(corpus, seeds, settings.topic_matrix)
        grown = grown.select(grown.sizes >= settings.topic_min_texts)
        # Smallest first: a word that several stories share, such as "flood", then has too few new texts to unite them.
        for texts in sorted(grown.select(is_coherent(corpus, grown)).split(), key=len):
            if np.count_nonzero(remaining[texts]) >= MIN_NEW_SHARE * len(texts):
                remaining[texts] = False
                accepted.append(texts)
    return Members.from_lists(accepted)


def _grow(corpus: Corpus, members: Members, matrix: Matrix) -> Members:
    """Each cluster takes the texts that have enough in common with it, until their number repeats."""
    grown = members.split()
    growing = np.arange(members.count)
    for _ in range(MAX_ROUNDS):
        if not members.count:
            break
        sizes = members.sizes
        members, _ = commonalities(corpus, profile(corpus, members, matrix), MEMBER_COMMONALITY)
        for cluster, texts in zip(growing.tolist(), members.split(), strict=True):
            grown[cluster] = texts
        changed = members.sizes != sizes
        members, growing = members.select(changed), growing[changed]
    return Members.from_lists(grown)
