"""Posts chosen events to a URL, signed as the Standard Webhooks specification has it.

It reads the output topics in a consumer group of its own. So Kafka is its queue: a slow receiver never holds up the
stream, and a worker that dies takes no event with it.
"""

import asyncio
import base64
import binascii
import hmac
import logging
import time
from contextlib import suppress

import aiohttp
from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition
from aiokafka.errors import CommitFailedError, IllegalStateError
from msgspec import DecodeError, Struct, json

from streamer.stream.kafka.broker import TopicNames, client_options, explained
from streamer.stream.ops.metrics import Metrics
from streamer.stream.settings import KafkaSettings, WebhookSettings

log = logging.getLogger(__name__)

_RETRY_SECONDS = 24 * 3600
_LONGEST_PAUSE_SECONDS = 60
_REQUEST_SECONDS = 10
_HOPELESS = {400, 413, 422}  # about this event, where any other status is about the receiver


class _Heading(Struct):
    event: str
    event_id: str
    size: int


def signature(secret: str, event_id: str, timestamp: str, body: bytes) -> str:
    key = secret.encode()
    if secret.startswith("whsec_"):
        with suppress(binascii.Error):
            key = base64.b64decode(secret.removeprefix("whsec_") + "==")
    return "v1," + base64.b64encode(hmac.digest(key, f"{event_id}.{timestamp}.".encode() + body, "sha256")).decode()


class Webhooks:
    def __init__(self, settings: WebhookSettings, kafka: KafkaSettings, namespace: str, metrics: Metrics) -> None:
        self._settings = settings
        self._kafka = kafka
        self._namespace = namespace
        self._outcomes = metrics.webhooks

    async def run(self, session_seconds: float) -> None:
        names = TopicNames(self._namespace)
        consumer = AIOKafkaConsumer(
            *(names.cascades, names.topics),
            **client_options(self._kafka),
            group_id=f"{self._namespace}.webhooks",
            enable_auto_commit=False,
            auto_offset_reset="earliest",
            session_timeout_ms=round(session_seconds * 1000),
            heartbeat_interval_ms=round(session_seconds * 1000 / 4),
            max_poll_interval_ms=2 * _RETRY_SECONDS * 1000,
        )
        with explained(self._kafka, "the webhooks' events"):
            try:
                await consumer.start()
                await self._forward(consumer)
            finally:
                await consumer.stop()

    async def _forward(self, consumer: AIOKafkaConsumer) -> None:
        async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=_REQUEST_SECONDS)) as session:
            while True:
                done: dict[TopicPartition, int] = {}
                for place, messages in (await consumer.getmany(timeout_ms=1000, max_records=100)).items():
                    for message in messages:
                        await self._deliver(session, message)
                    done[place] = messages[-1].offset + 1
                with suppress(CommitFailedError, IllegalStateError):  # another worker has them now, and repeats them
                    if done:
                        await consumer.commit(done)

    async def _deliver(self, session: aiohttp.ClientSession, message: ConsumerRecord) -> None:
        if not (event_id := self._chosen(message.value)):
            return
        pause = 0.5
        while time.time() < message.timestamp / 1000 + _RETRY_SECONDS:
            status = await self._post(session, event_id, message.value)
            if isinstance(status, int) and 200 <= status < 300:
                self._outcomes.labels("delivered").inc()
                return
            self._outcomes.labels("failed").inc()
            log.warning("the webhook answered event %s with %s", event_id, status)
            if status in _HOPELESS:
                break
            await asyncio.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
        self._outcomes.labels("abandoned").inc()
        log.error("giving up on the webhook for event %s, which stays in %s", event_id, message.topic)

    def _chosen(self, value: bytes | None) -> str | None:
        try:
            heading = json.decode(value or b"", type=_Heading)
        except (DecodeError, UnicodeDecodeError):
            return None
        is_slight = heading.event == "grew" and heading.size < self._settings.webhook_min_size
        return heading.event_id if heading.event in self._settings.webhook_event and not is_slight else None

    async def _post(self, session: aiohttp.ClientSession, event_id: str, body: bytes) -> int | str:
        """The status, or the kind of failure: its message would quote the URL, which is often a secret."""
        timestamp = str(int(time.time()))
        headers = {
            "content-type": "application/json",
            "webhook-id": event_id,
            "webhook-timestamp": timestamp,
            "webhook-signature": signature(self._settings.webhook_secret or "", event_id, timestamp, body),
        }
        try:
            async with session.post(
                self._settings.webhook or "", data=body, headers=headers, allow_redirects=False
            ) as reply:
                return reply.status
        except (aiohttp.ClientError, OSError, ValueError) as error:
            return type(error).__name__
