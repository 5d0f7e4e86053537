"""Sorting and grouping of whole numbers, where NumPy's own functions are slow or missing."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from streamer.compiled import Ints

Whole = TypeVar("Whole", bound=np.integer[Any])

Flags = NDArray[np.bool]

NONE = -1
"""In place of a position or a code."""

_SPARE_BITS = 63 - 40


def stable_order(keys: Ints) -> Ints:
    """A stable argsort of 40-bit keys. With their positions in the spare bits, they can take the vectorised sort."""
    if len(keys) >> _SPARE_BITS:
        return np.argsort(keys, kind="stable")
    return np.sort(keys << _SPARE_BITS | np.arange(len(keys))) & ((1 << _SPARE_BITS) - 1)


def run_starts(ordered: NDArray[Whole]) -> Ints:
    """Where each run of equal numbers begins."""
    begins = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=begins[1:])
    return begins.nonzero()[0]


def first_places(numbers: Ints) -> Ints:
    """Where each distinct number first stands, in order of place."""
    order = np.argsort(numbers)
    return np.sort(np.minimum.reduceat(order, run_starts(numbers[order])))


def distinct(numbers: NDArray[Whole]) -> NDArray[Whole]:
    """In order. `np.unique` hashes them, which takes four times as long."""
    ordered = np.sort(numbers)
    return ordered[run_starts(ordered)]


class Lookup:
    """The positions of whole numbers. Of equal ones, it finds the first."""

    def __init__(self, numbers: Ints, *, distinct: bool = False) -> None:
        self._order = np.argsort(numbers, kind=None if distinct else "stable")
        self._sorted = numbers[self._order]

    def find(self, wanted: Ints) -> Ints:
        found = np.full(len(wanted), NONE)
        if len(self._sorted):
            asked = np.argsort(wanted)  # a search in order stays in the processor's cache
            places = np.minimum(self._sorted.searchsorted(wanted[asked]), len(self._sorted) - 1)
            found[asked] = np.where(self._sorted[places] == wanted[asked], self._order[places], NONE)
        return found


def ranges(starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
    """Every number in these ranges, after the position of its range."""
    lengths = np.maximum(ends - starts, 0)
    which = np.repeat(np.arange(len(starts)), lengths)
    return which, np.arange(len(which)) + (starts - np.cumsum(lengths) + lengths)[which]


def are_among(hashes: Ints, known: Ints) -> NDArray[np.bool]:
    """`np.isin` sorts both, which takes several times as long."""
    marks = np.zeros(1 << min(26, len(known).bit_length() + 4), bool)  # by the lowest bits, which lets a few through
    marks[known & (len(marks) - 1)] = True
    among: NDArray[np.bool] = marks[hashes & (len(marks) - 1)]
    likely, ordered = hashes[among], np.sort(known)
    among[among] = ordered[np.searchsorted(ordered, likely) % max(1, len(ordered))] == likely
    return among
