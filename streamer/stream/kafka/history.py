"""Reads what the input topics hold, apart from the consumer group and without moving it."""

import asyncio
import logging
from collections.abc import AsyncGenerator, AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace

from aiokafka import AIOKafkaClient, AIOKafkaConsumer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient

from streamer.stream.kafka.broker import client_options, explained, open_admin
from streamer.stream.kafka.inbox import BATCH_BYTES
from streamer.stream.kafka.messages import Message, Partition
from streamer.stream.kafka.topic_ids import TopicReplacedError, topic_ids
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
    """Open transactions lie beyond it."""
    is_hollow: bool = False
    """Whether only markers, aborted or deleted messages lie between the two."""

    @property
    def lag(self) -> int:
        return max(0, self.end - self.committed)


class History:
    def __init__(self, settings: KafkaSettings, group: str, topics: Sequence[str]) -> None:
        self._settings = settings
        self._group = group
        self._topics = list(topics)
        self.ids: dict[str, int] = {}
        """Of the topics as they were first seen. Every call raises TopicReplacedError once they are others."""

    async def extents(self) -> AsyncGenerator[dict[Partition, Extent], None]:
        """Each step looks again, at every partition."""
        with explained(self._settings, "the group's offsets"):
            async with (
                open_admin(self._settings) as admin,
                open_consumer(self._settings) as consumer,
                self._client() as client,
            ):
                earlier: dict[TopicPartition, Extent] = {}
                hollow: dict[tuple[TopicPartition, Extent], bool] = {}
                while True:
                    await self._check_ids(client)
                    found = await self._look(admin, consumer)
                    stuck = {one for one in found.items() & earlier.items() if one[1].lag}
                    hollow = {one: hollow[one] if one in hollow else await _is_hollow(consumer, *one) for one in stuck}
                    earlier = found
                    yield {
                        Partition(*at): replace(extent, is_hollow=hollow.get((at, extent), False))
                        for at, extent in found.items()
                    }

    async def read(self, wanted: Mapping[Partition, range]) -> AsyncGenerator[Page, None]:
        """What Kafka still has of these offsets."""
        with explained(self._settings, "a replay"):
            async with open_consumer(self._settings) as consumer, self._client() as client:
                await self._check_ids(client)
                places = [TopicPartition(*partition) for partition in wanted]
                firsts, ends = await consumer.beginning_offsets(places), await consumer.end_offsets(places)
                for place, (partition, offsets) in zip(places, wanted.items(), strict=True):
                    if offsets.stop > ends[place]:
                        raise TopicReplacedError(partition.topic)
                    if offsets.start < (first := firsts[place]):
                        log.warning("Kafka no longer has offsets %d to %d of %s", offsets.start, first - 1, partition)
                async for page in read_offsets(consumer, wanted):
                    await self._check_ids(client)
                    yield page

    async def _look(self, admin: AIOKafkaAdminClient, consumer: AIOKafkaConsumer) -> dict[TopicPartition, Extent]:
        places = [
            TopicPartition(topic["topic"], partition["partition"])
            for topic in await admin.describe_topics(self._topics)
            for partition in topic["partitions"]
        ]
        commits = await admin.list_consumer_group_offsets(self._group, partitions=places)
        ends = await consumer.end_offsets(places)
        # An offset past the end was committed for an earlier topic of this name.
        valid = {at: commit.offset for at, commit in commits.items() if 0 <= commit.offset <= ends.get(at, 0)}
        return {at: Extent(valid.get(at, 0), ends[at]) for at in places}

    async def _check_ids(self, client: AIOKafkaClient) -> None:
        for topic, topic_id in (await topic_ids(client, self._topics)).items():
            if self.ids.setdefault(topic, topic_id) != topic_id:
                raise TopicReplacedError(topic)

    @asynccontextmanager
    async def _client(self) -> AsyncIterator[AIOKafkaClient]:
        client = AIOKafkaClient(**client_options(self._settings))
        try:
            await client.bootstrap()
            yield client
        finally:
            await client.close()


@asynccontextmanager
async def open_consumer(settings: KafkaSettings) -> AsyncIterator[AIOKafkaConsumer]:
    """One that is in no group."""
    consumer = AIOKafkaConsumer(
        **client_options(settings),
        auto_offset_reset="earliest",
        isolation_level="read_committed",
        fetch_max_bytes=BATCH_BYTES,
        max_partition_fetch_bytes=BATCH_BYTES // 12,
        fetch_max_wait_ms=_POLL_MILLISECONDS,
    )
    try:
        with explained(settings, "the connection"):
            await consumer.start()
        yield consumer
    finally:
        # While a topic is being deleted, this can raise the cancellation of one of its own tasks.
        await asyncio.gather(consumer.stop(), return_exceptions=True)


async def read_offsets(consumer: AIOKafkaConsumer, wanted: Mapping[Partition, range]) -> AsyncIterator[Page]:
    left = {TopicPartition(*partition): offsets for partition, offsets in wanted.items()}
    if left:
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
        async for messages, _ in read_offsets(consumer, {Partition(*place): range(extent.committed, extent.end)}):
            if messages:
                return False
        return True
    finally:
        consumer.unsubscribe()
