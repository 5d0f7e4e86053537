"""What is normal: how often each term was used before the window, and how densely at its peak."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from msgspec import msgpack

from streamer.times import DAY
from streamer.topics.arrays import Floats, Ints, is_among

MAX_TERMS = 30_000
HALF_LIFE = 7 * DAY
UNSEEN_USES = 0.5
PRIOR_TEXTS = 200
"""Added to a number of texts, since a share of a few shows little."""
MIN_TEXTS_REMEMBERED = 10_000
"""Counts fade only beyond this many texts, so that a slow stream or a pause leaves something to go by."""


@dataclass(slots=True)
class Baseline:
    """It holds hashes only, in ascending order."""

    time: int = 0
    texts: float = 0
    terms: Ints = field(default_factory=lambda: np.zeros(0, np.uint32))
    counts: Floats = field(default_factory=lambda: np.zeros(0, np.float32))
    """The texts that held each term."""
    peaks: Floats = field(default_factory=lambda: np.zeros(0, np.float32))
    """The highest share of consecutive texts that held it. This is why a daily habit is news only once."""
    forgotten: float = 0
    """The highest count among the terms that there was no room for."""

    @classmethod
    def decode(cls, stored: bytes) -> Self:
        time, texts, forgotten, terms, *figures = msgpack.decode(stored)
        counts, peaks = (np.frombuffer(column, "<f4") for column in figures)
        return cls(time, texts, np.frombuffer(terms, "<u4"), counts, peaks, forgotten)

    def encode(self) -> bytes:
        columns = self.terms.astype("<u4"), self.counts.astype("<f4"), self.peaks.astype("<f4")
        return msgpack.encode([self.time, self.texts, self.forgotten, *(column.tobytes() for column in columns)])

    def of(self, terms: Ints) -> tuple[Floats, Floats]:
        """The counts and the peaks of some terms."""
        if not len(self.terms):
            return np.zeros(len(terms)), np.zeros(len(terms))
        places = self.terms[:-1].searchsorted(terms.astype(np.uint32))
        known = self.terms[places] == terms
        return np.where(known, self.counts[places], self.forgotten / 2), self.peaks[places] * known

    def learn(self, now: int, texts: int, terms: Ints, counts: Ints, peaks: Floats) -> None:
        """From some more texts. Their terms are in ascending order."""
        self._fade(now)
        terms = terms.astype(np.uint32)
        places, known = self.terms.searchsorted(terms), is_among(terms, self.terms)
        old, new = places[known], places[~known]
        self.counts[old] += counts[known]
        self.peaks[old] = np.maximum(self.peaks[old], peaks[known])
        self.terms = np.insert(self.terms, new, terms[~known])
        self.counts = np.insert(self.counts, new, counts[~known] + self.forgotten / 2)
        self.peaks = np.insert(self.peaks, new, peaks[~known])
        self.texts += texts
        if len(self.terms) > MAX_TERMS:
            self._forget_rare_terms()

    def _fade(self, now: int) -> None:
        decay = 0.5 ** (max(0, now - self.time) / HALF_LIFE)
        kept = max(decay, MIN_TEXTS_REMEMBERED / max(self.texts, MIN_TEXTS_REMEMBERED))
        self.time, self.texts, self.forgotten = now, self.texts * kept, self.forgotten * kept
        self.counts, self.peaks = self.counts * np.float32(kept), self.peaks * np.float32(decay)

    def _forget_rare_terms(self) -> None:
        worth = np.maximum(self.counts, self.peaks * self.texts)
        least = np.quantile(worth, 0.25)
        self.forgotten, kept = max(self.forgotten, float(least)), worth > least
        self.terms, self.counts, self.peaks = self.terms[kept], self.counts[kept], self.peaks[kept]
