"""Traces input that has been read whole, and keeps each post's final event."""

import gc
import math
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import closing, contextmanager

from streamer.arrays import distinct
from streamer.copies.outcome import Outcome
from streamer.copies.posts.batch import Batch
from streamer.copies.tracer import Tracer
from streamer.copies.watermark import Clock
from streamer.errors import StreamerError
from streamer.events import CascadeEvent, CopyEvent
from streamer.jobs.lanes import Lanes
from streamer.readers.files import Reading
from streamer.readers.spool import Spool
from streamer.records import Post, Record
from streamer.store.handover import hand_over
from streamer.store.keys import digest
from streamer.store.store import Store

_BATCH_POSTS = 20_000
_BATCH_TEXT_BYTES = 5_000_000
BYTES_WORTH_PROCESSES = 6_000_000
_BATCHES_PER_RETENTION = 8
_BATCHES_BETWEEN_PAUSES = 8

# Measured on tweets; longer posts take more.
_STORE_BYTES_PER_POST = 300
_STORE_BYTES_PER_TEXT_BYTE = 2
_BYTES_PER_EVENT = 1000
_MOST_POSTS_IN_MEMORY = 250_000
_HEADROOM = 1.25  # a key can have several wordings


class FileTracing:
    """Events are held back, since a later edit or repost can still revise them."""

    def __init__(self, tracer: Tracer, reading: Reading, lanes: Lanes) -> None:
        self._lanes = lanes
        self._tracer = tracer
        self._reading = reading
        self._spool = Spool(list[CopyEvent], lambda events: _BYTES_PER_EVENT * len(events))
        if reading.posts > _MOST_POSTS_IN_MEMORY:
            self._spool.spill()  # events that stayed would pin the memory of the batches that they were made in
        self._revised: dict[str, CopyEvent] = {}
        self._settled = True
        self.watch_hits: list[CascadeEvent] = []

    def run(self, after_batch: Callable[[int, int | None], None] = lambda posts, time: None) -> None:
        """`after_batch` is told how many more posts are done, and at each pause the stream's time.

        A pause lets every batch in hand finish. All that could depend on their pace happens there, so a run can be
        repeated to the byte.
        """
        tracer, store, clock = self._tracer, self._tracer.store, Clock(self._tracer.store)
        self._check_room(store)
        store.keeps_feed = False
        running: deque[tuple[int, Future[Outcome]]] = deque()
        now, keeps_outbox = None, store.state().keeps_outbox
        # What a watchlist takes for a claim depends on the posts that it has seen before.
        one_by_one = bool(store.retention or keeps_outbox or tracer.watchlist.by_id())
        if not one_by_one and self._reading.text_bytes > BYTES_WORTH_PROCESSES:
            self._lanes.start_processes()
        self._lanes.open(tracer)

        def finish(leaving: int) -> None:
            while len(running) > leaving:
                posts, outcome = running.popleft()
                self._spool.extend([outcome.result().copies])
                self._note(outcome.result())
                after_batch(posts, None)

        def pause() -> None:
            finish(0)
            while outcome := tracer.step():
                self._note(outcome)
            after_batch(0, now)

        with _tuned_for_batches(), closing(self._lanes) as lanes:
            for number, records in enumerate(self._batches()):
                batch = tracer.batch(records)
                is_alone = one_by_one or _takes_back(batch)
                if number and (is_alone or number % _BATCHES_BETWEEN_PAUSES == 0):
                    pause()
                if not number and not store.retention:
                    self._reserve(store, batch)
                now = clock.observe(batch.own_times) or now
                while now is not None and tracer.sweep(min([now, *batch.times[:1]])):
                    pass
                running.append((len(batch.posts), lanes.submit(batch, now, here=is_alone)))
                finish(0 if is_alone else lanes.width)
                if keeps_outbox:
                    hand_over(store, records)
            pause()

    def events(self) -> Iterator[list[CopyEvent]]:
        """Each post's final event, in time order."""
        given: set[int] = set()
        for events in self._spool if self._settled else map(self._brought_up_to_date, self._batches(), self._spool):
            fresh = {key: event for event in events if (key := hash(event.post_id)) not in given}
            given.update(fresh)
            yield list(fresh.values())

    def close(self) -> None:
        self._spool.close()

    def _note(self, outcome: Outcome) -> None:
        self._revised |= {event.post_id: event for event in outcome.revisions}
        self._settled &= not outcome.revisions and all(event.event != "rerooted" for event in outcome.cascades)
        self.watch_hits += [event for event in outcome.cascades if event.event == "watchlist"]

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
        count = math.ceil(max(reading.posts / _BATCH_POSTS, reading.text_bytes / _BATCH_TEXT_BYTES))
        size = math.ceil(reading.posts / (count + count % 2)) if count > 1 else _BATCH_POSTS  # two lanes end together
        for records in _whole_instants(reading.batches(size)):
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
        """Sizes the index for input like this, which is far cheaper than growing it."""
        keys, size = len(distinct(sample.read.window_hashes)), sum(len(post.text.encode()) for post in sample.posts)
        store.window_index.reserve(int(_HEADROOM * keys * self._reading.text_bytes / (size + 1)), keys)


def _takes_back(batch: Batch) -> bool:
    return bool(batch.deleted or batch.deleted_authors) or any(post.edited_at for post in batch.posts)


def _whole_instants(batches: Iterable[list[Record]]) -> Iterator[list[Record]]:
    """Moves the posts of a batch's last instant to the next, so that none comes late for being in a later row."""
    held: list[Record] = []
    for records in batches:
        cut, last = len(held), getattr(held[-1], "time", None) if held else None
        while cut and last is not None and getattr(held[cut - 1], "time", None) == last:
            cut -= 1
        if not cut and len(held) > 3 * _BATCH_POSTS:
            cut = len(held)
        if cut:
            yield held[:cut]
        held = held[cut:] + records
    if held:
        yield held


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
def _tuned_for_batches() -> Iterator[None]:
    thresholds, interval = gc.get_threshold(), sys.getswitchinterval()
    gc.set_threshold(1_000_000)  # a batch makes millions of objects and no cycles
    sys.setswitchinterval(0.0005)  # a thread that Redis has answered must soon get to send it more
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
        sys.setswitchinterval(interval)
