"""Entries of the window index, as arrays and as the 16 bytes that Redis holds."""

from itertools import chain
from typing import NamedTuple

import numpy as np

from streamer.arrays import Flags
from streamer.compiled import Ints, kernel

ENTRY_BYTES = 16
LAST_SECOND = _HASH = 0xFFFFFFFF

Buckets = list[tuple[int, list[bytes]]]
"""A shard, and some of its buckets."""


class Entries(NamedTuple):
    keys: Ints
    """A shard number and a 32-bit hash. A packed entry holds the hash, and its place says the shard."""
    wordings: Ints
    seconds: Ints
    """Of each wording's first post. In a removal, an entry of a later time is spared: it is a newcomer's."""

    def at(self, places: Ints | Flags) -> "Entries":
        return Entries(self.keys[places], self.wordings[places], self.seconds[places])

    def packed(self) -> Ints:
        """A row for each: the wording, and then the hash and the second as the halves of one number."""
        return np.stack([self.wordings, self.keys & _HASH | self.seconds << 32], axis=1, dtype="<i8")


def entries_near(keys: Ints, buckets: Buckets) -> Entries:
    """Those under these keys, in their order, and about one in forty of the others."""
    parts = [list(filter(None, some)) for _, some in buckets]
    packed = np.frombuffer(b"".join(chain.from_iterable(parts)), "<i8").reshape(-1, 2)
    sizes = [(shard, sum(map(len, part)) // ENTRY_BYTES) for (shard, _), part in zip(buckets, parts, strict=True)]
    shards = np.array(sizes, np.int64).reshape(-1, 2)
    marks, found = np.zeros(1 << (len(keys) // 2).bit_length(), np.int64), np.empty((3, len(packed)), np.int64)
    return Entries(*found[:, : _sift(keys, packed, shards, marks, found)])


@kernel
def _sift(keys: Ints, packed: Ints, shards: Ints, marks: Ints, found: Ints) -> int:
    """`marks` is a set of bits, small enough to stay in the processor's cache."""
    mask, start, count = len(marks) - 1, 0, 0
    for key in keys:
        marks[key >> 6 & mask] |= 1 << (key & 63)
    for part in range(len(shards)):
        for at in range(start, start + shards[part, 1]):
            key = shards[part, 0] << 32 | packed[at, 1] & _HASH
            if marks[key >> 6 & mask] >> (key & 63) & 1:
                found[0, count], found[1, count], found[2, count] = key, packed[at, 0], packed[at, 1] >> 32 & _HASH
                count += 1
        start += shards[part, 1]
    return count
