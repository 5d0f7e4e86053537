"""Replays records with the gaps that their own times had."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterable

from streamer.records import Post, Record
from streamer.times import SECOND

_TICK_SECONDS = 0.02


async def paced(batches: Iterable[list[Record]], speed: float | None) -> AsyncIterator[list[Record]]:
    """Splits batches in time order so that none comes before it is due. With no speed they come as they are."""
    started, first = time.monotonic(), None
    for batch in batches:
        start = 0
        for position, record in enumerate(batch if speed else ()):
            if not speed or not isinstance(record, Post) or record.time is None:
                continue
            first = record.time if first is None else first
            due = started + (record.time - first) / SECOND / speed
            if due > time.monotonic():
                if position > start:
                    yield batch[start:position]
                start = position
                await asyncio.sleep(max(due - time.monotonic(), _TICK_SECONDS))
        yield batch[start:]
