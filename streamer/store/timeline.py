"""Posts by time, for expiry and the clusterer's window. It holds only keys, so it tells nothing of a deleted post."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from streamer.compiled import Ints
from streamer.store.connection import Connection
from streamer.store.keys import KEY_BYTES
from streamer.store.tables import Write
from streamer.times import DAY

MOMENT = np.dtype([("time", "<i8"), ("key", "V8")])
Moments = NDArray[np.void]

_CHUNK = 250
_CHUNKS_PER_CALL = 200
_CHUNKS_PER_RETENTION = 16


class Timeline:
    """Chunks of (time, key) in one sorted set, each scored by its latest time."""

    def __init__(self, connection: Connection, name: bytes, retentions: Callable[[], Sequence[int | None]]) -> None:
        """`retentions` gives the store's present one, and the longest that it has had."""
        self._connection = connection
        self._name = name
        self._retentions = retentions

    def between(self, start: int | None, end: int | None, most: int | None = None) -> tuple[Moments, float]:
        """The entries with start < time <= end in time order, and what share of them these are.

        Past `most`, whole chunks are left out at even intervals. An entry may be a deleted post's or an edited one's,
        so check its row's time.
        """
        low = "-inf" if start is None else f"({start}"
        widest = _span(self._retentions()[1])
        high = "+inf" if end is None else (end // widest + 1) * widest
        before, through = self._connection.run(
            [("ZCOUNT", self._name, "-inf", "-inf" if start is None else start), ("ZCOUNT", self._name, "-inf", high)]
        )
        ranks = np.arange(before, through)
        if most is not None and len(ranks) * _CHUNK > most:
            probe = self._at(ranks[:: max(1, len(ranks) // 16)])
            wanted = max(1, round(most / np.mean([len(unpack([chunk])) for chunk in probe] or [1])))
            if wanted < len(ranks):
                chunks = self._at(ranks[np.linspace(len(ranks) - 1, 0, wanted).astype(int)])
                return _within(chunks, start, end), wanted / len(ranks)
        return _within(list(self._scored(low, high)), start, end), 1.0

    def extent(self) -> tuple[int, int] | None:
        """The first and the last time held."""
        (first, last) = self._connection.run([("ZRANGE", self._name, 0, 0), ("ZRANGE", self._name, -1, -1)])
        times = unpack(first + last)["time"]
        return (int(times.min()), int(times.max())) if len(times) else None

    def older_than(self, time: int, most_chunks: int) -> list[bytes]:
        chunks: list[bytes] = self._connection.call(
            "ZRANGEBYSCORE", self._name, "-inf", f"({time}", "LIMIT", 0, most_chunks
        )
        return chunks

    def addition(self, times: list[int], keys: list[bytes]) -> Iterator[Write]:
        entries = np.empty(len(times), MOMENT)
        entries["time"], entries["key"] = times, np.frombuffer(b"".join(keys), "V8")
        entries = entries[np.argsort(entries["time"], kind="stable")]
        spans = entries["time"] // _span(self._retentions()[0])
        for first, after in pairwise([0, *(np.flatnonzero(spans[1:] != spans[:-1]) + 1).tolist(), len(entries)]):
            for start in range(first, after, _CHUNK):
                chunk = entries[start : min(start + _CHUNK, after)]
                yield 0, (b"ZADD", self._name, b"%d" % chunk["time"][-1], _packed(chunk))

    def removal(self, chunks: list[bytes]) -> Write:
        return 0, ("ZREM", self._name, *chunks)

    def _at(self, ranks: Ints) -> list[bytes]:
        replies = self._connection.run([("ZRANGE", self._name, rank, rank) for rank in ranks.tolist()])
        return [chunk for reply in replies for chunk in reply]

    def _scored(self, low: str, high: str | int) -> Iterator[bytes]:
        """Pages by score, not by rank, which shifts while others write."""
        skip = 0
        while True:
            page = self._connection.call("ZRANGEBYSCORE", self._name, low, high, "LIMIT", skip, _CHUNKS_PER_CALL)
            yield from page
            if len(page) < _CHUNKS_PER_CALL:
                return
            scores = [str(unpack([chunk])["time"][-1]) for chunk in page]
            low, skip = scores[-1], scores.count(scores[-1]) + (skip if scores[-1] == low else 0)


def _span(retention: int | None) -> int:
    """A chunk expires whole, so this is how much longer than the retention a post can stay. Powers of two nest."""
    longest = min(DAY, retention // _CHUNKS_PER_RETENTION) if retention else DAY
    return 1 << max(0, longest.bit_length() - 1)


def _packed(chunk: Moments) -> bytes:
    """The keys, and then the steps between the times, which compress well."""
    steps = np.diff(chunk["time"], prepend=0).astype("<i8").view(np.uint8).reshape(-1, 8).T.tobytes()
    return len(chunk).to_bytes() + chunk["key"].tobytes() + zlib.compress(steps, 1, -zlib.MAX_WBITS)


def unpack(chunks: list[bytes]) -> Moments:
    entries, start = np.empty(sum(chunk[0] for chunk in chunks), MOMENT), 0
    entries["key"] = np.frombuffer(b"".join(chunk[1 : 1 + chunk[0] * KEY_BYTES] for chunk in chunks), "V8")
    for chunk in chunks:
        steps = np.frombuffer(zlib.decompress(chunk[1 + chunk[0] * KEY_BYTES :], -zlib.MAX_WBITS), np.uint8)
        entries["time"][start : start + chunk[0]] = steps.reshape(8, -1).T.copy().view("<i8").cumsum()
        start += chunk[0]
    return entries


def _within(chunks: list[bytes], start: int | None, end: int | None) -> Moments:
    entries = unpack(chunks)
    if start is not None:
        entries = entries[entries["time"] > start]
    if end is not None:
        entries = entries[entries["time"] <= end]
    return entries[np.lexsort((entries["key"].view(">u8"), entries["time"]))]
