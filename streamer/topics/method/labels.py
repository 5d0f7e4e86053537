"""Names a topic in words that people wrote."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from streamer.topics.arrays import Ints, row_numbers
from streamer.topics.method.terms import TermLists
from streamer.topics.method.words import is_fragment

MAX_LABELS = 10
_SAME_POSTS = 0.7
"""Two words are taken to come from the same posts when the rarer is in this share of the other's number."""


class Label(NamedTuple):
    text: str
    words: tuple[int, ...]
    """The spelling that it is, or the fragments that it is joined from."""
    frequency: int


def readable(candidates: Iterable[Label]) -> list[Label]:
    """From the strongest first: without the pieces that only ever come in a whole, such as a hashtag."""
    labels: dict[str, Label] = {}
    for label in candidates:
        name = label.text.casefold()
        related = [other for known, other in labels.items() if known in name or name in known]
        if any(_repeats(label, other) for other in related):
            continue
        if pieces := [other for other in related if _is_piece(other, label)]:
            whole = [label if other in pieces else other for other in labels.values()]
            labels = {other.text.casefold(): other for other in whole}
        else:
            labels.setdefault(name, label)
    return list(labels.values())[:MAX_LABELS]


def held_labels(labels: list[Label], texts: TermLists) -> Ints:
    """For each text, a bit for every label that it holds as it is spelt."""
    rows, held = row_numbers(texts.bounds), np.zeros(len(texts), np.intp)
    for bit, label in enumerate(labels):
        has = np.zeros((len(label.words), len(texts)), bool)
        for row, word in zip(has, label.words, strict=True):
            row[rows[texts.words == word]] = True
        held |= has.all(axis=0) << bit
    return held


def _repeats(label: Label, stronger: Label) -> bool:
    is_longer_phrase = is_fragment(stronger.text) and stronger.text in label.text and not _is_piece(stronger, label)
    return is_longer_phrase or _is_piece(label, stronger)


def _is_piece(piece: Label, whole: Label) -> bool:
    return (
        piece.text.casefold() in whole.text.casefold()
        and min(piece.frequency, whole.frequency) >= _SAME_POSTS * max(piece.frequency, whole.frequency)
        and (is_fragment(piece.text) or not whole.text.islower() or len(piece.text) > 3)
    )
