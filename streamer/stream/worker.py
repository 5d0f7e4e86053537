"""One worker: the jobs that run side by side, and how it stops."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any

from aiokafka import TopicPartition

from streamer.errors import StoreUnavailableError, StreamerError
from streamer.groups.background import GroupRefresher
from streamer.jobs.upkeep import STANDSTILL_SECONDS, Upkeep, troubles
from streamer.leads.background import Leads
from streamer.readers.messages import MessageReader
from streamer.review.queue import Queue
from streamer.review.scout import Scout
from streamer.review.silenced import is_muted
from streamer.store.handover import WORKERS
from streamer.stream.clustering import Clustering
from streamer.stream.clustering_process import Assignment, Request
from streamer.stream.intake import Intake
from streamer.stream.kafka.agent import Agent
from streamer.stream.kafka.broker import explained
from streamer.stream.kafka.delivery import drain_outbox
from streamer.stream.kafka.history import Extent, History
from streamer.stream.kafka.messages import Partition
from streamer.stream.kafka.topic_ids import TopicReplacedError
from streamer.stream.kafka.webhooks import Webhooks
from streamer.stream.lease import Lease
from streamer.stream.lookout import Lookout
from streamer.stream.ops.health import Health
from streamer.stream.ops.watchdog import Watchdog
from streamer.stream.services import Services
from streamer.stream.settings import seconds
from streamer.stream.setup import Setup
from streamer.stream.tracing import RoundTracing
from streamer.times import SECOND

log = logging.getLogger(__name__)

_TICK_SECONDS = 1.0
_ROUND_SECONDS = 0.025  # between looks for a round that is due
_IDLE_ROUND_SECONDS = 0.5
_ACKNOWLEDGE_SECONDS = 0.2
_HANDOVER_SECONDS = 0.03  # a user's request waits for this
# Jobs that a damaged store holds up.
_WRITERS = {"intake", "tracing", "the backlog", "repair", "expiry", "the store's check"}
# If only these wait, Kafka is up, and new clients may do better.
_NO_EXCUSE = {"start", "delivery", "the outbox", "safekeeping"}
_LEAVING_SECONDS = 20  # within the 30 that Kubernetes allows by default
_SETTLED_SECONDS = 2.0  # topics need not wait for an idle partition as long as expiry, which cannot be undone


async def first_of(*tasks: asyncio.Task[Any]) -> None:
    for task in (await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED))[0]:
        task.result()


class Worker:
    def __init__(self, setup: Setup, services: Services) -> None:
        self._setup = setup
        self._shared = shared = services.shared
        self._producer = producer = services.producer
        self._consumer = services.consumer
        self._safekeeping = services.safekeeping
        self._health = services.health
        self._metrics = metrics = services.metrics
        group, self._session_seconds = setup.store.namespace, seconds(setup.worker.session_timeout)
        self._idle_seconds = seconds(setup.worker.idle_timeout)
        inputs = [*setup.inputs, producer.names.entered]
        self._agent = agent = Agent(setup.kafka, group, inputs, self._session_seconds, services.scratch)
        history = History(setup.kafka, group, inputs)
        self._intake = Intake(services, MessageReader(setup.reading), agent, history)
        self._tracing = RoundTracing(services, self._intake, agent, self._ends)
        self._clustering = Clustering(lambda: Assignment(shared.settings(), setup.topics), metrics)
        self._lease = Lease(shared.store, WORKERS, self._session_seconds)
        self._watchdog = Watchdog(seconds(setup.worker.stall_timeout))
        self._lookout = Lookout(shared, history, producer.names.entered)
        self._upkeep: Upkeep | None = None
        self._assignment: set[Partition] | None = None
        self._is_leader = asyncio.Event()

    async def run(self, stopping: asyncio.Event) -> None:
        """Until `stopping` is set, or an input topic is replaced: all that this worker knows of it is then wrong."""
        feeding = asyncio.create_task(self._feed())
        chores = [asyncio.create_task(chore) for chore in self._chores()]
        try:
            await first_of(feeding, asyncio.create_task(stopping.wait()), *chores)
        except TopicReplacedError as error:
            log.warning("%s, so it is read from its start", error)
        finally:
            for chore in chores:
                chore.cancel()
            self._clustering.stop()
        await self._leave(feeding)

    async def _feed(self) -> None:
        """A post's way: into the store's pieces, through a round, and out as events. Only then is it acknowledged."""
        stages = self._intake.take_in(), self._trace_rounds(), self._trace_second_rounds(), self._acknowledge()
        jobs = [asyncio.create_task(stage) for stage in stages]
        try:
            await first_of(*jobs)
        finally:
            for job in jobs:
                job.cancel()

    async def _trace_rounds(self) -> None:
        """A worker with nothing of its own waiting looks seldom: only for what others have no time for."""
        while True:
            if not await self._health.persist("the next round", self._tracing.next_round):
                with suppress(TimeoutError):
                    async with asyncio.timeout(_IDLE_ROUND_SECONDS):
                        await self._intake.is_waiting.wait()
                await asyncio.sleep(_ROUND_SECONDS)

    async def _trace_second_rounds(self) -> None:
        """A worker on its own fills its waits for Redis and Kafka. Among others, it would only hold the lock longer."""
        while await self._tracing.is_behind.wait():
            is_alone = self._own_extents() == self._lookout.extents
            if not (is_alone and await self._health.persist("the second round", partial(self._tracing.next_round, 1))):
                await asyncio.sleep(_ROUND_SECONDS if is_alone else _TICK_SECONDS)

    async def _acknowledge(self) -> None:
        while await self._intake.is_waiting.wait():
            await asyncio.sleep(_ACKNOWLEDGE_SECONDS)
            await self._health.persist("acknowledging", self._intake.acknowledge)

    async def _ends(self) -> dict[Partition, int] | None:
        if not (extents := self._lookout.extents):
            return None
        places = [TopicPartition(*partition) for partition, extent in extents.items() if not extent.is_hollow]
        with explained(self._setup.kafka, "the partitions' ends"):
            return {Partition(*place): end for place, end in (await self._consumer.end_offsets(places)).items()}

    async def _present(self, idle_seconds: float) -> int | None:
        read = self._lookout.clock.present(idle_seconds)
        return None if self._intake.is_replaying else await self._tracing.traced(read)

    def _chores(self) -> list[Coroutine[None, None, None]]:
        health, setup = self._health, self._setup
        periodic = {
            "the watchdog": self._watch,
            "the store's check": self._check_store,
            "repair": self._repair,
            "expiry": self._keep_up,
            "clustering": self._cluster,
        }
        chores = [health.repeat(job, attempt, _TICK_SECONDS) for job, attempt in periodic.items()]
        chores += [
            self._agent.stay_in_group(),
            health.persist("the look at Kafka", lambda: self._lookout.run(self._act_on_look)),
            self._as_leader("the backlog", self._tracing.catch_up, 4 * _ROUND_SECONDS),
            self._as_leader("safekeeping", self._safekeeping.send, _HANDOVER_SECONDS),
            self._as_leader("the outbox", lambda: drain_outbox(self._producer, self._shared.store), _TICK_SECONDS),
            self._as_leader("the search for alerts", self._raise_alerts, 0),
            Health().repeat("the search for groups and leads", self._find_groups_and_leads, 0),
        ]
        if setup.webhooks.webhook:
            webhooks = Webhooks(
                setup.webhooks,
                setup.kafka,
                setup.store.namespace,
                self._metrics,
                lambda event: is_muted(self._shared.tracer, event),
            )
            chores.append(Health().persist("the webhook", lambda: webhooks.run(self._session_seconds)))
        return chores

    async def _as_leader(self, job: str, attempt: Callable[[], Awaitable[object]], interval_seconds: float) -> None:
        """One worker does this for all."""

        async def while_leading() -> object:
            return self._is_leader.is_set() and await attempt()

        while await self._is_leader.wait():
            await asyncio.sleep(0 if await self._health.persist(job, while_leading) else interval_seconds)

    async def _leave(self, feeding: asyncio.Task[None]) -> None:
        log.info("leaving the consumer group")
        self._intake.is_leaving = True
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
            partition: extent
            for partition, extent in self._lookout.extents.items()
            if partition in (self._assignment or ())
        }

    async def _act_on_look(self) -> None:
        self._health.resolve("the look at Kafka")
        self._metrics.show_lag(self._own_extents())
        for partition, extent in self._own_extents().items():
            if extent.is_hollow:
                await self._agent.pass_over(partition, range(extent.committed, extent.end))
        with suppress(StoreUnavailableError):  # the store's check reports it
            self._tracing.watermark = await self._present(self._idle_seconds)
        self._metrics.clock.set((self._tracing.watermark or 0) / SECOND)
        self._metrics.idle.set(self._lookout.clock.idle_partitions(self._idle_seconds))

    async def _find_groups_and_leads(self) -> None:
        """In threads of their own, until the store is opened anew."""
        tracer = self._shared.tracer
        await asyncio.to_thread(Queue(tracer.store).configure, self._setup.review)
        with await asyncio.to_thread(Leads, tracer, self._setup.meaning), GroupRefresher(tracer.store):
            while tracer is self._shared.tracer:
                await asyncio.sleep(_TICK_SECONDS)

    async def _raise_alerts(self) -> None:
        """A scout remembers what it has measured, so one that stays at it does a fraction of the work of many."""
        with ExitStack() as stack:
            stack.enter_context(Scout(tracer := self._shared.tracer))
            while self._is_leader.is_set() and tracer is self._shared.tracer:
                await asyncio.sleep(_TICK_SECONDS)
            await asyncio.to_thread(stack.close)  # it may be in the middle of a survey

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
            self._watchdog.check(self._own_extents() or self._lookout.extents)

    async def _check_store(self) -> None:
        store = self._shared.store
        await self._shared.mend(suspected=bool(self._health.troubles.keys() & _WRITERS))
        await asyncio.to_thread(self._metrics.show_store, store)
        self._health.ailments = await asyncio.to_thread(troubles, store)

    async def _keep_up(self) -> bool:
        if self._upkeep is None or self._upkeep.tracer is not self._shared.tracer:
            patience = min(STANDSTILL_SECONDS, seconds(self._setup.worker.stall_timeout))
            self._upkeep = await asyncio.to_thread(Upkeep, self._shared.tracer, patience)
        return await asyncio.to_thread(
            self._upkeep.step, None if self._intake.is_replaying else self._tracing.watermark
        )

    async def _repair(self) -> None:
        if not self._agent.is_rebalancing:
            await self._intake.repair(
                {partition: extent.committed for partition, extent in self._own_extents().items()}
            )

    async def _cluster(self) -> None:
        is_leader = await self._lease.take()
        (self._is_leader.set if is_leader else self._is_leader.clear)()
        self._metrics.clusters.set(is_leader)
        if not is_leader:
            self._clustering.stop()
        elif (now := await self._present(min(_SETTLED_SECONDS, self._idle_seconds))) is not None:
            request = Request(now, self._lookout.clock.is_quiet(self._idle_seconds))
            await self._lease.keep_during(self._clustering.advance(request))
