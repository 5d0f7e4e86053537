"""The Faust app: group membership, fetching and offset commits.

Faust loses data in the ways that look natural, so the agent takes raw bytes, never acknowledges for itself and never
raises. `take()` acknowledges a batch that failed, and a value that Faust cannot decode stops its stream for good.
"""

import asyncio
from collections.abc import Mapping, Sequence
from typing import Any, cast

import faust

from streamer.errors import StreamerError
from streamer.stream.kafka.broker import REQUEST_SECONDS, tls_context
from streamer.stream.kafka.driver import Consumer, Transport
from streamer.stream.kafka.inbox import Inbox
from streamer.stream.kafka.messages import Message, Partition
from streamer.stream.settings import KafkaSettings

# Faust's buffer counts messages, and each can be a megabyte. The inbox, which counts bytes, does the buffering.
_BUFFERED_MESSAGES = 256
_COMMIT_SECONDS = 1.0
_METADATA_SECONDS = 3  # how long a new partition can go unread


class Agent:
    def __init__(
        self, settings: KafkaSettings, group: str, topics: Sequence[str], session_seconds: float, scratch: str
    ) -> None:
        self._app = build_app(settings, group, session_seconds, scratch)
        self._app.transport = Transport(self._app.conf.broker_consumer, self._app)
        self._inbox: Inbox[list[Message]] = Inbox()
        self._joined = False
        self._app.agent(self._app.topic(*topics, acks=False), name="streamer.trace")(self._gather)

    @property
    def is_rebalancing(self) -> bool:
        return self._app.rebalancing

    @property
    def _consumer(self) -> Consumer:
        return cast(Consumer, self._app.consumer)

    def assignment(self) -> set[Partition] | None:
        """None until the group has been joined."""
        return {Partition(*place) for place in self._app.consumer.assignment()} if self._joined else None

    async def stay_in_group(self) -> None:
        await self._app.start()
        self._joined = True
        await asyncio.Future()

    def check(self) -> None:
        if reason := self._app.crash_reason or self._app.consumer.crash_reason:
            raise StreamerError(f"the Kafka consumer has stopped: {reason!r}")

    async def take(self) -> list[Message]:
        """Whatever has gathered, once there is something."""
        return [message for part in await self._inbox.take() for message in part]

    def acknowledge(self, offsets: Mapping[Partition, int]) -> None:
        """Everything before these offsets is done."""
        self._consumer.finished.update(offsets)

    async def pass_over(self, partition: Partition, hollow: range) -> None:
        """Moves on through offsets that hold no message, where none has followed them to show it."""
        if not self.is_rebalancing and self._consumer.gathered.setdefault(partition, hollow.start) == hollow.start:
            await self._take_in(_blank(partition, hollow.stop - 1))

    async def leave(self, feeding: asyncio.Future[None]) -> None:
        """Waits for the messages in hand, for as long as `feeding` goes on, and commits their offsets."""
        leaving = asyncio.create_task(self._app.stop())
        try:
            await asyncio.wait([leaving, feeding], return_when=asyncio.FIRST_COMPLETED)
        finally:
            self._consumer.gives_up = True
        await leaving

    async def _gather(self, stream: Any) -> None:
        async for event in stream.noack().events():
            await self._take_in(_message(event.message))

    async def _take_in(self, message: Message) -> None:
        """A gap opens with a blank message, so that each batch starts where the last one ended."""
        gathered = self._consumer.gathered
        expected, gathered[message.partition] = gathered.get(message.partition, message.offset), message.offset + 1
        gap = [_blank(message.partition, expected)] if expected < message.offset else []
        await self._inbox.put([*gap, message], len(message.value or b""))


def build_app(settings: KafkaSettings, group: str, session_seconds: float, scratch: str) -> faust.App:
    return faust.App(
        group,
        loop=asyncio.get_running_loop(),
        broker=[f"kafka://{server}" for server in settings.servers],
        broker_credentials=_credentials(settings),
        broker_client_id="streamer",
        broker_session_timeout=session_seconds,
        broker_heartbeat_interval=min(1.0, session_seconds / 3),
        broker_request_timeout=max(3 * REQUEST_SECONDS, session_seconds),  # a join can take a whole rebalance, 60 s
        broker_commit_interval=_COMMIT_SECONDS,
        consumer_auto_offset_reset="earliest",
        consumer_metadata_max_age_ms=_METADATA_SECONDS * 1000,
        key_serializer="raw",
        value_serializer="raw",
        stream_buffer_maxsize=_BUFFERED_MESSAGES,
        stream_wait_empty=True,
        table_standby_replicas=0,  # which selects round-robin assignment, over all the topics
        topic_allow_declare=False,
        topic_disable_leader=True,  # it has no fencing; leases in Redis do its job
        web_enabled=False,
        datadir=scratch,
    )


def _credentials(settings: KafkaSettings) -> faust.SASLCredentials | faust.SSLCredentials | None:
    context = tls_context(settings)
    if settings.kafka_user:
        return faust.SASLCredentials(
            username=settings.kafka_user,
            password=settings.kafka_password,
            ssl_context=context,
            mechanism=settings.kafka_mechanism,
        )
    return faust.SSLCredentials(context) if context else None


def _message(raw: Any) -> Message:
    return Message(Partition(raw.topic, raw.partition), raw.offset, raw.timestamp, raw.key, raw.value)


def _blank(partition: Partition, offset: int) -> Message:
    return Message(partition, offset, None, None, b"")
