"""Feeds a store as records arrive, without Kafka: for POST /api/posts, `streamer follow` and `streamer demo`."""

import logging
import threading
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, Self

from msgspec.structs import replace

from streamer.copies.tracer import Outcome, Tracer
from streamer.copies.watermark import Watermark
from streamer.errors import StoreUnavailableError
from streamer.records import Post, Record
from streamer.times import SECOND
from streamer.topics.monitor import TopicMonitor
from streamer.topics.settings import TopicSettings

_RETRY_SECONDS = 1.0
_IDLE_SECONDS = 10.0  # the last deletions must leave the topics even if no batch follows

log = logging.getLogger(__name__)


class Delivery(NamedTuple):
    """Records, and how far their source has been read. Both are saved in one commit."""

    records: Sequence[Record]
    offsets: Mapping[str, int]


Feed = Iterable[Sequence[Record] | Delivery]


class LiveJob:
    """Clustering and expiry run in a thread of their own, woken by each batch, so tracing never waits for a run."""

    def __init__(self, tracer: Tracer, topic_settings: TopicSettings | None = None) -> None:
        self._tracer = tracer
        self._topic_settings = topic_settings
        self._watermark = Watermark(tracer.store.state().clock)
        self._one_batch = threading.Lock()
        self._advanced, self._closed = threading.Event(), threading.Event()
        self._keeper = threading.Thread(target=self._keep_house, name="housekeeping", daemon=True)

    def __enter__(self) -> Self:
        self._keeper.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        self._advanced.set()
        with self._one_batch:
            self._keeper.join()

    def process(self, records: Sequence[Record], offsets: Mapping[str, int] | None = None) -> Outcome:
        with self._one_batch:
            stamped = _stamped(records)
            # Where Kafka workers keep the store, its clock is theirs: ours could expire what they have yet to read.
            if self._tracer.store.state().keeps_outbox:
                return self._tracer.process(stamped, None, offsets)
            now = self._watermark.observe(record.time for record in stamped if isinstance(record, Post))
            outcome = self._tracer.process(stamped, now, offsets)
            self._advanced.set()
            return outcome

    def consume(self, feed: Feed) -> None:
        """Until the feed ends or the job is closed. While Redis is away, the feed waits."""
        for batch in feed:
            records, offsets = batch if isinstance(batch, Delivery) else (batch, None)
            while not self._closed.is_set() and not self._stored(records, offsets):
                self._closed.wait(_RETRY_SECONDS)
            if self._closed.is_set():
                return

    def _stored(self, records: Sequence[Record], offsets: Mapping[str, int] | None) -> bool:
        try:
            self.process(records, offsets)
        except StoreUnavailableError as error:
            log.warning("%s; trying again", error)
            return False
        return True

    def _keep_house(self) -> None:
        monitor = None
        self._advanced.wait()
        while True:
            self._advanced.clear()
            if self._closed.is_set():
                return
            try:
                if (now := self._tracer.store.state().clock) is not None:
                    monitor = monitor or TopicMonitor(self._tracer.store, self._topic_settings)
                    monitor.advance(now)
                while self._tracer.sweep() and not self._closed.is_set():
                    pass
            except Exception as error:  # tracing goes on, and this is tried again
                log.error(
                    "clustering or expiry failed: %s", error, exc_info=not isinstance(error, StoreUnavailableError)
                )
                self._closed.wait(_RETRY_SECONDS)
            else:
                self._advanced.wait(_IDLE_SECONDS)


def _stamped(records: Sequence[Record]) -> list[Record]:
    """A post that has no time gets that of its arrival, a microsecond apart so that the batch keeps its order."""
    first = round(time.time() * SECOND) - len(records)
    return [
        replace(record, observed_at=first + place) if isinstance(record, Post) and record.time is None else record
        for place, record in enumerate(records)
    ]
