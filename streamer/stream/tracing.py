"""Traces the stream's next round, whoever read its records, and sends its events out."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress

from streamer.copies.outcome import Outcome
from streamer.errors import StoreUnavailableError
from streamer.events import Event
from streamer.records import Post
from streamer.store.line import Ticket
from streamer.store.rounds import BEGINNING, POSTS_PER_ROUND, Round, Rounds
from streamer.stream.frontier import Frontier
from streamer.stream.intake import Intake
from streamer.stream.kafka.agent import Agent
from streamer.stream.kafka.delivery import deliver
from streamer.stream.kafka.messages import Partition
from streamer.stream.offsets import Offsets
from streamer.stream.services import Services

Ends = Callable[[], Awaitable[Mapping[Partition, int] | None]]
"""Where each input partition ends now, once that is known."""

_RENEWAL_SECONDS = 1.0
_MANY_RECORDS = POSTS_PER_ROUND // 4
_BACKLOG_SECONDS = 0.5  # spent on what a round leaves; the rest is done between later rounds


class RoundTracing:
    def __init__(self, services: Services, intake: Intake, agent: Agent, ends: Ends) -> None:
        self.watermark: int | None = None
        self.is_behind = asyncio.Event()
        """Whether the last round was so large that more are likely to wait."""
        self._services = services
        self._shared, self._health = services.shared, services.health
        self._intake = intake
        self._agent = agent
        self._ends = ends
        self._frontier = Frontier()
        self._settled: dict[int, int | None] = {}
        self._traced = BEGINNING

    async def next_round(self, lane: int = 0) -> bool:
        """1. Claim it. 2. Trace it. 3. Deliver its events. 4. Give it up. False if no round is due.

        A worker that dies on the way leaves the round to another, for which its posts are redeliveries.
        """
        claimed = await self._claim(lane)
        (self.is_behind.set if claimed and len(claimed.records) > _MANY_RECORDS else self.is_behind.clear)()
        if claimed is None:
            return False
        renewing = asyncio.create_task(self._renew(claimed))
        try:
            with self._services.metrics.batch_seconds.time():
                tickets = [claimed.ticket]
                outcome = await self._health.persist(
                    "tracing", lambda: self._services.on_batch_thread(self._trace, claimed, tickets, lane=lane)
                )
                await self._deliver(outcome)
                deadline = time.monotonic() + _BACKLOG_SECONDS
                while outcome.left_tasks and time.monotonic() < deadline and await self.catch_up():
                    pass
                await asyncio.to_thread(Rounds(self._shared.store).finish, claimed)
        finally:
            renewing.cancel()
        reposts = sum(event.kind == "repost" for event in outcome.copies)
        self._services.metrics.posts.inc(sum(type(record) is Post for record in claimed.records))
        self._services.metrics.copies.inc(len(outcome.copies) - reposts)
        self._services.metrics.reposts.inc(reposts)
        return True

    async def catch_up(self) -> bool:
        """A step of the store's backlog. False if there is none."""
        # Not on a batch thread: there it could wait for the ticket of a round that is itself waiting for the thread.
        if outcome := await asyncio.to_thread(self._shared.tracer.step):
            await self._deliver(outcome)
        return outcome is not None

    async def traced(self, read: int | None) -> int | None:
        """The time up to which the stream is traced, where it has been read up to this one."""
        if read is None:
            return None
        oldest = await asyncio.to_thread(Rounds(self._shared.store).oldest)
        self._traced = read if oldest is None else max(self._traced, oldest - 1)
        return None if self._traced == BEGINNING else min(read, self._traced)

    async def _claim(self, lane: int) -> Round | None:
        """Only what had come by the last look: a producer's messages reach their partitions some moments apart."""
        store = self._shared.store
        newest = await asyncio.to_thread(Rounds(store).newest)
        settled, self._settled[lane] = self._settled.get(lane), newest
        if settled is None or newest is None:
            return None
        through, urgent = BEGINNING, []
        if newest > BEGINNING:  # or there are only deletions, and rounds whose workers may have died
            if (ends := await self._ends()) is None:
                return None
            progress = Offsets(await asyncio.to_thread(store.offsets))
            self._frontier.advance(ends, progress, is_paused=self._agent.is_rebalancing)
            through, urgent = min(settled, self._frontier.time), self._intake.urgent(self._frontier)
        return await self._services.on_batch_thread(Rounds(store).claim, through, urgent, lane=lane)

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

    async def _renew(self, claimed: Round) -> None:
        while True:
            await asyncio.sleep(_RENEWAL_SECONDS)
            with suppress(StoreUnavailableError):
                await asyncio.to_thread(Rounds(self._shared.store).renew, claimed)
