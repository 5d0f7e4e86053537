"""Tells topics from chatter, by how much better a cluster explains its texts' terms than the rest of the window does."""

import numpy as np

from streamer.topics.arrays import Floats, Ints, Mask, gather, row_numbers
from streamer.topics.commonality import Members
from streamer.topics.corpus import Corpus

MIN_COHERENCE = 0.85
SB = 0
MAX_NORMAL_SHARE = 0.03
"""No subject is normally in more of the texts than this, so a story that fills the window is not its own background."""
DOMINANCE = 3.0
"""Coherence credited for the share of the window that a cluster fills: a big story may have only its name in common."""
SMALL_WINDOW = 100
MIN_LOG_ODDS = 1.0
MIN_CHATTER_SHARE = 0.005
PRIOR = 1.0
MIX = 0.3
CMIX = 0.5
FLOOR = 0
TP = 1


def is_coherent(corpus: Corpus, members: Members) -> Mask:
    """Whether each cluster's texts share more than a word: "love" alone makes no topic."""
    evidence, bounds = _evidence(corpus, members, members)
    evidence = np.maximum(evidence, FLOOR)
    beyond_strongest = np.add.reduceat(evidence, bounds[:-1]) - np.maximum.reduceat(evidence, bounds[:-1])
    terms = np.bincount(members.clusters, np.diff(bounds) - 1, members.count)
    coherence = np.bincount(members.clusters, beyond_strongest, members.count) / (
        np.maximum(terms, 1) ** TP * (5 * np.maximum(members.sizes, 1)) ** (1 - TP)
    )
    coherent = (
        coherence + SB / np.sqrt(members.sizes + 30) + DOMINANCE * members.sizes / (len(corpus) + SMALL_WINDOW)
        > MIN_COHERENCE
    )
    return coherent | _is_unusual(corpus, members)


def is_likely(corpus: Corpus, members: Members, joining: Members, sizes) -> Mask:
    """Whether each joining text is likelier to come from its cluster than from chatter.

    The prior favours large clusters, so one shared word admits a text to a big story but cannot dilute a small one.
    """
    evidence, bounds = _evidence(corpus, members, joining)
    chatter = np.count_nonzero(np.bincount(members.texts, minlength=len(corpus)) == 0) + MIN_CHATTER_SHARE * len(corpus)
    prior = PRIOR * np.log(sizes[joining.clusters] / chatter)
    return np.asarray(np.add.reduceat(evidence, bounds[:-1]) + prior > MIN_LOG_ODDS)


def _is_unusual(corpus: Corpus, members: Members) -> Mask:
    """One word is enough where it is bursting, as "earthquake" is, and most of the cluster's texts hold it."""
    if corpus.unusual is None or not corpus.unusual.any():
        return np.zeros(members.count, bool)
    clusters, terms = np.divmod(_cluster_terms(corpus, members)[0], len(corpus.terms))
    return 2 * np.bincount(clusters, corpus.unusual[terms], members.count) > members.sizes


def _evidence(corpus: Corpus, members: Members, judged: Members) -> tuple[Floats, Ints]:
    """For each term of each judged text, ln(½ + ½·p_in/p_out); and the bounds of the texts."""
    keys, bounds = _cluster_terms(corpus, judged)
    if judged is members:
        known, position, inside = np.unique(keys, return_inverse=True, return_counts=True)
    else:
        known, inside = np.unique(_cluster_terms(corpus, members)[0], return_counts=True)
        position = known.searchsorted(keys).clip(max=len(known) - 1)
    mix = CMIX if judged is members else MIX
    clusters, terms = np.divmod(known, len(corpus.terms))
    sizes = members.sizes[clusters]
    p_in = (inside - 1) / sizes  # a text is no evidence for itself
    p_out = np.minimum(MAX_NORMAL_SHARE, (corpus.frequencies[terms] - inside + 1) / (len(corpus) - sizes + 1))
    return np.log(1 - mix + mix * (p_in / p_out)[position] * (known[position] == keys)), bounds


def _cluster_terms(corpus: Corpus, members: Members) -> tuple[Ints, Ints]:
    entries, bounds = gather(corpus.term_matrix.indptr, members.texts)
    return members.clusters[row_numbers(bounds)] * len(corpus.terms) + corpus.term_matrix.indices[entries], bounds
