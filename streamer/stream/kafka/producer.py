"""Writes to Kafka. Every call returns only when all replicas have its messages, and raises if they do not."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import replace

from aiokafka import AIOKafkaProducer
from aiokafka.errors import MessageSizeTooLargeError
from aiokafka.partitioner import murmur2

from streamer.readers.messages import encode_record
from streamer.records import Delete, Post, Record
from streamer.stream.kafka.broker import TopicNames, client_options, declare_topics, explained
from streamer.stream.settings import POSTS_PER_MESSAGE, KafkaSettings

Keyed = tuple[bytes | None, bytes | None]
"""A message's key and value."""

_MESSAGE_BYTES = 100_000
_BATCH_BYTES = 500_000  # brokers take 1 MB by default
_CLOSING_SECONDS = 2
# Within a day, only the last value of each key is left.
_COMPACTED = {"cleanup.policy": "compact", "max.compaction.lag.ms": str(24 * 3600 * 1000)}


class Producer:
    """Raises KafkaUnavailableError where the call can be repeated, and KafkaRefusedError where that is no use."""

    def __init__(self, client: AIOKafkaProducer, settings: KafkaSettings, names: TopicNames) -> None:
        self._client = client
        self._settings = settings
        self.names = names

    async def send_records(
        self, records: Iterable[Record], per_message: int = POSTS_PER_MESSAGE, topic: str | None = None
    ) -> None:
        """To the posts topic, many to a message. A post keeps to one partition, so its edits keep their order."""
        topic = topic or self.names.posts
        lines = await self._by_partition(topic, ((_subject(one), encode_record(one)) for one in records))
        await self._send(topic, {at: list(_packed(part, per_message)) for at, part in lines.items()})

    async def publish(self, topic: str, messages: Sequence[Keyed], partition: int | None = None) -> None:
        if messages:
            parts = await self._by_partition(topic, messages) if partition is None else {partition: list(messages)}
            await self._send(topic, parts)

    async def _by_partition(self, topic: str, messages: Iterable[Keyed]) -> dict[int, list[Keyed]]:
        """By the Java client's rule, so that other producers' keys land alike."""
        with explained(self._settings, f"messages to {topic}"):
            count = len(await self._client.partitions_for(topic))
        parts = defaultdict(list)
        for message in messages:
            parts[(murmur2(message[0] or b"") & 0x7FFFFFFF) % count].append(message)
        return parts

    async def _send(self, topic: str, parts: dict[int, list[Keyed]]) -> None:
        with explained(self._settings, f"messages to {topic}"):
            sends = [self._send_in_order(topic, partition, messages) for partition, messages in parts.items()]
            for failure in filter(None, await asyncio.gather(*sends, return_exceptions=True)):
                raise failure

    async def _send_in_order(self, topic: str, partition: int, messages: list[Keyed]) -> None:
        # Whole batches cost one future each, where `send` costs one for every message.
        sent, most = 0, len(messages)
        while sent < len(messages):
            batch = self._client.create_batch()
            for key, value in messages[sent : sent + most]:
                if batch.append(key=key, value=value, timestamp=None) is None:
                    break
            try:
                await (await self._client.send_batch(batch, topic, partition=partition))
                sent += batch.record_count()
            except MessageSizeTooLargeError:
                if batch.record_count() == 1:
                    raise
                most = batch.record_count() // 2


@asynccontextmanager
async def open_producer(settings: KafkaSettings, namespace: str, *, for_posts: bool = True) -> AsyncIterator[Producer]:
    """Creates the posts topic, or else those that workers write, where they are missing."""
    names = TopicNames(namespace)
    await declare_topics(settings, [names.posts] if for_posts else names.outputs)
    if not for_posts:
        await declare_topics(replace(settings, partitions=1), [names.entered])
        await declare_topics(replace(settings, partitions=1), [names.kept], config=_COMPACTED)
    client = AIOKafkaProducer(**client_options(settings), acks="all", max_batch_size=_BATCH_BYTES)
    try:
        with explained(settings, "the connection"):
            await client.start()
        yield Producer(client, settings, names)
    finally:
        with suppress(TimeoutError):  # only messages whose call has failed can be left
            await asyncio.wait_for(client.stop(), _CLOSING_SECONDS)


def _subject(record: Record) -> bytes:
    if isinstance(record, Post):
        return record.id.encode()
    return (record.delete if isinstance(record, Delete) else record.delete_author).encode()


def _packed(lines: list[Keyed], per_message: int) -> Iterator[Keyed]:
    if per_message == 1:
        yield from lines
        return
    message: list[bytes] = []
    size = 0
    for line in (value for _, value in lines if value):
        if message and (len(message) == per_message or size + len(line) > _MESSAGE_BYTES):
            yield None, b"\n".join(message)
            message, size = [], 0
        message.append(line)
        size += len(line) + 1
    yield None, b"\n".join(message)
