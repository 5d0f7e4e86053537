"""Webhooks from `serve`, which has no Kafka to queue them: it follows the store's feed."""

import asyncio
import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Self, TypeVar

from msgspec import json

from streamer.copies.tracer import Tracer
from streamer.errors import StreamerError
from streamer.jobs.webhook_settings import WebhookSettings
from streamer.jobs.webhooks import ReceiverGoneError, WebhookSender
from streamer.review.silenced import is_muted
from streamer.store.outbox import News
from streamer.web.events import EventType, events_of

Result = TypeVar("Result")

_PLACE = b"webhook:place"  # the last entry of the feed that was delivered: one id
_TYPES: tuple[EventType, ...] = "cascade", "topic", "group", "alert", "decision"
_POLL_SECONDS = 0.2
_RETRY_SECONDS = 2.0
_MOST_WAITING = 100_000

log = logging.getLogger(__name__)


class WebhookRelay:
    """The feed keeps minutes, so entries wait here for a failing receiver. They name posts only by hash."""

    def __init__(self, tracer: Tracer, settings: WebhookSettings) -> None:
        self._tracer, self._store, self._settings = tracer, tracer.store, settings
        self._place = self._store.keys.derived(_PLACE)
        self._closed = threading.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._run()), name="webhook", daemon=True)
        self._store.connection.call("SET", self._place, self._store.feed.position(), "NX")
        self._start = self._store.connection.call("GET", self._place).decode()

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        self._thread.join()

    async def _run(self) -> None:
        waiting = asyncio.Queue[tuple[str, News]](_MOST_WAITING)
        jobs = [asyncio.create_task(job) for job in (self._follow(waiting), self._deliver(waiting))]
        while not self._closed.is_set() and not any(job.done() for job in jobs):
            await asyncio.sleep(_POLL_SECONDS)
        for job in jobs:
            job.cancel()
            with suppress(asyncio.CancelledError):
                await job

    async def _follow(self, waiting: asyncio.Queue[tuple[str, News]]) -> None:
        place = self._start
        while True:
            entries = await _patiently(self._store.feed.after, place)
            for place, news in entries:
                news.copies = []
                if news.cascades or news.topics or news.groups or news.reviews:
                    await waiting.put((place, news))
            await asyncio.sleep(0 if entries else _POLL_SECONDS)

    async def _deliver(self, waiting: asyncio.Queue[tuple[str, News]]) -> None:
        try:
            async with WebhookSender(self._settings, is_muted=partial(is_muted, self._tracer)) as sender:
                while True:
                    place, news = await waiting.get()
                    for body in await _patiently(self._bodies, news):
                        await sender.deliver(body, int(place.partition("-")[0]) / 1000)
                    await _patiently(self._store.connection.call, "SET", self._place, place)
        except ReceiverGoneError as error:
            log.error("%s", error)

    def _bodies(self, news: News) -> list[bytes]:
        return [json.encode(event) for _, event in events_of(self._tracer, news, _TYPES) if event]


async def _patiently(work: Callable[..., Result], *arguments: object) -> Result:
    while True:
        try:
            return await asyncio.to_thread(work, *arguments)
        except (StreamerError, KeyError):  # an outage, which tracing reports, or half a commit
            await asyncio.sleep(_RETRY_SECONDS)
