"""Lists and sorting that move to temporary files when they outgrow memory."""

import heapq
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import IO, Any, Generic, Self, TypeVar

import msgspec

from streamer.batching import batched

Item = TypeVar("Item")

MEMORY_BYTES = 160 * 2**20
"""What one spool holds before it spills. A reading has up to three at work."""

_BLOCK_BYTES = 2**18
_ITEM_OVERHEAD_BYTES = 390


class Spool(Generic[Item]):
    """Items in the order in which they were added. `weigh` gives the bytes by which an item can vary."""

    def __init__(self, kind: type[Item], weigh: Callable[[Item], int]) -> None:
        self.kind = kind
        self.weigh = weigh
        self._held: list[Item] = []
        self._held_bytes = 0
        self._count = 0
        self._file: IO[bytes] | None = None
        self._block_ends = [0]

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Item]:
        return chain.from_iterable(self._blocks())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def extend(self, items: list[Item], weight: int | None = None) -> None:
        """A caller that has weighed the items already passes their `weight`."""
        self._held += items
        self._held_bytes += self._size(items) if weight is None else weight + _ITEM_OVERHEAD_BYTES * len(items)
        self._count += len(items)
        if self._held_bytes > (_BLOCK_BYTES if self._file else MEMORY_BYTES):
            self.spill()

    def sort(self, key: Callable[[Item], Any]) -> None:
        """A stable sort. On disk, it sorts runs that fit in memory and merges them."""
        if self._file is None:
            self._held.sort(key=key)
            return
        runs = [Spool(self.kind, self.weigh)]
        for block in self._blocks():
            run = runs[-1]
            run._held += block
            run._held_bytes += self._size(block)
            if run._held_bytes > MEMORY_BYTES:
                run.sort(key)
                run.spill()
                runs.append(Spool(self.kind, self.weigh))
        runs[-1].sort(key)
        runs[-1].spill()
        self.close()
        self.spill()
        self.fill(heapq.merge(*runs, key=key))
        for run in runs:
            run.close()

    def fill(self, items: Iterable[Item]) -> None:
        for block in batched(items, 256):
            self.extend(block)

    def close(self) -> None:
        """Drop the items. The spool can be filled again."""
        if self._file:
            self._file.close()
        self._held, self._held_bytes, self._count, self._file, self._block_ends = [], 0, 0, None, [0]

    def _size(self, items: list[Item]) -> int:
        return sum(map(self.weigh, items)) + _ITEM_OVERHEAD_BYTES * len(items)

    def spill(self) -> None:
        """Moves the items to disk, where later ones then go too."""
        import tempfile

        self._file = self._file or tempfile.TemporaryFile(prefix="streamer-")  # noqa: SIM115
        self._file.seek(self._block_ends[-1])
        step = max(1, len(self._held) * _BLOCK_BYTES // max(1, self._held_bytes))
        for start in range(0, len(self._held), step):
            written = self._file.write(msgspec.msgpack.encode(self._held[start : start + step]))
            self._block_ends.append(self._block_ends[-1] + written)
        self._held, self._held_bytes = [], 0

    def _blocks(self) -> Iterator[list[Item]]:
        if file := self._file:
            decode = msgspec.msgpack.Decoder(list[self.kind]).decode  # type: ignore[name-defined]
            for start, end in zip(self._block_ends, self._block_ends[1:], strict=False):
                file.seek(start)
                yield decode(file.read(end - start))
        yield self._held
