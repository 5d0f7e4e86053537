"""A lease for the worker's event loop, which must not wait for Redis."""

import asyncio
from collections.abc import Awaitable
from typing import TypeVar

from streamer.store import lease
from streamer.store.store import Store

Result = TypeVar("Result")


class Lease:
    def __init__(self, store: Store, duty: str, seconds: float) -> None:
        self._lease = lease.Lease(store.connection, store.keys.lease(duty), seconds)

    async def take(self) -> bool:
        return await asyncio.to_thread(self._lease.take)

    async def is_held(self) -> bool:
        return await asyncio.to_thread(self._lease.is_held)

    async def release(self) -> None:
        await asyncio.to_thread(self._lease.release)

    async def keep_during(self, work: Awaitable[Result]) -> Result:
        task = asyncio.ensure_future(work)
        try:
            while not (await asyncio.wait([task], timeout=self._lease.seconds / 3))[0]:
                await self.take()
            return task.result()
        finally:
            task.cancel()
