"""A duty that one worker does for all. A lease only saves wasted work: every duty is safe to do twice."""

import asyncio
import uuid
from collections.abc import Awaitable
from typing import TypeVar

from streamer.store.scripts import EVEN_WHEN_FULL
from streamer.store.store import Store

Result = TypeVar("Result")

_TAKE = f"""{EVEN_WHEN_FULL}
local holder = redis.call('GET', KEYS[1])
if holder and holder ~= ARGV[1] then return 0 end
redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])
return 1
"""
_RELEASE = "if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('DEL', KEYS[1]) end"


class Lease:
    def __init__(self, store: Store, duty: str, seconds: float) -> None:
        self._connection = store.connection
        self._name = store.keys.lease(duty)
        self._seconds = seconds
        self._token = uuid.uuid4().hex

    async def take(self) -> bool:
        """Also renews it."""
        return bool(await self._run(_TAKE, round(self._seconds * 1000)))

    async def is_held(self) -> bool:
        return bool(await asyncio.to_thread(self._connection.call, "EXISTS", self._name))

    async def release(self) -> None:
        await self._run(_RELEASE)

    async def keep_during(self, work: Awaitable[Result]) -> Result:
        task = asyncio.ensure_future(work)
        try:
            while not (await asyncio.wait([task], timeout=self._seconds / 3))[0]:
                await self.take()
            return task.result()
        finally:
            task.cancel()

    async def _run(self, script: str, *arguments: int) -> object:
        return await asyncio.to_thread(self._connection.call, "EVAL", script, 1, self._name, self._token, *arguments)
