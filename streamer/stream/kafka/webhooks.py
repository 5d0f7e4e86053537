"""Reads the output topics for the webhook, in a consumer group of its own.

So Kafka is its queue: a slow receiver never holds up the stream, and a worker that dies takes no event with it.
"""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress

from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.errors import CommitFailedError, IllegalStateError

from streamer.jobs.webhook_settings import WebhookSettings
from streamer.jobs.webhooks import RETRY_SECONDS, ReceiverGoneError, WebhookSender
from streamer.stream.kafka.broker import TopicNames, client_options, explained
from streamer.stream.ops.metrics import Metrics
from streamer.stream.settings import KafkaSettings

log = logging.getLogger(__name__)


class Webhooks:
    def __init__(
        self,
        settings: WebhookSettings,
        kafka: KafkaSettings,
        namespace: str,
        metrics: Metrics,
        is_muted: Callable[[bytes], bool],
    ) -> None:
        self._sender = WebhookSender(settings, lambda outcome: metrics.webhooks.labels(outcome).inc(), is_muted)
        self._kafka = kafka
        self._namespace = namespace

    async def run(self, session_seconds: float) -> None:
        """For ever."""
        names = TopicNames(self._namespace)
        consumer = AIOKafkaConsumer(
            *(names.cascades, names.topics, names.groups, names.alerts),
            **client_options(self._kafka),
            group_id=f"{self._namespace}.webhooks",
            enable_auto_commit=False,
            auto_offset_reset="earliest",
            session_timeout_ms=round(session_seconds * 1000),
            heartbeat_interval_ms=round(session_seconds * 1000 / 4),
            max_poll_interval_ms=3 * RETRY_SECONDS * 1000,
        )
        with explained(self._kafka, "the webhooks' events"):
            try:
                await consumer.start()
                async with self._sender:
                    await self._forward(consumer)
            except ReceiverGoneError as error:
                log.error("%s", error)
            finally:
                await consumer.stop()
        await asyncio.Future()

    async def _forward(self, consumer: AIOKafkaConsumer) -> None:
        while True:
            done: dict[TopicPartition, int] = {}
            for place, messages in (await consumer.getmany(timeout_ms=1000, max_records=100)).items():
                for message in messages:
                    await self._sender.deliver(message.value or b"", message.timestamp / 1000)
                done[place] = messages[-1].offset + 1
            with suppress(CommitFailedError, IllegalStateError):  # another worker has them now, and repeats them
                if done:
                    await consumer.commit(done)
