"""Puts what users did through the API or the command line into Kafka, so that it outlasts a fault of Redis."""

import asyncio
import logging
from collections.abc import Callable

from aiokafka import AIOKafkaConsumer, TopicPartition

from streamer.store import handover
from streamer.store.kept import KeptCopy
from streamer.store.store import Store
from streamer.stream.kafka.broker import explained
from streamer.stream.kafka.history import read_offsets
from streamer.stream.kafka.messages import Partition
from streamer.stream.kafka.producer import Producer
from streamer.stream.settings import KafkaSettings

log = logging.getLogger(__name__)


class Safekeeping:
    def __init__(
        self, store: Callable[[], Store], settings: KafkaSettings, producer: Producer, consumer: AIOKafkaConsumer
    ) -> None:
        self._store = store
        self._settings = settings
        self._producer = producer
        self._consumer = consumer
        self._partition = Partition(producer.names.kept, 0)
        self._turn = asyncio.Lock()

    async def send(self) -> bool:
        """For one worker. True if there may be more."""
        store, copy, names = self._store(), KeptCopy(self._store()), self._producer.names
        waiting, unsent = await asyncio.to_thread(lambda: (handover.waiting(store), copy.unsent()))
        if waiting:
            records = [record for part in waiting.values() for record in part]
            await self._producer.send_records(records, topic=names.entered)
            await asyncio.to_thread(handover.taken, store, list(waiting))
        if unsent:
            await self.restore()
            await self._producer.publish(names.kept, await asyncio.to_thread(copy.unsent), partition=0)
            await self.restore()  # which finds them sent
        return bool(waiting or unsent)

    async def restore(self) -> None:
        """Brings the store up to the end of the topic of kept entries."""
        async with self._turn:
            copy = KeptCopy(self._store())
            start = await asyncio.to_thread(copy.offset)
            with explained(self._settings, "what users have entered"):
                (end,) = (await self._consumer.end_offsets([TopicPartition(*self._partition)])).values()
                pages = read_offsets(self._consumer, {self._partition: range(start, end)} if start < end else {})
                changes = [(one.key, one.value) async for messages, _ in pages for one in messages if one.key]
            if start > end:
                log.warning("%s has lost its messages, and is filled again", self._partition.topic)
                await asyncio.to_thread(copy.start_over)
            elif start < end and (lost := await asyncio.to_thread(copy.absorb, changes, start, end)):
                log.warning("Redis had lost %d changes that users made; they are restored from Kafka", lost)
