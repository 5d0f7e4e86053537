"""Messages waiting to be traced. A batch is whatever has gathered: small when keeping up, large under a backlog."""

import asyncio
from collections import deque
from typing import Generic, TypeVar

Item = TypeVar("Item")

BATCH_BYTES = 4_000_000
_BYTES_PER_MESSAGE = 200  # so that tiny messages fill a batch too
# Faust rests for a second once we have made it wait, and this much work lasts that long.
_CAPACITY_BYTES = 2 * BATCH_BYTES
_GATHERING_SECONDS = 0.05


class Inbox(Generic[Item]):
    """For one writer and one reader."""

    def __init__(self) -> None:
        self._waiting: deque[tuple[Item, int]] = deque()
        self._bytes = 0
        self._has_items, self._has_room = asyncio.Event(), asyncio.Event()

    async def put(self, item: Item, size: int) -> None:
        self._waiting.append((item, size + _BYTES_PER_MESSAGE))
        self._bytes += size + _BYTES_PER_MESSAGE
        self._has_items.set()
        while self._bytes > _CAPACITY_BYTES:
            self._has_room.clear()
            await self._has_room.wait()

    async def take(self) -> list[Item]:
        await self._has_items.wait()
        if self._bytes < BATCH_BYTES:
            await asyncio.sleep(_GATHERING_SECONDS)
        batch, floor = [], self._bytes - BATCH_BYTES
        while self._waiting and self._bytes > floor:
            item, size = self._waiting.popleft()
            batch.append(item)
            self._bytes -= size
        if not self._waiting:
            self._has_items.clear()
        self._has_room.set()
        return batch
