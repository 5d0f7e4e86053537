"""Cascades counted and ranked by some of their posts."""

from functools import cached_property
from typing import Literal

import numpy as np

from streamer.arrays import NONE, Flags, ranges, run_starts
from streamer.compiled import Ints
from streamer.copies.cascades.reading import Spread
from streamer.study.members import Members

Order = Literal["size", "copies", "authors", "latest"]

COUNTS = "size", "copies", "repeats", "reposts", "authors", "variants", "disputes"
NEVER = 1 << 62
"""Stands for the time of what did not happen."""

_ABOVE_TEMPLATES = 1 << 61


class Figures:
    """For every cascade, of the members in `rows`. Each figure is worked out when it is first asked for."""

    def __init__(self, members: Members, rows: Ints) -> None:
        self._members, self._rows = members, rows
        self._cascade = members.cascade[rows]

    @classmethod
    def within(cls, members: Members, chosen: Flags, cascades: Ints | None = None) -> "Figures":
        """Of the chosen posts, in all cascades or in some."""
        if cascades is None:
            return cls(members, np.flatnonzero(chosen[members.post]))
        starts = members.starts[np.sort(cascades)]
        _, rows = ranges(starts, starts + members.sizes[np.sort(cascades)])
        return cls(members, rows[chosen[members.post[rows]]])

    @cached_property
    def size(self) -> Ints:
        return np.bincount(self._cascade, minlength=len(self._members.keys))

    @cached_property
    def copies(self) -> Ints:
        return self._count(self._members.is_copy)

    @cached_property
    def repeats(self) -> Ints:
        return self._count(self._members.is_repeat)

    @cached_property
    def reposts(self) -> Ints:
        return self._count(self._members.is_repost)

    @cached_property
    def disputes(self) -> Ints:
        return self._count(self._members.disputes)

    @cached_property
    def authors(self) -> Ints:
        return self._distinct(self._members.voice, self._rows[self._members.author[self._rows] != NONE])

    @cached_property
    def variants(self) -> Ints:
        return self._distinct(self._members.variant, self._rows)

    @cached_property
    def last_at(self) -> Ints:
        return self._extreme(np.maximum, self._rows)

    @cached_property
    def first_dispute_at(self) -> Ints:
        return self._extreme(np.minimum, self._rows[self._members.disputes[self._rows]])

    def spread_by(self, way: Spread) -> Flags:
        if way == "edited":
            members = self._members
            return self._count(members.variant != members.variant[members.starts].repeat(members.sizes)) > 0
        figure = {"copied": "copies", "reposted": "reposts", "repeated": "repeats", "disputed": "disputes"}[way]
        flags: Flags = getattr(self, figure) > 0
        return flags

    def scores(self, order: Order) -> Ints:
        """The higher comes first. Equals go by size, and templates after all the rest."""
        score: Ints = (
            np.where(self.size, self.last_at, 0) if order == "latest" else getattr(self, order) << 31 | self.size
        )
        return score + _ABOVE_TEMPLATES * ~self._members.is_template

    def _count(self, flags: Flags) -> Ints:
        return np.bincount(self._cascade[flags[self._rows]], minlength=len(self._members.keys))

    def _distinct(self, numbers: Ints, rows: Ints) -> Ints:
        numbers = numbers[rows]
        cascade_of = np.zeros(numbers.max(initial=0) + 1, np.int32)
        cascade_of[numbers] = self._members.cascade[rows] + 1
        return np.bincount(cascade_of[cascade_of > 0], minlength=len(self._members.keys) + 1)[1:]

    def _extreme(self, choose: np.ufunc, rows: Ints) -> Ints:
        cascades, times = self._members.cascade[rows], np.full(len(self._members.keys), NEVER)
        starts = run_starts(cascades)
        times[cascades[starts]] = choose.reduceat(self._members.time[rows], starts)
        return times
