"""Bluesky's live stream, as deliveries to a store."""

import asyncio
import logging
import math
import queue
import threading
from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing, suppress
from urllib.parse import urlsplit

from streamer.errors import StoreDamagedError, StoreUnavailableError
from streamer.jobs.live import Delivery
from streamer.readers.jetstream_live import JetstreamBatch, follow_jetstream
from streamer.readers.settings import ReadSettings
from streamer.store.store import Store

_BATCHES_AHEAD = 20

log = logging.getLogger(__name__)


def cursor_name(url: str) -> str:
    """A cursor may be a sequence number, which means nothing to another server."""
    parts = urlsplit(url)
    return f"jetstream:{parts.hostname}{parts.path}"


def deliveries(store: Store, url: str, reading: ReadSettings | None, cursor: int | None) -> Iterator[Delivery]:
    """From the cursor given, or else from the store's. A thread reads on while a batch is traced."""
    name = cursor_name(url)
    start = store.offsets().get(name) if cursor is None else cursor
    ahead: queue.Queue[JetstreamBatch | Exception] = queue.Queue(_BATCHES_AHEAD)

    async def read() -> None:
        try:
            async for batch in jetstream_batches(url, reading, start):
                ahead.put(batch)
        except Exception as error:  # raised below, in the thread that can act on it
            ahead.put(error)

    threading.Thread(target=asyncio.run, args=(read(),), name="jetstream", daemon=True).start()
    while not isinstance(batch := ahead.get(), Exception):
        count_gap(store, batch)
        yield Delivery(batch.records, {} if batch.cursor is None else {name: batch.cursor})
    raise batch


def count_gap(store: Store, batch: JetstreamBatch) -> None:
    if seconds := math.ceil(batch.skipped_seconds):
        with suppress(StoreUnavailableError, StoreDamagedError):  # the log has it too
            store.transact(lambda transaction: transaction.counts.update(skipped_seconds=seconds))


async def jetstream_batches(
    url: str, reading: ReadSettings | None, cursor: int | None
) -> AsyncIterator[JetstreamBatch]:
    async with aclosing(follow_jetstream(url, reading, cursor=cursor)) as batches:
        async for batch in batches:
            if batch.rejected:
                log.warning("%d events rejected, the first because %s", len(batch.rejected), batch.rejected[0].reason)
            yield batch
