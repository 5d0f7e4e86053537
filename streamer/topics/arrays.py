"""Operations on ragged rows: flat arrays in which each row is a consecutive run."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from streamer.arrays import Flags, run_starts

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]


def bounds_of(lengths: Ints) -> Ints:
    """Where each row starts, and then where the last one ends."""
    bounds = np.zeros(len(lengths) + 1, np.intp)
    np.cumsum(lengths, out=bounds[1:])
    return bounds


def row_numbers(bounds: Ints) -> Ints:
    return np.arange(len(bounds) - 1).repeat(bounds[1:] - bounds[:-1])


def gather(bounds: Ints, rows: Ints) -> tuple[Ints, Ints]:
    """The positions of the entries of some rows, and the bounds of those rows among them."""
    starts = bounds[rows]
    lengths = bounds[rows + 1] - starts
    gathered = bounds_of(lengths)
    return np.arange(gathered[-1]) + (starts - gathered[:-1]).repeat(lengths), gathered


def descending(rows: Ints, values: Floats | Ints) -> Ints:
    """The order by row, then by falling value, then by position. No value may be negative."""
    # Non-negative floats sort as their bits do, so one integer holds both keys: four times faster than lexsort.
    return np.argsort((rows.astype(np.int64) << 32) - values.astype(np.float32).view(np.int32), kind="stable")


def largest(rows: Ints, values: Floats | Ints, count: int) -> Ints:
    """The positions of the `count` largest values of each row, by row and largest first."""
    order = descending(rows, values)
    ordered = rows[order]
    keep = np.ones(len(order), bool)
    keep[count:] = ordered[count:] != ordered[:-count]
    return order[keep]


def repeated(values: Ints, times: int) -> tuple[Ints, Ints]:
    """The values that occur more than some number of times, in ascending order, and how often each does."""
    ordered = np.sort(values)
    bounds = np.append(run_starts(ordered), len(ordered))
    counts = bounds[1:] - bounds[:-1]
    kept = np.flatnonzero(counts > times)
    return ordered[bounds[kept]], counts[kept]


def is_among(values: Ints, ordered: Ints) -> Flags:
    """Which values are in an array that is in ascending order."""
    if not len(ordered):
        return np.zeros(len(values), bool)
    return np.asarray(ordered.take(ordered.searchsorted(values), mode="clip") == values)


def look_up(values: Ints, ordered: Ints, table: Floats | Ints) -> Floats:
    """For each value, the table's entry at its place in an array that is in ascending order; or else 0."""
    if not len(ordered):
        return np.zeros(len(values))
    places = ordered.searchsorted(values)
    return np.asarray(table.take(places, mode="clip") * (ordered.take(places, mode="clip") == values))


def first_equal(values: Ints) -> Ints:
    """For each value, the position at which it first occurs."""
    order = np.argsort(values)
    starts = run_starts(values[order])
    first = np.empty_like(order)
    first[order] = np.minimum.reduceat(order, starts).repeat(np.diff(starts, append=len(order)))
    return first


def roots(parents: Ints) -> Ints:
    """Where each chain of parents ends. A root is its own parent."""
    while (parents != parents[parents]).any():
        parents = parents[parents]
    return parents


def to_matrix(rows: Ints, columns: Ints, values: Floats, shape: tuple[int, int]) -> csr_array:
    """A sparse matrix from entries that are already in row order."""
    bounds = rows.searchsorted(np.arange(shape[0] + 1))
    return csr_array((values.astype(np.float32), columns.astype(np.int32), bounds.astype(np.int32)), shape=shape)
