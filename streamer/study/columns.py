"""Small steps on whole columns."""

from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from streamer.arrays import NONE, Flags, are_among, run_starts
from streamer.compiled import Floats, Ints
from streamer.topics.arrays import is_among

_ODD = 0x2545F4914F6CDD1D
_SAMPLE_STEP = 61


class Labels:
    """A column of texts as codes, which follow the texts' order, so that no result depends on the rows'."""

    def __init__(self, texts: pa.ChunkedArray) -> None:
        encoded = texts.dictionary_encode().combine_chunks()
        order = pc.sort_indices(encoded.dictionary).to_numpy()
        places = np.full(len(order) + 1, NONE)
        places[order] = np.arange(len(order))
        self.names: pa.Array = encoded.dictionary.take(order)
        self.codes: Ints = places[encoded.indices.fill_null(NONE).to_numpy()]

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def counts(self) -> Ints:
        return tally(self.codes, len(self))

    @cached_property
    def folded(self) -> pa.Array:
        """The names as accounts are compared."""
        return folded_names(self.names)

    def code(self, name: str) -> int:
        return int(pc.index(self.names, name).as_py())

    def named(self, codes: Ints) -> pa.Array:
        return taken(self.names, codes)


def folded_names(names: pa.Array) -> pa.Array:
    return pc.utf8_ltrim(pc.utf8_lower(names), "@")


def paired(first: Ints, second: Ints) -> Ints:
    """One number for each pair. Two pairs share it by a chance of one in 2**64 where one side is a digest."""
    return first * _ODD + second


def are_missing(numbers: Ints, others: Ints) -> Flags:
    """Where few are, this is several times as fast as `are_among`: a search in order stays in the processor's cache."""
    ordered = np.sort(numbers)
    return are_among(numbers, ordered[~is_among(ordered, np.sort(others))])


def taken(column: pa.Array, positions: Ints) -> pa.Array:
    return column.take(pa.array(positions, mask=positions == NONE))


def tally(codes: Ints, length: int) -> Ints:
    """How often each code occurs, leaving out NONE."""
    return np.bincount(codes + 1, minlength=length + 1)[1:]


def medians(codes: Ints, values: Floats, length: int, order: Ints | None = None) -> Floats:
    """Of each code's values; NaN where it has none. `order` is `ascending(values)`, if that is at hand."""
    order = ascending(values) if order is None else order
    known = np.flatnonzero((codes := codes[order]) != NONE)
    # Sorting code and place as one number is far quicker than a stable sort by code.
    grouped = np.sort(codes[known] << 32 | known)
    starts = run_starts(grouped >> 32)
    ends = np.append(starts[1:], len(grouped))[: len(starts)]
    lower, upper = (values[order[grouped[at // 2] & 0xFFFFFFFF]] for at in (starts + ends - 1, starts + ends))
    middles = np.full(length, np.nan)
    middles[grouped[starts] >> 32] = (lower + upper) / 2
    return middles


def ascending(values: Floats) -> Ints:
    """The positions of those that are not NaN."""
    known = np.flatnonzero(~np.isnan(values))
    return known[np.argsort(values[known])]


def best(
    scores: Ints, keys: Ints, limit: int, chosen: Flags | None = None, after: tuple[int, int] | None = None
) -> Ints:
    """The positions of the highest scores, and among equals of the smallest keys, from just after a score and key."""
    wanted = np.ones(len(scores), bool) if chosen is None else chosen
    if after:
        wanted = wanted & ((scores < after[0]) | ((scores == after[0]) & (keys > after[1])))
    # The best of all are no worse than the best of a sample, which rules out nearly all the rest.
    if len(sample := scores[::_SAMPLE_STEP][wanted[::_SAMPLE_STEP]]) >= limit > 0:
        wanted = wanted & (scores >= np.sort(sample)[-limit])
    places = np.flatnonzero(wanted)
    return places[np.lexsort((keys[places], -scores[places]))[:limit]]
