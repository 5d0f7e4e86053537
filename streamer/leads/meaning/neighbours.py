"""The wordings nearest to a vector. A process holds one bit for each number, and reads the likeliest in full."""

import threading
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from streamer.compiled import Ints, expect_work, kernel, step
from streamer.leads.meaning.vectors import Vectors, VectorStore, unpacked
from streamer.store.keys import as_keys, as_numbers
from streamer.store.store import Store

_WORD_BITS = 64
_SLACK = 0.065  # of the bits: three standard deviations of the share that differs, at 384 bits
_STALE_ALLOWED = 10_000


class Neighbour(NamedTuple):
    wording: bytes
    similarity: float


class Neighbours:
    """Safe to share between threads."""

    def __init__(self, store: Store, vectors: VectorStore, dimensions: int) -> None:
        self._store = store
        self._vectors = vectors
        self._bits = -(-dimensions // _WORD_BITS) * _WORD_BITS
        # The share of signs in which two rotated vectors differ estimates their angle.
        rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(self._bits, dimensions)))[0]
        self._rotation = rotation.T.astype(np.float32)
        self._lock = threading.Lock()
        self._birth, self._seen, self._size = "", 0, 0
        self._wordings: Ints = np.empty(0, np.int64)
        self._signs: Ints = np.empty((0, self._bits // _WORD_BITS), np.int64)

    def nearest(self, queries: Vectors, count: int, least: float, besides: int = 0) -> list[list[Neighbour]]:
        """For each, about the `count` nearest, the nearest first; none unless over `besides` may reach `least`."""
        wordings, signs = self._up_to_date()
        expect_work(len(queries) * len(wordings))
        places = np.full((len(queries), count), -1, np.int64)
        farthest = int(self._bits * (np.arccos(least) / np.pi + _SLACK))
        space = np.empty(len(wordings), np.int64), np.empty(self._bits + 1, np.int64)
        _select(signs, self._signs_of(queries), farthest, besides, *space, places)
        offered = [as_keys(wordings[row[row >= 0]]) for row in places]
        if not (rows := self._vectors.read(wording for some in offered for wording in some)):
            return [[] for _ in offered]
        vectors, place_of = unpacked(list(rows.values())), {wording: at for at, wording in enumerate(rows)}
        nearest = []
        for query, some in zip(queries, offered, strict=True):
            here = [wording for wording in dict.fromkeys(some) if wording in rows]
            similarities = (vectors[[place_of[wording] for wording in here]] @ query).tolist()
            nearest.append(sorted(map(Neighbour, here, similarities), key=lambda one: (-one.similarity, one.wording)))
        return nearest

    def _up_to_date(self) -> tuple[Ints, Ints]:
        with self._lock:
            birth, changes = self._store.state().birth, self._vectors.log.since(self._seen)
            if birth == self._birth and changes and self._size <= 2 * self._vectors.count() + _STALE_ALLOWED:
                self._extend([self._vectors.read(changes[1])])
                self._seen = changes[0]
            else:
                # Other threads may still be searching the arrays, so these are not filled again.
                self._birth, self._size, self._wordings, self._signs = "", 0, self._wordings[:0], self._signs[:0]
                seen = self._vectors.log.last()
                self._extend(self._vectors.scan())
                self._birth, self._seen = birth, seen
            return self._wordings[: self._size], self._signs[: self._size]

    def _extend(self, parts: Iterable[dict[bytes, bytes]]) -> None:
        for rows in filter(None, parts):
            if (size := self._size + len(rows)) > len(self._wordings):
                self._wordings = np.resize(self._wordings, size + size // 2)
                self._signs = np.resize(self._signs, (len(self._wordings), self._signs.shape[1]))
            self._wordings[self._size : size] = as_numbers(rows)
            self._signs[self._size : size] = self._signs_of(unpacked(list(rows.values())))
            self._size = size

    def _signs_of(self, vectors: Vectors) -> Ints:
        return np.packbits(vectors @ self._rotation > 0, axis=1).view(np.int64)


@step
def _ones(bits: int) -> int:
    """The compiler knows this idiom, and uses the processor's own count."""
    bits = bits - (bits >> 1 & 0x5555555555555555)
    bits = (bits & 0x3333333333333333) + (bits >> 2 & 0x3333333333333333)
    return ((bits + (bits >> 4)) & 0x0F0F0F0F0F0F0F0F) * 0x0101010101010101 >> 56


@kernel
def _select(
    signs: Ints, queries: Ints, farthest: int, besides: int, distances: Ints, tally: Ints, places: Ints
) -> None:
    """Fills a query's row with the nearest, in no order. Those that tie for the last places are all left out."""
    for query in range(len(queries)):
        tally[:] = 0
        for other in range(len(signs)):
            distance = 0
            for word in range(signs.shape[1]):
                distance += _ones(signs[other, word] ^ queries[query, word])
            distances[other] = distance
            tally[distance] += 1
        close = within = limit = 0
        for distance in range(len(tally)):
            close += tally[distance] * (distance <= farthest)
            within += tally[distance]
            limit += within <= places.shape[1] or within == tally[distance]
        taken = 0
        for other in range(len(signs) if close > besides else 0):
            if distances[other] < limit and taken < places.shape[1]:
                places[query, taken] = other
                taken += 1
