"""Traces input that has been read whole, and keeps each post's final event."""

import gc
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import islice

from streamer.arrays import distinct
from streamer.copies.posts.batch import Batch
from streamer.copies.tracer import Tracer
from streamer.copies.watermark import Watermark
from streamer.errors import StreamerError
from streamer.events import CascadeEvent, CopyEvent
from streamer.readers.files import Reading
from streamer.readers.spool import Spool
from streamer.records import Post, Record
from streamer.store.keys import digest
from streamer.store.store import Store

_BATCH_POSTS = 25_000
_BATCH_TEXT_BYTES = 4_000_000
_BATCHES_PER_RETENTION = 8

# Measured on tweets; longer posts take more.
_STORE_BYTES_PER_POST = 320
_STORE_BYTES_PER_TEXT_BYTE = 2
_BYTES_PER_EVENT = 1000
_HEADROOM = 1.25  # a key can have several holders


class Tracing:
    """Events are held back, since a later edit or repost can still revise them."""

    def __init__(self, tracer: Tracer, reading: Reading) -> None:
        self._tracer = tracer
        self._reading = reading
        self._spool = Spool(list[CopyEvent], lambda events: _BYTES_PER_EVENT * len(events))
        self._revised: dict[str, CopyEvent] = {}
        self._settled = True
        self.watch_hits: list[CascadeEvent] = []

    def run(self, after_batch: Callable[[int, int | None], None] = lambda posts, time: None) -> None:
        """`after_batch` is told how many posts the batch had, and the stream's time."""
        tracer, watermark = self._tracer, Watermark()
        self._check_room(tracer.store)
        tracer.store.keeps_feed, reserved = False, tracer.store.retention is not None
        with _rare_collection(), ThreadPoolExecutor(1, "preparer") as preparer:
            batches = (preparer.submit(tracer.prepare, records) for records in self._batches())
            coming = deque(islice(batches, 2))

            def work_ahead() -> None:
                """While Redis commits a batch, the next is drafted, and then the words of the one after are read."""
                if coming:
                    coming[0].result().draft_ahead()
                coming.extend(islice(batches, 1))

            while coming:
                batch = coming.popleft().result()
                if batch.posts and not reserved:
                    self._reserve(tracer.store, batch)
                    reserved = True
                watermark.observe(post.time for post in batch.posts[:2])
                while tracer.sweep(watermark.time):
                    pass
                watermark.observe(post.time for post in batch.posts[2:][-20:])
                outcome = tracer.process(batch, watermark.time, meanwhile=work_ahead)
                self._spool.extend([outcome.copies])
                self._revised |= {event.post_id: event for event in outcome.revisions}
                self._settled &= not outcome.revisions and all(event.event != "rerooted" for event in outcome.cascades)
                self.watch_hits += [event for event in outcome.cascades if event.event == "watchlist"]
                after_batch(len(batch.posts), watermark.time)

    def events(self) -> Iterator[list[CopyEvent]]:
        """Each post's final event, in time order."""
        given: set[int] = set()
        for events in self._spool if self._settled else map(self._brought_up_to_date, self._batches(), self._spool):
            fresh = {key: event for event in events if (key := hash(event.post_id)) not in given}
            given.update(fresh)
            yield list(fresh.values())

    def close(self) -> None:
        self._spool.close()

    def _brought_up_to_date(self, records: list[Record], spooled: list[CopyEvent]) -> list[CopyEvent]:
        posts = [(digest(record.id), record) for record in records if isinstance(record, Post)]
        view = self._tracer.store.view()
        stored = view.load_posts(key for key, _ in posts)
        # An edited post has its place where its present text was read.
        ids = [post.id for key, post in posts if key not in stored or stored[key].text == post.text]
        present = {event.post_id: event for event in self._tracer.events(view, stored.values())}
        first = {event.post_id: event for event in spooled}
        final = []
        for post_id in ids:
            event = self._revised.get(post_id) or first.get(post_id)
            # The store has the present sources and origins, but not those that have since expired.
            if event and post_id in present and len(present[post_id].matches) >= len(event.matches):
                event = present[post_id]
            final += [event] if event and event.matches else []
        return final

    def _batches(self) -> Iterator[list[Record]]:
        reading, retention = self._reading, self._tracer.store.retention
        size = max(1, min(_BATCH_POSTS, _BATCH_TEXT_BYTES * reading.posts // max(1, reading.text_bytes)))
        for records in reading.batches(size):
            yield from _spanning(records, retention // _BATCHES_PER_RETENTION) if retention else [records]

    def _check_room(self, store: Store) -> None:
        reading = self._reading
        if store.retention is None:
            needed = reading.posts * _STORE_BYTES_PER_POST + reading.text_bytes * _STORE_BYTES_PER_TEXT_BYTE
            if needed > (free := store.free_memory()):
                raise StreamerError(
                    f"the index of {reading.posts:,} posts needs about {needed / 1e6:,.0f} MB, and Redis has room for"
                    f" {free / 1e6:,.0f} MB: keep only the recent posts with --retention, such as --retention 7d"
                )

    def _reserve(self, store: Store, sample: Batch) -> None:
        """Sizes the indexes for input like this, which is far cheaper than growing them."""
        keys, size = len(distinct(sample.read.window_hashes)), sum(len(post.text.encode()) for post in sample.posts)
        store.window_index.reserve(int(_HEADROOM * keys * self._reading.text_bytes / (size + 1)))
        store.author_index.postings.reserve(self._reading.posts)


def _spanning(records: list[Record], span: int) -> Iterator[list[Record]]:
    """Cuts a batch in time order so that expiry can keep pace with it."""
    times = [getattr(record, "time", None) for record in records]
    start = 0
    for position, time in enumerate(times):
        if time is not None and (opened := times[start]) is not None and time - opened > span:
            yield records[start:position]
            start = position
        elif times[start] is None:
            times[start] = time
    yield records[start:]


@contextmanager
def _rare_collection() -> Iterator[None]:
    """A batch makes millions of objects and no cycles, and looking for cycles among them takes a third of the time."""
    thresholds = gc.get_threshold()
    gc.set_threshold(1_000_000)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
