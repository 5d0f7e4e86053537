"""The Faust app: group membership, fetching and offset commits.

Faust loses data in the ways that look natural, so the agent takes raw bytes, never acknowledges for itself and never
raises. `take()` acknowledges a batch that failed, and a value that Faust cannot decode stops its stream for good.
"""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

import faust
from faust.types import EventT

from streamer.errors import StreamerError
from streamer.stream.kafka.broker import REQUEST_SECONDS, tls_context
from streamer.stream.kafka.inbox import Inbox
from streamer.stream.kafka.messages import Message, Partition
from streamer.stream.settings import KafkaSettings

# Faust's buffer counts messages, and each can be a megabyte. The inbox, which counts bytes, does the buffering.
_BUFFERED_MESSAGES = 256
_COMMIT_SECONDS = 1.0


class Agent:
    def __init__(
        self, settings: KafkaSettings, group: str, topics: Sequence[str], session_seconds: float, scratch: str
    ) -> None:
        self._app = build_app(settings, group, session_seconds, scratch)
        self._inbox: Inbox[EventT[bytes]] = Inbox()
        self._joined = False
        self._app.agent(self._app.topic(*topics), name="streamer.trace")(self._gather)

    @property
    def is_rebalancing(self) -> bool:
        return self._app.rebalancing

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

    async def feed(self, handle: Callable[[list[Message]], Awaitable[None]]) -> None:
        """Acknowledges each batch, in order, once `handle` has returned."""
        while True:
            events = await self._inbox.take()
            await handle([_message(event.message) for event in events])
            for event in events:
                event.ack()

    async def leave(self) -> None:
        """Waits for the messages in hand, so `feed` must go on meanwhile, and commits their offsets."""
        await self._app.stop()

    async def _gather(self, stream: Any) -> None:
        async for event in stream.noack().events():
            await self._inbox.put(event, len(event.message.value or b""))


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
