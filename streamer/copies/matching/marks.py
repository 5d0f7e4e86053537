"""What a link says besides where its passage is: whether the copy disputes it, or fills in the same form."""

import numpy as np

from streamer.compiled import Ints, kernel
from streamer.copies.matching.disputes import dispute_marks, phrases_for
from streamer.copies.matching.templates import fills_in
from streamer.store.rows import FILLS_IN
from streamer.text.folding import Letters
from streamer.text.words import Words

_WORDS_AROUND = 25  # a remark farther from the passage is about something else


def marks_of(words: Words, passages: Ints) -> Ints:
    """For rows of a copy, a source, and the range of words in either. Those of one copy stand together."""
    marks = np.zeros(len(passages), np.int64)
    if len(passages):
        _mark(*words, phrases_for(words), np.ascontiguousarray(passages), marks)
    return marks


@kernel
def _mark(rows: Ints, letters: Letters, firsts: Ints, phrases: Ints, passages: Ints, marks: Ints) -> None:
    first_of_copy = 0
    for link in range(len(passages)):
        text, other, start, end = passages[link, 0], passages[link, 1], passages[link, 2], passages[link, 3]
        low, high = passages[link, 4], passages[link, 5]
        copy, source = rows[firsts[text] : firsts[text + 1]], rows[firsts[other] : firsts[other + 1]]
        first_of_copy = first_of_copy if passages[first_of_copy, 0] == text else link
        # What it took from elsewhere is not its own words.
        opening, closing = max(0, start - _WORDS_AROUND), end + _WORDS_AROUND
        for neighbour in range(first_of_copy, len(passages)):
            neighbours_start, neighbours_end = passages[neighbour, 2], passages[neighbour, 3]
            if passages[neighbour, 0] != text:
                break
            opening = max(opening, neighbours_end) if neighbours_end <= start else opening
            closing = min(closing, neighbours_start) if neighbours_start >= end else closing
        their_opening = max(0, low - _WORDS_AROUND)
        ours, theirs = copy[opening:closing], source[their_opening : high + _WORDS_AROUND]
        marks[link] = dispute_marks(
            ours, theirs, letters, phrases, start - opening, end - opening, low - their_opening, high - their_opening
        )
        marks[link] |= FILLS_IN if fills_in(copy, source) else 0
