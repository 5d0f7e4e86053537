"""Bluesky's live stream, into the posts topic."""

import asyncio
import logging

from streamer.errors import StoreUnavailableError
from streamer.jobs.following import count_gap, cursor_name, jetstream_batches
from streamer.readers.settings import ReadSettings
from streamer.records import Record
from streamer.store.store import Store
from streamer.stream.kafka.broker import KafkaUnavailableError
from streamer.stream.kafka.producer import Producer, open_producer
from streamer.stream.settings import KafkaSettings

_RETRY_SECONDS = 2

log = logging.getLogger(__name__)


async def forward(
    kafka: KafkaSettings,
    store: Store | None,
    namespace: str,
    url: str,
    reading: ReadSettings | None,
    cursor: int | None,
) -> None:
    """The cursor is saved in the store, if there is one, once Kafka has the batch."""
    name = cursor_name(url)
    start = store.offsets().get(name) if store and cursor is None else cursor
    async with open_producer(kafka, namespace) as producer:
        async for batch in jetstream_batches(url, reading, start):
            await _send_patiently(producer, batch.records)
            if store and batch.cursor is not None:
                count_gap(store, batch)
                _save_cursor(store, name, batch.cursor)


async def _send_patiently(producer: Producer, records: list[Record]) -> None:
    while True:
        try:
            return await producer.send_records(records)
        except KafkaUnavailableError as error:
            log.warning("%s; trying again", error)
            await asyncio.sleep(_RETRY_SECONDS)


def _save_cursor(store: Store, name: str, cursor: int) -> None:
    try:
        store.connection.call("HSET", store.keys.offsets, name, cursor)
    except StoreUnavailableError as error:  # an older cursor only repeats some posts
        log.warning("the cursor was not saved: %s", error)
