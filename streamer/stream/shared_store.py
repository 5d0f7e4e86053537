"""The store as workers share it: any of them may find it lost or damaged, and one of them starts it afresh."""

import asyncio
import logging

from streamer.copies.settings import TraceSettings
from streamer.copies.tracer import Tracer
from streamer.errors import StoreDamagedError
from streamer.store.settings import StoreSettings
from streamer.store.store import Store
from streamer.stream.lease import Lease

log = logging.getLogger(__name__)

_RENEWAL_LEASE_SECONDS = 10


class SharedStore:
    def __init__(self, url: str, settings: StoreSettings, tracing: TraceSettings) -> None:
        self._url, self._settings, self._tracing = url, settings, tracing
        self._open()
        self._lease = Lease(self.store, "renewal", _RENEWAL_LEASE_SECONDS)

    async def refresh(self) -> None:
        """Whoever made a new store has chosen its settings, and may not have asked for an outbox."""
        state = await asyncio.to_thread(self.store.state)
        if await self._lease.is_held():  # a process that starts meanwhile makes the store look whole
            raise StoreDamagedError("a worker is starting the store afresh")
        if state.birth != self._birth:
            await asyncio.to_thread(self._open)
        if not state.keeps_outbox:
            await asyncio.to_thread(self.store.keep_outbox)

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

    def _open(self) -> None:
        store = Store(self._url, self._settings)
        self.tracer, self.store, self._birth = Tracer(store, self._tracing), store, store.state().birth

    def _verify(self) -> None:
        self.store.transact(lambda _: None)  # taking the lock compares the shards

    def _clear_if_damaged(self) -> None:
        try:
            self._verify()
        except StoreDamagedError as error:
            log.warning("%s; starting it afresh, to be filled from Kafka", error)
            self.store.clear()
