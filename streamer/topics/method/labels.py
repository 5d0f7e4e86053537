"""Names a topic in words that people wrote."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from streamer.topics.arrays import Floats, Ints, first_equal, is_among, largest, row_numbers
from streamer.topics.method.clusterer import Cluster
from streamer.topics.method.phrases import Phrases
from streamer.topics.method.terms import TermLists
from streamer.topics.method.words import is_fragment

MAX_LABELS = 10
_SAME_POSTS = 0.7
"""Two words are taken to come from the same posts when the rarer is in this share of the other's number."""


class Label(NamedTuple):
    text: str
    frequency: int
    source: int
    """The first of the texts that has it so."""


def name(
    cluster: Cluster, written: TermLists, spellings: list[str], frequencies_of: Callable[[Ints], Floats]
) -> list[Label]:
    """A cluster's terms as some of its texts spell them. `frequencies_of` counts terms in the whole window."""
    return readable(_labels(cluster, written, spellings, frequencies_of))


def uses_of(cluster: Cluster, written: TermLists) -> tuple[Ints, Ints]:
    """The entries that are terms of a cluster, and the rank of each in it."""
    by_term = np.argsort(cluster.terms)
    found = np.flatnonzero(is_among(written.terms, cluster.terms[by_term]))
    return found, by_term[cluster.terms[by_term].searchsorted(written.terms[found])]


def readable(candidates: Iterable[Label]) -> list[Label]:
    """From the strongest first: without the pieces that only ever come in a whole, such as a hashtag."""
    labels: dict[str, Label] = {}
    for label in candidates:
        folded = label.text.casefold()
        related = [other for known, other in labels.items() if known in folded or folded in known]
        if any(_repeats(label, other) for other in related):
            continue
        if pieces := [other for other in related if _is_piece(other, label)]:
            whole = [label if other in pieces else other for other in labels.values()]
            labels = {other.text.casefold(): other for other in whole}
        else:
            labels.setdefault(folded, label)
    return list(labels.values())[:MAX_LABELS]


def _labels(
    cluster: Cluster, written: TermLists, spellings: list[str], frequencies_of: Callable[[Ints], Floats]
) -> Iterator[Label]:
    """Each term in its commonest spelling, the strongest first."""
    found, ranks = uses_of(cluster, written)
    words, texts, phrases = written.words[found], row_numbers(written.bounds)[found], None
    first = first_equal(words)
    best = largest(ranks, np.bincount(first)[first], 1)
    for word, frequency, text in np.array([words[best], cluster.frequencies[ranks[best]], texts[best]]).T.tolist():
        if not is_fragment(spellings[word]):
            yield Label(spellings[word], frequency, text)
            continue
        phrases = phrases or Phrases(written, spellings, frequencies_of(written.terms))
        if phrase := phrases.around(word):
            yield Label(phrase[0], frequency, phrase[1])


def _repeats(label: Label, stronger: Label) -> bool:
    is_longer_phrase = is_fragment(stronger.text) and stronger.text in label.text and not _is_piece(stronger, label)
    return is_longer_phrase or _is_piece(label, stronger)


def _is_piece(piece: Label, whole: Label) -> bool:
    return (
        piece.text.casefold() in whole.text.casefold()
        and min(piece.frequency, whole.frequency) >= _SAME_POSTS * max(piece.frequency, whole.frequency)
        and (is_fragment(piece.text) or not whole.text.islower() or len(piece.text) > 3)
    )
