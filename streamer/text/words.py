"""Many texts as one array of folded words."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from streamer.compiled import Ints, expect_work
from streamer.text.alphabet import AMPERSAND, LOOSE_MARK, MET, MOST_LETTERS, TABLE, TELLTALE, Codes, learn
from streamer.text.folding import ACCENTS, COLUMNS, END, FIRST_LETTER, LENGTH, SHAPE, START, Letters
from streamer.text.masks import backward_runs, decoded, unmasked
from streamer.text.scan import scan, survey

_LOOSE_MARK = re.compile("[\u0300-\u036f]")


class Words(NamedTuple):
    rows: Ints
    """A row for each word, with the columns named in `folding`."""
    letters: Letters
    firsts: Ints
    """The words of text t are rows[firsts[t]:firsts[t + 1]]."""

    def of(self, text: int) -> Ints:
        return self.rows[self.firsts[text] : self.firsts[text + 1]]

    def offsets(self, texts: Ints, starts: Ints, ends: Ints) -> tuple[list[int], list[int]]:
        """Ranges of words as ranges of code points. An end of 0 is the text's end; with no words, both are 0."""
        first = self.firsts[texts] + starts
        after = np.where(ends, self.firsts[texts] + ends, self.firsts[texts + 1])
        offsets, some = np.zeros((2, len(texts)), np.int64), after > first
        offsets[0, some], offsets[1, some] = self.rows[first[some], START], self.rows[after[some] - 1, END]
        return offsets[0].tolist(), offsets[1].tolist()

    def only(self, texts: Ints) -> "Words":
        lengths = self.firsts[texts + 1] - self.firsts[texts]
        firsts = np.concatenate([[0], np.cumsum(lengths)])
        rows = self.rows.take(np.arange(firsts[-1]) + np.repeat(self.firsts[texts] - firsts[:-1], lengths), axis=0)
        return Words(rows, self.letters, firsts)

    def followed_by(self, more: "Words") -> "Words":
        rows = np.concatenate([self.rows, more.rows])
        rows[len(self.rows) :, FIRST_LETTER] += len(self.letters)
        firsts = np.concatenate([self.firsts, more.firsts[1:] + len(self.rows)])
        return Words(rows, np.concatenate([self.letters, more.letters]), firsts)

    def without(self, phrases: Sequence[Ints]) -> "Words":
        """Drops every run of words whose shapes are one of these phrases."""
        shapes = self.rows[:, SHAPE].copy()
        kept = np.ones(len(shapes), bool)
        for phrase in phrases:
            starts = np.flatnonzero(shapes == phrase[0])
            starts = starts[starts + len(phrase) <= self.firsts[np.searchsorted(self.firsts, starts, "right")]]
            runs = starts[:, None] + np.arange(len(phrase))
            kept[runs[(shapes[runs] == phrase).all(axis=1)]] = False
        kept_before = np.concatenate([[0], np.cumsum(kept)])
        return Words(self.rows[kept], self.letters, kept_before[self.firsts])


def split_words(texts: Sequence[str]) -> Words:
    codes, bounds = _code_points("".join(texts)), np.zeros(len(texts) + 1, np.int64)
    expect_work(len(codes))
    np.cumsum(np.fromiter(map(len, texts), np.int64, len(texts)), out=bounds[1:])
    flags = _surveyed(codes, bounds)
    masked, escaped = (np.flatnonzero(flags & flag).tolist() for flag in (TELLTALE, AMPERSAND))
    shown = {text: decoded(texts[text]) for text in escaped} | {text: unmasked(texts[text]) for text in masked}
    if shown:
        _rewrite(codes, bounds, flags, shown)
    # Room for the worst case costs nothing: pages that are never written are never allocated.
    rows = np.empty((len(codes), COLUMNS), np.int64)
    letters = np.empty(len(codes) * MOST_LETTERS, np.int32)
    firsts = np.zeros(len(texts) + 1, np.int64)
    scan(codes, bounds, flags, TABLE, rows, letters, firsts)
    rows = rows[: firsts[-1]]
    words = Words(rows, letters[: rows[-1, FIRST_LETTER] + rows[-1, LENGTH] if len(rows) else 0], firsts)
    for text in masked:
        for start, end in backward_runs(shown[text]):
            _span_whole_run(words.of(text), start, end)
    for text in np.flatnonzero(flags & LOOSE_MARK).tolist():
        # Some of its accents are in no alphabet, so all of them are disguise, and tell no words apart.
        if _LOOSE_MARK.search(unicodedata.normalize("NFC", texts[text])):
            words.of(text)[:, ACCENTS] = 0
    return words


def _code_points(text: str) -> Codes:
    return np.array([text]).view(np.uint32)[: len(text)]


def _surveyed(codes: Codes, bounds: Ints) -> Ints:
    """The flags of each text, once the table has all their characters."""
    flags = np.empty(len(bounds) - 1, np.int64)
    while survey(codes, bounds, TABLE, flags, MET):
        learn()
    return flags


def _rewrite(codes: Codes, bounds: Ints, flags: Ints, texts: dict[int, str]) -> None:
    numbers, new = np.array(list(texts)), _code_points("".join(texts.values()))
    lengths = bounds[numbers + 1] - bounds[numbers]
    new_bounds = np.concatenate([[0], np.cumsum(lengths)])
    codes[np.arange(len(new)) + np.repeat(bounds[numbers] - new_bounds[:-1], lengths)] = new
    flags[numbers] = _surveyed(new, new_bounds)


def _span_whole_run(words: Ints, start: int, end: int) -> None:
    """Each word that is stored backwards takes the offsets of its whole run, so that offsets stay in order."""
    inside = words[np.searchsorted(words[:, END], start, "right") : np.searchsorted(words[:, START], end)]
    inside[:, START], inside[:, END] = np.minimum(inside[:, START], start), np.maximum(inside[:, END], end)
