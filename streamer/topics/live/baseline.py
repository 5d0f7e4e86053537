"""What is normal: long-run term frequencies, and the burst score that compares a window with them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from streamer.times import DAY, HOUR
from streamer.topics.arrays import Floats, Ints

MAX_TERMS = 12_000
HALF_LIFE = 7 * DAY
SHOWN_HALF_LIFE = DAY
PERIOD = 12 * HOUR
"""A window's peaks become normal once a whole period has passed, so that a growing story is not judged by itself."""

_SLACK_TEXTS = 2
_SLACK_SHARE = 1 / 4000
_PRIOR_TEXTS = 200
_NEGLIGIBLE_SHARE = 1e-5

_COUNT, _PEAK, _LAST_PERIOD, _THIS_PERIOD, _SHOWN = range(5)


def burst_score(observed: Floats | Ints, shares: Floats, texts: Ints | int) -> Floats:
    """Texts that hold a term, over the number expected. The slack keeps a few texts from being a burst by chance."""
    return np.asarray(observed / (shares * texts + np.maximum(_SLACK_TEXTS, texts * _SLACK_SHARE)))


@dataclass(frozen=True, slots=True)
class Baseline:
    """A row of figures for each term. It holds hashes only, and at most `MAX_TERMS` of them."""

    time: int
    texts: float
    terms: NDArray[np.uint32]
    figures: NDArray[np.float32]

    @classmethod
    def decode(cls, time: int, texts: float, terms: bytes, figures: bytes) -> Self:
        return cls(time, texts, np.frombuffer(terms, "<u4"), np.frombuffer(figures, "<f4").reshape(-1, 5))

    def encode(self) -> tuple[int, float, bytes, bytes]:
        return self.time, self.texts, self.terms.astype("<u4").tobytes(), self.figures.astype("<f4").tobytes()

    def normal(self, terms: Ints) -> Floats:
        """Each term's long-run share of texts or, if higher, its peak on earlier days: a daily habit is no news."""
        return self._normal(self._rows(terms))

    def familiar(self, terms: Ints) -> Floats:
        """The normal share or, if higher, the share at which a recent topic has already shown the term."""
        rows = self._rows(terms)
        return np.maximum(self._normal(rows), rows[:, _SHOWN])

    def lately(self, terms: Ints) -> Floats:
        """The highest share in this period's windows, which runs have already looked into."""
        return self._rows(terms)[:, _THIS_PERIOD]

    def at_most(self, terms: Ints) -> Floats:
        """A cautious normal share, which is high for every term while little has been seen."""
        rows = self._rows(terms)
        return np.asarray(np.maximum((rows[:, _COUNT] + 2) / (self.texts + 1), rows[:, _PEAK]))

    def aged(self, now: int) -> Self:
        elapsed = max(0, now - self.time)
        decay = 0.5 ** (elapsed / HALF_LIFE)
        figures = self.figures * np.array([decay] * 4 + [0.5 ** (elapsed / SHOWN_HALF_LIFE)], np.float32)
        for _ in range(min(2, now // PERIOD - self.time // PERIOD)):
            figures[:, _PEAK] = np.maximum(figures[:, _PEAK], figures[:, _LAST_PERIOD])
            figures[:, _LAST_PERIOD], figures[:, _THIS_PERIOD] = figures[:, _THIS_PERIOD], 0
        return type(self)(now, self.texts * decay, self.terms, figures)

    def taught(self, terms: Ints, counts: Ints, texts: int, shares: Floats, shown: Floats) -> Self:
        """With the terms' `counts` in some more texts, their `shares` of a window, and the shares `shown` in topics."""
        fresh = np.zeros((len(terms), 5), np.float32)
        fresh[:, _COUNT], fresh[:, _THIS_PERIOD], fresh[:, _SHOWN] = counts, shares, shown
        known = self._rows(terms)
        fresh[:, _COUNT] += known[:, _COUNT]
        every = np.concatenate([terms.astype(np.uint32), self.terms])
        order = np.argsort(every, kind="stable")
        order = order[np.diff(every[order].astype(np.int64), prepend=-1) > 0]
        figures = np.concatenate([np.maximum(fresh, known), self.figures]).take(order, axis=0)
        total = self.texts + texts
        worth = np.maximum.reduce([figures[:, _COUNT] / (total + _PRIOR_TEXTS), *figures.T[_PEAK:]])
        kept = np.flatnonzero(worth > _NEGLIGIBLE_SHARE)
        if len(kept) > MAX_TERMS:
            kept = kept[worth[kept] > np.partition(worth[kept], -MAX_TERMS)[-MAX_TERMS]]
        return type(self)(self.time, total, every[order[kept]], figures.take(kept, axis=0))

    def _normal(self, rows: NDArray[np.float32]) -> Floats:
        return np.asarray(np.maximum(rows[:, _COUNT] / (self.texts + _PRIOR_TEXTS), rows[:, _PEAK]))

    def _rows(self, terms: Ints) -> NDArray[np.float32]:
        if not len(self.terms):
            return np.zeros((len(terms), 5), np.float32)
        position = self.terms.searchsorted(terms.astype(np.uint32)).clip(max=len(self.terms) - 1)
        return np.asarray(self.figures.take(position, axis=0) * (self.terms[position] == terms)[:, None])
