"""The store as workers share it: any of them may find it lost or damaged, and one of them starts it afresh."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import replace

from streamer.copies.settings import TraceSettings
from streamer.copies.tracer import Tracer
from streamer.errors import StoreDamagedError
from streamer.jobs.opening import connect
from streamer.store.settings import UNLIMITED, StoreSettings
from streamer.store.store import LIVE_RETENTION, Store
from streamer.stream.lease import Lease
from streamer.times import format_duration

log = logging.getLogger(__name__)

_RENEWAL_LEASE_SECONDS = 10


def reopen(settings: StoreSettings) -> Store:
    """The retention is only for a store that has been lost: a running worker never changes it."""
    return Store(str(settings.redis), replace(settings, retention=None), settings.retention or LIVE_RETENTION)


class SharedStore:
    def __init__(self, url: str, settings: StoreSettings, tracing: TraceSettings) -> None:
        self._settings, self._tracing = settings, tracing
        self.restore: Callable[[], Awaitable[None]] | None = None
        """Brings back what users have entered, which the posts of a replay may be matched against."""
        self._use(connect(url, settings))
        self._lease = Lease(self.store, "renewal", _RENEWAL_LEASE_SECONDS)

    def settings(self) -> StoreSettings:
        """For `reopen`. The retention and the cluster's nodes may have changed since this worker started."""
        retention = format_duration(self.store.retention) if self.store.retention else UNLIMITED
        return replace(self._settings, redis=self.store.connection.url, data=None, retention=retention)

    async def refresh(self) -> None:
        """Whoever made a new store has chosen its settings, and may not have asked for an outbox."""
        state = await asyncio.to_thread(self.store.state)
        if await self._lease.is_held():  # a process that starts meanwhile makes the store look whole
            raise StoreDamagedError("a worker is starting the store afresh")
        if state.birth != self._birth:
            await asyncio.to_thread(lambda: self._use(reopen(self.settings())))
        if not state.keeps_outbox:
            await asyncio.to_thread(self.store.keep_outbox)
        if self.restore:
            await self.restore()

    async def mend(self, *, suspected: bool) -> None:
        """Raises StoreDamagedError while another worker is at it."""
        try:
            if suspected:
                await asyncio.to_thread(self._verify)
            await self.refresh()
        except StoreDamagedError:
            if not await self._lease.take():
                raise
            await self._lease.keep_during(asyncio.to_thread(self._clear_if_damaged))
            await self._lease.release()
            await self.refresh()

    def _use(self, store: Store) -> None:
        self.tracer, self.store, self._birth = Tracer(store, self._tracing), store, store.state().birth

    def _verify(self) -> None:
        self.store.transact(lambda _: None)  # taking the lock compares the shards

    def _clear_if_damaged(self) -> None:
        try:
            self._verify()
        except StoreDamagedError as error:
            log.warning("%s; starting it afresh, to be filled from Kafka", error)
            self.store.clear()
