"""One worker: its parts, the jobs that run side by side, and how it starts and stops."""

import asyncio
import gc
import logging
import tempfile
from collections.abc import Callable, Coroutine, Mapping
from contextlib import AsyncExitStack, aclosing, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from streamer.copies.settings import TraceSettings
from streamer.copies.warm_up import warm_up
from streamer.copies.watermark import ClockGuard
from streamer.errors import StoreDamagedError, StoreUnavailableError, StreamerError, UsageError
from streamer.jobs.upkeep import STANDSTILL_SECONDS, Upkeep, troubles
from streamer.jobs.webhook_settings import WebhookSettings
from streamer.readers.messages import MessageReader
from streamer.readers.settings import ReadSettings
from streamer.store.handover import WORKERS
from streamer.store.settings import StoreSettings
from streamer.stream.clock import StreamClock
from streamer.stream.clustering import Clustering
from streamer.stream.clustering_process import Assignment, Request
from streamer.stream.kafka.agent import Agent
from streamer.stream.kafka.broker import TopicNames, declare_topics
from streamer.stream.kafka.delivery import drain_outbox
from streamer.stream.kafka.history import Extent, History, open_consumer
from streamer.stream.kafka.messages import Partition
from streamer.stream.kafka.producer import Producer, open_producer
from streamer.stream.kafka.safekeeping import Safekeeping
from streamer.stream.kafka.topic_ids import TopicReplacedError, adopt, id_name
from streamer.stream.kafka.webhooks import Webhooks
from streamer.stream.lease import Lease
from streamer.stream.ops.endpoints import serve_endpoints
from streamer.stream.ops.health import Health
from streamer.stream.ops.metrics import Metrics
from streamer.stream.ops.watchdog import Watchdog
from streamer.stream.progress import Progress
from streamer.stream.settings import KafkaSettings, WorkerSettings, seconds
from streamer.stream.shared_store import SharedStore
from streamer.stream.tracing import Tracing
from streamer.times import SECOND
from streamer.topics.settings import TopicSettings

log = logging.getLogger(__name__)

_TICK_SECONDS = 1.0
_HANDOVER_SECONDS = 0.03  # a user's request waits for this
_WRITERS = {"tracing", "repair", "expiry", "the store's check"}  # jobs that a damaged store holds up
# If only these wait, Kafka is up, and new clients may do better.
_NO_EXCUSE = {"start", "delivery", "the outbox", "safekeeping"}
_LEAVING_SECONDS = 20  # within the 30 that Kubernetes allows by default
_SETTLED_SECONDS = 2.0  # topics need not wait for an idle partition as long as expiry, which cannot be undone


@dataclass(frozen=True)
class Setup:
    kafka: KafkaSettings
    store: StoreSettings
    worker: WorkerSettings
    webhooks: WebhookSettings
    reading: ReadSettings
    tracing: TraceSettings
    topics: TopicSettings

    def __post_init__(self) -> None:
        if loops := set(self.worker.topic) & set(TopicNames(self.store.namespace).own):
            raise UsageError(f"--topic {min(loops)} is one of this worker's own outputs")

    @property
    def inputs(self) -> list[str]:
        return sorted(set(self.worker.topic)) or [TopicNames(self.store.namespace).posts]


async def run_worker(setup: Setup, url: str, stopping: asyncio.Event) -> None:
    """Until `stopping` is set. Raises what it cannot wait out, with nothing acknowledged that is not done."""
    health, metrics = Health(), Metrics()
    health.troubles["start"] = "not yet in the consumer group"
    async with AsyncExitStack() as stack:
        await stack.enter_async_context(serve_endpoints(setup.worker, health, metrics))
        starting = asyncio.create_task(_assemble(setup, url, health, metrics, stack))
        await _first_of(starting, asyncio.create_task(stopping.wait()))
        while starting.done() and not stopping.is_set():
            health.troubles = {"start": "not yet in the consumer group"}
            await starting.result()().run(stopping)
        starting.cancel()


async def _assemble(
    setup: Setup, url: str, health: Health, metrics: Metrics, stack: AsyncExitStack
) -> Callable[[], "Worker"]:
    async def open_kafka() -> Producer:
        await declare_topics(setup.kafka, [] if setup.worker.topic else setup.inputs, setup.worker.topic)
        return await stack.enter_async_context(open_producer(setup.kafka, setup.store.namespace, for_posts=False))

    shared = await health.persist("Redis", lambda: asyncio.to_thread(SharedStore, url, setup.store, setup.tracing))
    await health.persist("Redis", lambda: shared.mend(suspected=True))
    producer = await health.persist("Kafka", open_kafka)
    consumer = await health.persist("Kafka", lambda: stack.enter_async_context(open_consumer(setup.kafka)))
    safekeeping = Safekeeping(lambda: shared.store, setup.kafka, producer, consumer)
    shared.restore = safekeeping.restore
    await health.persist("Redis", lambda: shared.mend(suspected=False))
    await asyncio.to_thread(warm_up)
    gc.freeze()  # the libraries' objects would be walked by every full collection
    return partial(
        Worker,
        setup,
        shared,
        producer,
        safekeeping,
        health,
        metrics,
        stack.enter_context(tempfile.TemporaryDirectory()),
    )


async def _first_of(*tasks: asyncio.Task[Any]) -> None:
    for task in (await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED))[0]:
        task.result()


class Worker:
    def __init__(
        self,
        setup: Setup,
        shared: SharedStore,
        producer: Producer,
        safekeeping: Safekeeping,
        health: Health,
        metrics: Metrics,
        scratch: str,
    ) -> None:
        self._setup = setup
        self._shared = shared
        self._producer = producer
        self._safekeeping = safekeeping
        self._health = health
        self._metrics = metrics
        group, self._session_seconds = setup.store.namespace, seconds(setup.worker.session_timeout)
        self._idle_seconds = seconds(setup.worker.idle_timeout)
        inputs = [*setup.inputs, producer.names.entered]
        self._agent = agent = Agent(setup.kafka, group, inputs, self._session_seconds, scratch)
        self._history = History(setup.kafka, group, inputs)
        reader = MessageReader(setup.reading)
        self._tracing = Tracing(shared, reader, producer, self._history, health, metrics, lambda: agent.is_rebalancing)
        self._clustering = Clustering(lambda: Assignment(shared.settings(), setup.topics), metrics)
        self._lease = Lease(shared.store, WORKERS, self._session_seconds)
        self._watchdog = Watchdog(seconds(setup.worker.stall_timeout))
        self._clock = StreamClock()
        self._upkeep: Upkeep | None = None
        self._extents: dict[Partition, Extent] = {}
        self._assignment: set[Partition] | None = None
        self._leads = False

    async def run(self, stopping: asyncio.Event) -> None:
        """Until `stopping` is set, or an input topic is replaced: all that this worker knows of it is then wrong."""
        feeding = asyncio.create_task(self._agent.feed(self._tracing.handle))
        chores = [asyncio.create_task(chore) for chore in self._chores()]
        try:
            await _first_of(feeding, asyncio.create_task(stopping.wait()), *chores)
        except TopicReplacedError as error:
            log.warning("%s, so it is read from its start", error)
        finally:
            for chore in chores:
                chore.cancel()
            self._clustering.stop()
        await self._leave(feeding)

    def _chores(self) -> list[Coroutine[None, None, None]]:
        health, setup = self._health, self._setup
        periodic = {
            "the watchdog": self._watch,
            "the store's check": self._check_store,
            "repair": self._repair,
            "expiry": self._keep_up,
            "clustering": self._cluster,
            "the outbox": self._drain_outbox,
        }
        chores = [health.repeat(job, attempt, _TICK_SECONDS) for job, attempt in periodic.items()]
        chores += [self._agent.stay_in_group(), health.persist("the look at Kafka", self._follow_extents)]
        chores.append(health.repeat("safekeeping", self._keep_safe, _HANDOVER_SECONDS))
        if setup.webhooks.webhook:
            webhooks = Webhooks(setup.webhooks, setup.kafka, setup.store.namespace, self._metrics)
            chores.append(Health().persist("the webhook", lambda: webhooks.run(self._session_seconds)))
        return chores

    async def _leave(self, feeding: asyncio.Task[None]) -> None:
        log.info("leaving the consumer group")
        try:
            async with asyncio.timeout(_TICK_SECONDS if self._health.troubles else _LEAVING_SECONDS):
                await self._agent.leave(feeding)
                with suppress(StreamerError):
                    await self._lease.release()
        except TimeoutError:
            log.warning("leaving unfinished messages for Kafka to deliver again")
        finally:
            feeding.cancel()

    def _own_extents(self) -> dict[Partition, Extent]:
        return {
            partition: extent for partition, extent in self._extents.items() if partition in (self._assignment or ())
        }

    async def _follow_extents(self) -> None:
        async with aclosing(self._history.extents()) as looks:
            while True:
                saved = None
                with suppress(StoreUnavailableError):  # the store's check reports it
                    saved = await asyncio.to_thread(self._shared.store.offsets)
                self._extents = await anext(looks)
                self._health.resolve("the look at Kafka")
                self._metrics.show_lag(self._own_extents())
                for partition, extent in self._own_extents().items():
                    if extent.is_hollow:
                        await self._agent.pass_over(partition, range(extent.committed, extent.end))
                if saved is not None:
                    with suppress(StoreUnavailableError, StoreDamagedError):
                        await self._adopt_topics(saved)
                        await self._read_clock(Progress(saved))
                self._tracing.watermark = present = self._clock.present(self._idle_seconds)
                self._metrics.clock.set((present or 0) / SECOND)
                await asyncio.sleep(_TICK_SECONDS)

    async def _read_clock(self, progress: Progress) -> None:
        entered = self._producer.names.entered  # mostly empty, and then no reason to wait
        extents = {at: extent for at, extent in self._extents.items() if extent.end or at.topic != entered}
        guard, times = ClockGuard(self._shared.store), {progress.time(at) or 0 for at in extents}
        allowed = await asyncio.to_thread(lambda: set(filter(guard.allows, sorted(times, reverse=True))))
        self._clock.observe(extents, progress, allowed.__contains__)

    async def _adopt_topics(self, saved: Mapping[str, int]) -> None:
        store, progress = self._shared.store, Progress(saved)
        for topic, topic_id in self._history.ids.items():
            if saved.get(id_name(topic)) != topic_id and await asyncio.to_thread(adopt, store, topic, topic_id):
                log.warning("the store's offsets were those of an earlier topic %s, and are forgotten", topic)
                return
        for partition, extent in self._extents.items():
            if progress.done(partition) > extent.end:  # the only sign from a broker that gives no ids
                await asyncio.to_thread(adopt, store, partition.topic, None)
                raise TopicReplacedError(partition.topic)

    async def _watch(self) -> None:
        self._agent.check()
        if (assignment := self._agent.assignment()) not in (None, self._assignment):
            self._assignment = assignment
            self._health.troubles.pop("start", None)
            inputs = [str(partition) for partition in sorted(assignment or ()) if partition.topic in self._setup.inputs]
            log.info("reading %s", ", ".join(inputs) or "no partition")
        if self._health.troubles.keys() - _NO_EXCUSE:
            self._watchdog.excuse()
        else:
            self._watchdog.check(self._own_extents() or self._extents)

    async def _check_store(self) -> None:
        store = self._shared.store
        await self._shared.mend(suspected=bool(self._health.troubles.keys() & _WRITERS))
        await asyncio.to_thread(self._metrics.show_store, store)
        self._health.ailments = await asyncio.to_thread(troubles, store)

    async def _keep_up(self) -> bool:
        if self._upkeep is None or self._upkeep.tracer is not self._shared.tracer:
            patience = min(STANDSTILL_SECONDS, seconds(self._setup.worker.stall_timeout))
            self._upkeep = await asyncio.to_thread(Upkeep, self._shared.tracer, patience)
        return await asyncio.to_thread(self._upkeep.step, self._tracing.watermark)

    async def _keep_safe(self) -> bool:
        return self._leads and await self._safekeeping.send()

    async def _repair(self) -> None:
        if not self._agent.is_rebalancing:
            await self._tracing.repair(
                {partition: extent.committed for partition, extent in self._own_extents().items()}
            )

    async def _cluster(self) -> None:
        self._leads = await self._lease.take()
        self._metrics.clusters.set(self._leads)
        if not self._leads:
            self._clustering.stop()
        elif (now := self._clock.present(min(_SETTLED_SECONDS, self._idle_seconds))) is not None:
            request = Request(now, self._clock.is_quiet(self._idle_seconds))
            await self._lease.keep_during(self._clustering.advance(request))

    async def _drain_outbox(self) -> None:
        if self._leads:
            await drain_outbox(self._producer, self._shared.store)
