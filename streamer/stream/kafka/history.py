"""Reads what the input topics hold, apart from the consumer group and without moving it."""

import logging
from collections.abc import AsyncGenerator, AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass

from aiokafka import AIOKafkaConsumer, TopicPartition

from streamer.stream.kafka.broker import client_options, explained, open_admin
from streamer.stream.kafka.inbox import BATCH_BYTES
from streamer.stream.kafka.messages import Message, Partition
from streamer.stream.settings import KafkaSettings

log = logging.getLogger(__name__)

Page = tuple[list[Message], dict[Partition, int]]
"""Messages, and how far each unfinished partition has been read with them."""

_POLL_MILLISECONDS = 200
_MESSAGES_PER_READ = 10_000


@dataclass(frozen=True)
class Extent:
    committed: int
    """How far the group has come."""
    end: int

    @property
    def lag(self) -> int:
        return max(0, self.end - self.committed)


class History:
    def __init__(self, settings: KafkaSettings, group: str, topics: Sequence[str]) -> None:
        self._settings = settings
        self._group = group
        self._topics = list(topics)

    async def extents(self) -> AsyncGenerator[dict[Partition, Extent], None]:
        """Each step looks again, at every partition."""
        with explained(self._settings, "the group's offsets"):
            async with open_admin(self._settings) as admin, self._consumer() as consumer:
                earlier: dict[TopicPartition, Extent] = {}
                hollow: dict[tuple[TopicPartition, Extent], bool] = {}
                while True:
                    places = [
                        TopicPartition(topic["topic"], partition["partition"])
                        for topic in await admin.describe_topics(self._topics)
                        for partition in topic["partitions"]
                    ]
                    commits = await admin.list_consumer_group_offsets(self._group, partitions=places)
                    ends = await consumer.end_offsets(places)
                    found = {at: Extent(max(0, commits[at].offset if at in commits else 0), ends[at]) for at in places}
                    # Transaction markers and deleted messages leave offsets that no commit will ever pass.
                    hollow = {
                        stuck: hollow[stuck] if stuck in hollow else await _is_hollow(consumer, *stuck)
                        for stuck in found.items() & earlier.items()
                        if stuck[1].lag
                    }
                    earlier = found
                    yield {
                        Partition(*at): Extent(extent.committed, extent.committed)
                        if hollow.get((at, extent))
                        else extent
                        for at, extent in found.items()
                    }

    async def read(self, wanted: Mapping[Partition, range]) -> AsyncGenerator[Page, None]:
        """What Kafka still has of these offsets."""
        with explained(self._settings, "a replay"):
            async with self._consumer() as consumer:
                firsts = await consumer.beginning_offsets([TopicPartition(*partition) for partition in wanted])
                for partition, offsets in wanted.items():
                    if offsets.start < (first := firsts[TopicPartition(*partition)]):
                        log.warning("Kafka no longer has offsets %d to %d of %s", offsets.start, first - 1, partition)
                async for page in _read(consumer, wanted):
                    yield page

    @asynccontextmanager
    async def _consumer(self) -> AsyncIterator[AIOKafkaConsumer]:
        consumer = AIOKafkaConsumer(
            **client_options(self._settings),
            auto_offset_reset="earliest",
            fetch_max_bytes=BATCH_BYTES,
            max_partition_fetch_bytes=BATCH_BYTES // 12,
            fetch_max_wait_ms=_POLL_MILLISECONDS,
        )
        try:
            await consumer.start()
            yield consumer
        finally:
            await consumer.stop()


async def _read(consumer: AIOKafkaConsumer, wanted: Mapping[Partition, range]) -> AsyncIterator[Page]:
    left = {TopicPartition(*partition): offsets for partition, offsets in wanted.items()}
    consumer.assign(list(left))
    for place, offsets in left.items():
        consumer.seek(place, offsets.start)
    while left:
        fetched = await consumer.getmany(*left, timeout_ms=_POLL_MILLISECONDS, max_records=_MESSAGES_PER_READ)
        messages = [
            Message(Partition(*place), one.offset, one.timestamp and one.timestamp / 1000, one.key, one.value)
            for place, found in fetched.items()
            for one in found
            if one.offset in left[place]
        ]
        reached = {place: min(await consumer.position(place), offsets.stop) for place, offsets in left.items()}
        consumer.pause(*(place for place in left if reached[place] == left[place].stop))
        left = {place: offsets for place, offsets in left.items() if reached[place] < offsets.stop}
        yield messages, {Partition(*place): offset for place, offset in reached.items()}


async def _is_hollow(consumer: AIOKafkaConsumer, place: TopicPartition, extent: Extent) -> bool:
    try:
        async for messages, _ in _read(consumer, {Partition(*place): range(extent.committed, extent.end)}):
            if messages:
                return False
        return True
    finally:
        consumer.unsubscribe()
