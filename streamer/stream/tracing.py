"""Traces the stream's next round, whoever read its records, and sends its events out.

1. Claim a round. 2. Trace it. 3. Deliver its events. 4. Give it up. The next is traced while this is delivered.
A worker that dies on the way leaves the round to another, for which its posts are redeliveries.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress

from streamer.copies.outcome import Outcome
from streamer.errors import StoreUnavailableError
from streamer.events import Event
from streamer.records import Post
from streamer.store.line import Ticket
from streamer.store.rounds import BEGINNING, Round, Rounds
from streamer.stream.frontier import Frontier
from streamer.stream.intake import Intake
from streamer.stream.kafka.agent import Agent
from streamer.stream.kafka.delivery import deliver
from streamer.stream.kafka.messages import Partition
from streamer.stream.offsets import Offsets
from streamer.stream.services import Services

Ends = Callable[[], Awaitable[Mapping[Partition, int] | None]]
"""Where each input partition ends now, once that is known."""

_BACKLOG_SECONDS = 0.5  # spent on what a round leaves; the rest is done between later rounds


class RoundTracing:
    def __init__(self, services: Services, intake: Intake, agent: Agent, ends: Ends) -> None:
        self.watermark: int | None = None
        self._services = services
        self._shared, self._health = services.shared, services.health
        self._intake = intake
        self._agent = agent
        self._ends = ends
        self._frontier = Frontier()
        self._settled: int | None = None
        self._traced = BEGINNING
        self._held: dict[bytes, Round] = {}
        self._undelivered: asyncio.Queue[tuple[Round, Outcome]] = asyncio.Queue()
        # A step of the backlog that came between a claim and its tracing would wait for the round's ticket, on the
        # one thread that can use it. So nothing may be awaited from the end of `_claim` to the first try.
        self._claiming = asyncio.Lock()

    async def trace_round(self) -> bool:
        """False if none is due."""
        if (claimed := await self._claim()) is None:
            return False
        self._held[claimed.name], tickets = claimed, [claimed.ticket]
        with self._services.metrics.batch_seconds.time():
            outcome = await self._health.persist(
                "tracing", lambda: self._services.on_batch_thread(self._trace, claimed, tickets)
            )
        await self._undelivered.join()
        self._undelivered.put_nowait((claimed, outcome))
        return True

    async def deliver_round(self) -> bool:
        """Waits for one. If Redis fails meanwhile, the round is left to be claimed again."""
        claimed, outcome = await self._undelivered.get()
        try:
            await self._deliver(outcome)
            deadline = time.monotonic() + _BACKLOG_SECONDS
            while outcome.left_tasks and time.monotonic() < deadline and await self.catch_up():
                pass
            await asyncio.to_thread(Rounds(self._shared.store).finish, claimed)
        finally:
            self._held.pop(claimed.name, None)
            self._undelivered.task_done()
        reposts = sum(event.kind == "repost" for event in outcome.copies)
        self._services.metrics.posts.inc(sum(type(record) is Post for record in claimed.records))
        self._services.metrics.copies.inc(len(outcome.copies) - reposts)
        self._services.metrics.reposts.inc(reposts)
        return True

    async def renew_rounds(self) -> None:
        for claimed in list(self._held.values()):
            with suppress(StoreUnavailableError):
                await asyncio.to_thread(Rounds(self._shared.store).renew, claimed)

    async def catch_up(self) -> bool:
        """A step of the store's backlog. False if there is none."""
        async with self._claiming:
            outcome = await self._services.on_batch_thread(self._shared.tracer.step)
        if outcome:
            await self._deliver(outcome)
        return outcome is not None

    async def traced(self, read: int | None) -> int | None:
        """The time up to which the stream is traced, where it has been read up to this one."""
        if read is None:
            return None
        oldest = await asyncio.to_thread(Rounds(self._shared.store).oldest)
        self._traced = read if oldest is None else max(self._traced, oldest - 1)
        return None if self._traced == BEGINNING else min(read, self._traced)

    async def _claim(self) -> Round | None:
        """Only what had come by the last look: a producer's messages reach their partitions some moments apart."""
        store = self._shared.store
        settled, self._settled = self._settled, await asyncio.to_thread(Rounds(store).newest)
        if settled is None or self._settled is None:
            return None
        through, urgent = BEGINNING, []
        if self._settled > BEGINNING:  # or there are only deletions, and rounds whose workers may have died
            if (ends := await self._ends()) is None:
                return None
            progress = Offsets(await asyncio.to_thread(store.offsets))
            self._frontier.advance(ends, progress, is_paused=self._agent.is_rebalancing)
            through, urgent = min(settled, self._frontier.time), self._intake.urgent(self._frontier)
        async with self._claiming:
            return await self._services.on_batch_thread(Rounds(store).claim, through, urgent)

    def _trace(self, claimed: Round, tickets: list[Ticket]) -> Outcome:
        """The round's own ticket serves for the first try."""
        tracer = self._shared.tracer
        batch = tracer.batch(claimed.records)
        return tracer.trace(batch, tickets.pop() if tickets else tracer.store.line.take(), self.watermark)

    async def _deliver(self, outcome: Outcome) -> None:
        events: list[Event] = [*outcome.copies, *outcome.revisions, *outcome.cascades]
        await self._health.persist("delivery", lambda: deliver(self._services.producer, events))
        if outcome.receipts:
            await asyncio.to_thread(self._shared.store.outbox.delivered, *outcome.receipts)
