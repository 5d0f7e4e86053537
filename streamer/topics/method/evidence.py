"""Tells topics from chatter, by how much better a cluster explains its texts' terms than the rest of the window."""

import numpy as np

from streamer.arrays import Flags
from streamer.topics.arrays import Floats, Ints, look_up, repeated, row_numbers
from streamer.topics.method.commonality import Members, entries_of
from streamer.topics.method.corpus import Corpus

MAX_NORMAL_SHARE = 0.01
"""The most that a term's background can be, so that a story which fills the window is not judged against itself."""
MIN_COHERENCE = 0.95
USUAL_TERMS = 6
"""Coherence is the evidence for each term of a text this long. It is asked to grow only as the root of the length."""
DOMINANCE = 3.0
"""Coherence credited for the share of the window that a cluster fills: a big story may have only its name in common."""
SMALL_WINDOW = 100
"""Added to a window's size, since a large share of a few texts shows little."""
TOPICAL_SHARE = 0.3
"""The share of a member's terms that are taken to come from its topic, and not from the background."""
MIN_LOG_ODDS = 1.5
MIN_CHATTER_SHARE = 0.005
UNUSUAL_UNSEEN = 0.1
"""A term's count outside a cluster gets one more, for chance; or only this, where the term is known to be rare."""


def is_coherent(corpus: Corpus, members: Members) -> Flags:
    """Whether each cluster's texts share more than a word: "love" alone makes no topic."""
    _, bounds, keys = entries_of(corpus.term_matrix, members)
    known, inside = repeated(keys, 1)
    evidence = look_up(keys, known, np.log(0.5 + 0.5 * np.maximum(1, _lifts(corpus, members, known, inside))))
    texts, strongest = row_numbers(bounds), np.zeros(len(members.texts))
    np.maximum.at(strongest, texts, evidence)
    beyond_strongest = np.bincount(texts, evidence, len(strongest)) - strongest
    terms = np.bincount(members.clusters, np.sqrt(USUAL_TERMS * np.maximum(np.diff(bounds) - 1, 0)), members.count)
    coherence = np.bincount(members.clusters, beyond_strongest, members.count) / np.maximum(terms, 1)
    coherent: Flags = coherence + DOMINANCE * members.sizes / (len(corpus) + SMALL_WINDOW) > MIN_COHERENCE
    if corpus.unusual is not None:  # one word is enough where it is bursting, as "earthquake" may be
        clusters, columns = np.divmod(known, len(corpus.terms))
        coherent[clusters[corpus.unusual[columns] & (2 * inside > members.sizes[clusters])]] = True
    return coherent


def is_likely(corpus: Corpus, members: Members, joining: Members, sizes: Ints) -> Flags:
    """Whether each joining text is far likelier to come from its cluster than from chatter.

    The clusters' `sizes` are the prior, so one shared word admits a text to a big story but cannot dilute a small one.
    """
    known, inside = repeated(entries_of(corpus.term_matrix, members)[2], 1)
    _, bounds, keys = entries_of(corpus.term_matrix, joining)
    lifts = look_up(keys, known, _lifts(corpus, members, known, inside))
    evidence = np.bincount(row_numbers(bounds), log_odds(lifts), len(joining.texts))
    chatter = np.count_nonzero(np.bincount(members.texts, minlength=len(corpus)) == 0) + MIN_CHATTER_SHARE * len(corpus)
    return np.asarray(evidence + np.log(sizes / chatter)[joining.clusters] > MIN_LOG_ODDS)


def log_odds(lifts: Floats) -> Floats:
    """What each term of a text adds to the odds that it is a member."""
    return np.log(1 - TOPICAL_SHARE + TOPICAL_SHARE * lifts)


def _lifts(corpus: Corpus, members: Members, keys: Ints, inside: Ints) -> Floats:
    """How many times more frequent a term is inside a cluster than outside it. A text is no evidence for itself."""
    clusters, columns = np.divmod(keys, len(corpus.terms))
    sizes = members.sizes[clusters]
    unseen = 1 if corpus.unusual is None else np.where(corpus.unusual[columns], UNUSUAL_UNSEEN, 1)
    outside = (corpus.frequencies[columns] - inside + unseen) / (len(corpus) - sizes + 1)
    return np.asarray((inside - 1) / sizes / np.minimum(MAX_NORMAL_SHARE, outside))
