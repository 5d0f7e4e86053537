"""Looks at the input topics and the store's progress in them: for the lag, the stream's time, and replaced topics."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Mapping
from contextlib import aclosing, suppress

from streamer.copies.watermark import ClockGuard
from streamer.errors import StoreDamagedError, StoreUnavailableError
from streamer.stream.clock import StreamClock
from streamer.stream.kafka.history import Extent, History
from streamer.stream.kafka.messages import Partition
from streamer.stream.kafka.topic_ids import TopicReplacedError, adopt, id_name
from streamer.stream.offsets import Offsets
from streamer.stream.shared_store import SharedStore

log = logging.getLogger(__name__)

_LOOK_SECONDS = 1.0


class Lookout:
    def __init__(self, shared: SharedStore, history: History, entered_topic: str) -> None:
        self._shared = shared
        self._history = history
        self._entered_topic = entered_topic
        self.clock = StreamClock()
        self.extents: dict[Partition, Extent] = {}

    async def run(self, after_look: Callable[[], Awaitable[None]]) -> None:
        async with aclosing(self._history.extents()) as looks:
            while True:
                saved = None
                with suppress(StoreUnavailableError):  # the store's check reports it
                    saved = await asyncio.to_thread(self._shared.store.offsets)
                self.extents = await anext(looks)
                with suppress(StoreUnavailableError, StoreDamagedError):
                    if saved is not None and not await asyncio.to_thread(self._adopt_topics, saved):
                        await self._read_clock(Offsets(saved))
                await after_look()
                await asyncio.sleep(_LOOK_SECONDS)

    async def _read_clock(self, progress: Offsets) -> None:
        # The topic of what users entered is mostly empty, and then no reason to wait.
        extents = {at: extent for at, extent in self.extents.items() if extent.end or at.topic != self._entered_topic}
        latest_first = sorted({time for at in extents if (time := progress.time(at)) is not None}, reverse=True)
        allowed = await asyncio.to_thread(set, filter(ClockGuard(self._shared.store).allows, latest_first))
        self.clock.observe(extents, progress, allowed.__contains__)

    def _adopt_topics(self, saved: Mapping[str, int]) -> bool:
        """True if some of the saved offsets no longer hold."""
        store, progress = self._shared.store, Offsets(saved)
        for topic, topic_id in list(self._history.ids.items()):
            if saved.get(id_name(topic)) != topic_id and adopt(store, topic, topic_id):
                log.warning("the store's offsets were those of an earlier topic %s, and are forgotten", topic)
                return True
        for partition, extent in self.extents.items():
            if progress.done(partition) > extent.end:  # the only sign from a broker that gives no ids
                adopt(store, partition.topic, None)
                raise TopicReplacedError(partition.topic)
        return False
