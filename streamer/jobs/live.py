"""Feeds a store as records arrive, without Kafka: for POST /api/posts, `streamer follow` and `streamer demo`."""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import NamedTuple, Self

from msgspec.structs import replace

from streamer.copies.outcome import Outcome
from streamer.copies.tracer import Tracer
from streamer.copies.watermark import Clock
from streamer.errors import StoreDamagedError, StoreUnavailableError, StreamerError
from streamer.groups.background import GroupRefresher
from streamer.jobs.upkeep import Upkeep, show_trouble
from streamer.leads.background import Leads
from streamer.leads.settings import MeaningSettings
from streamer.records import Post, Record
from streamer.review.scout import Scout
from streamer.store.handover import hand_over, workers_run
from streamer.store.journal import State
from streamer.store.lease import Lease
from streamer.store.store import Store
from streamer.store.view import Transaction
from streamer.times import SECOND
from streamer.topics.monitor import TopicMonitor
from streamer.topics.settings import TopicSettings

_RETRY_SECONDS = 1.0
_PATIENCE_SECONDS = 0.3  # the rest of a large deletion is left to the upkeep
_RENEWAL_SECONDS = 60
_UNEVEN_SHARDS = (
    "Redis has lost writes on some shards, so the store takes no posts. Kafka workers refill it by themselves;"
    " without them, restore every node from one backup, or start another --namespace"
)
_LEAST_REST_SECONDS = 0.5
_QUIET_CLUSTERING_SECONDS = 10.0  # the last deletions must leave the topics even if no batch follows
_IDLE_SECONDS = 1.0  # a full Redis and a lost store need seeing to even if no batch follows
_DESERTED_SECONDS = 7 * 24 * 3600  # after which workers are not expected back for their events
_DESERTION_CHECK_SECONDS = 3600

log = logging.getLogger(__name__)


class Delivery(NamedTuple):
    """Records, and how far their source has been read. Both are saved in one commit."""

    records: Sequence[Record]
    offsets: Mapping[str, int]


Feed = Iterable[Sequence[Record] | Delivery]


class LiveJob:
    """Clustering and expiry each run in a thread of their own, so tracing never waits for them.

    While Kafka workers run, both are theirs, and so is the clock: ours could expire what they have yet to read.
    """

    def __init__(
        self, tracer: Tracer, topic_settings: TopicSettings | None = None, meaning: MeaningSettings | None = None
    ) -> None:
        self.leads = Leads(tracer, meaning)
        self.scout = Scout(tracer)
        self._companions = ExitStack()
        self._tracer = tracer
        self._topic_settings = topic_settings
        self._clock, self._birth = Clock(tracer.store), tracer.store.state().birth
        self._upkeep = Upkeep(tracer)
        self._monitor: TopicMonitor | None = None
        self._clustered: State | None = None
        self._clustered_at = 0.0
        self._next_desertion_check = 0.0
        self._one_batch, self._one_renewal = threading.Lock(), threading.Lock()
        self._advanced, self._closed = threading.Event(), threading.Event()
        self.clustering = self._in_a_thread("clustering", self._cluster, self._advanced)
        self.expiry = self._in_a_thread("expiry", self._keep_up, self._closed)

    def __enter__(self) -> Self:
        for companion in self.companions():
            self._companions.enter_context(companion)
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        self._advanced.set()
        with self._one_batch:
            self._companions.close()

    def companions(self) -> list[AbstractContextManager[object]]:
        """What runs beside the batches."""
        return [self.clustering, self.expiry, self.leads, self.scout, GroupRefresher(self._tracer.store)]

    def process(self, records: Sequence[Record], offsets: Mapping[str, int] | None = None) -> Outcome:
        store = self._tracer.store
        with self._one_batch:
            stamped, state = _stamped(records), self._state()
            if state.birth != self._birth:
                self._clock, self._birth = Clock(store), state.birth
            times = (record.time for record in stamped if isinstance(record, Post))
            now = None if state.keeps_outbox and workers_run(store) else self._clock.observe(times)
            try:
                outcome = self._tracer.process(stamped, now, offsets, _PATIENCE_SECONDS)
            except StoreDamagedError:
                show_trouble(store, "shards", _UNEVEN_SHARDS)
                raise
        self._advanced.set()
        if state.keeps_outbox:
            hand_over(store, stamped)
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
        except (StoreUnavailableError, StoreDamagedError) as error:
            log.warning("%s; trying again", error)
            return False
        return True

    def _state(self) -> State:
        """Starts a store afresh that Redis has lost, unless a worker is at it."""
        store = self._tracer.store
        try:
            return store.state()
        except StoreDamagedError as error:
            lease = Lease(store.connection, store.keys.lease("renewal"), _RENEWAL_SECONDS)
            with self._one_renewal:
                if not lease.take():
                    raise
                try:
                    return store.state()
                except StoreDamagedError:
                    log.warning("%s; starting it afresh", error)
                    store.clear()
                    return store.state()
                finally:
                    lease.release()

    @contextmanager
    def _in_a_thread(self, name: str, chore: Callable[[], bool], waker: threading.Event) -> Iterator[None]:
        thread = threading.Thread(target=self._repeat, args=(name, chore, waker), name=name, daemon=True)
        thread.start()
        yield
        thread.join()

    def _repeat(self, name: str, chore: Callable[[], bool], waker: threading.Event) -> None:
        """A chore returns True if it has more to do."""
        failure = ""
        while not self._closed.is_set():
            try:
                more, failure = chore(), ""
            except Exception as error:  # tracing goes on, and this is tried again
                if failure != str(error):
                    log.error("%s waits: %s", name, error, exc_info=not isinstance(error, StreamerError))
                failure = str(error)
                self._closed.wait(_RETRY_SECONDS)
            else:
                waker.wait(0 if more else _IDLE_SECONDS)

    def _cluster(self) -> bool:
        self._advanced.clear()
        store, started = self._tracer.store, time.monotonic()
        state, last = store.state(), self._clustered
        if state.clock is None or workers_run(store):
            return False
        if self._monitor is None or last is None or last.birth != state.birth:
            self._monitor = TopicMonitor(store, self._topic_settings)
        elif last.commits == state.commits and started - self._clustered_at < _QUIET_CLUSTERING_SECONDS:
            return False
        self._monitor.keep_up(state.clock)
        self._clustered, self._clustered_at = state, time.monotonic()
        self._closed.wait(min(_QUIET_CLUSTERING_SECONDS, max(_LEAST_REST_SECONDS, 3 * (self._clustered_at - started))))
        return False

    def _keep_up(self) -> bool:
        state = self._state()
        if workers_run(self._tracer.store):
            return False
        if state.keeps_outbox and time.monotonic() > self._next_desertion_check:
            self._next_desertion_check = time.monotonic() + _DESERTION_CHECK_SECONDS
            _close_deserted_outbox(self._tracer.store)
        return self._tracer.catch_up() | self._upkeep.step()


def _close_deserted_outbox(store: Store) -> None:
    def work(transaction: Transaction) -> None:
        transaction.state.keeps_outbox = False
        transaction.other_writes.append(store.outbox.removal())

    if (oldest := store.outbox.oldest()) is not None and time.time() - oldest > _DESERTED_SECONDS:
        log.warning("no worker has run for a week, so events are no longer kept for Kafka")
        store.transact(work)


def _stamped(records: Sequence[Record]) -> list[Record]:
    """A post that has no time gets that of its arrival, a microsecond apart so that the batch keeps its order."""
    first = round(time.time() * SECOND) - len(records)
    return [
        replace(record, observed_at=first + place) if isinstance(record, Post) and record.time is None else record
        for place, record in enumerate(records)
    ]
