"""Takes a worker's messages into the store, replays those that Redis has lost, and acknowledges those that are done."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Mapping
from contextlib import aclosing
from dataclasses import dataclass

from streamer.copies.watermark import Watermark
from streamer.errors import StoreBehindError
from streamer.readers.messages import MessageReader
from streamer.store.rounds import BEGINNING, Deposit, Rounds
from streamer.stream.frontier import Frontier
from streamer.stream.kafka.agent import Agent
from streamer.stream.kafka.delivery import deliver
from streamer.stream.kafka.history import History
from streamer.stream.kafka.messages import Message, Partition, ReadMessages, read_messages, spans
from streamer.stream.offsets import Offsets, time_name
from streamer.stream.services import Services

log = logging.getLogger(__name__)

# Kafka hands over a megabyte of each partition in turn, and posts can be put in order only once all have had theirs.
_MOST_BYTES_WAITING = 16_000_000
_LONGEST_HELD_SECONDS = 20  # as when another topic brings an archive
_TICK_SECONDS = 0.05


@dataclass
class _Waiting:
    deposit: Deposit
    offsets: dict[Partition, int]
    size: int
    since: float


class Intake:
    def __init__(self, services: Services, reader: MessageReader, agent: Agent, history: History) -> None:
        self.is_leaving = False
        self.is_waiting = asyncio.Event()
        """Whether any of its messages are in the store and not yet acknowledged."""
        self._services = services
        self._shared, self._health = services.shared, services.health
        self._readers = {services.producer.names.entered: MessageReader()}  # those were read when they were entered
        self._reader = reader
        self._agent = agent
        self._history = history
        self._turn = asyncio.Lock()
        self._times: dict[Partition, Watermark] = {}
        self._waiting: deque[_Waiting] = deque()

    @property
    def is_replaying(self) -> bool:
        return "the stream" in self._health.troubles

    async def take_in(self) -> None:
        while True:
            messages = await self._agent.take()
            async with self._turn:
                await self._health.persist("intake", lambda: self._take(messages))  # noqa: B023 - awaited at once

    async def acknowledge(self) -> None:
        """In order, once their events are delivered. A rebalance cannot wait for that, and the store has them safe."""
        rounds = Rounds(self._shared.store)
        while self._waiting and (
            (self._agent.is_rebalancing and not self.is_leaving)
            or await asyncio.to_thread(rounds.is_delivered, self._waiting[0].deposit)
        ):
            self._agent.acknowledge(self._waiting.popleft().offsets)
        if not self._waiting:
            self.is_waiting.clear()

    async def repair(self, committed: Mapping[Partition, int]) -> None:
        """Replays what Kafka has committed and Redis lacks, even where no new message comes to show it."""
        if await self._missing(committed):
            async with self._turn:
                await self._replay(committed)

    def urgent(self, frontier: Frontier) -> list[str]:
        """The pieces that can wait no longer for slower partitions."""
        held = next((one for one in self._waiting if one.deposit.newest > frontier.time), None)
        if held is None:
            return []
        blocks_itself = (
            self._is_full() and held is self._waiting[0] and frontier.slowest in (self._agent.assignment() or ())
        )
        is_overdue = time.monotonic() - held.since > _LONGEST_HELD_SECONDS and held is self._waiting[0]
        return held.deposit.pieces if self.is_leaving or blocks_itself or is_overdue else []

    def _await_delivery(self, waiting: _Waiting) -> None:
        self._waiting.append(waiting)
        self.is_waiting.set()

    def _is_full(self) -> bool:
        return sum(one.size for one in self._waiting) > _MOST_BYTES_WAITING

    async def _take(self, messages: list[Message]) -> None:
        covered = spans(messages)
        since = {partition: offsets.start for partition, offsets in covered.items()}
        stops = {partition: offsets.stop for partition, offsets in covered.items()}
        while True:
            try:
                return await self._deposit(messages, since, stops, stops)
            except StoreBehindError:
                if not await self._replay(since):
                    # Redis's offsets stay behind, so the next owner replays these too.
                    return self._await_delivery(_Waiting(Deposit([], BEGINNING), stops, 0, time.monotonic()))

    async def _deposit(
        self,
        messages: list[Message],
        since: Mapping[Partition, int],
        reached: Mapping[Partition, int],
        to_acknowledge: dict[Partition, int],
    ) -> None:
        while self._is_full():
            await asyncio.sleep(_TICK_SECONDS)
        contents, times = await self._services.on_batch_thread(self._read, messages)
        await self._health.persist("delivery", lambda: deliver(self._services.producer, contents.rejected))
        least, progress = ({str(partition): at for partition, at in named.items()} for named in (since, reached))
        deposit = await self._services.on_batch_thread(
            Rounds(self._shared.store).deposit, contents.records, least, progress | times
        )
        size = sum(len(message.value or b"") for message in messages)
        self._await_delivery(_Waiting(deposit, to_acknowledge, size, time.monotonic()))
        self._services.metrics.rejections.inc(len(contents.rejected))

    def _read(self, messages: list[Message]) -> tuple[ReadMessages, dict[str, int]]:
        """Also the time that each partition has come to."""
        contents, times = read_messages(lambda topic: self._readers.get(topic, self._reader), messages), {}
        for partition, moments in contents.times.items():
            watermark = self._times.setdefault(partition, Watermark(None, self._shared.store.retention))
            if (now := watermark.observe(moments)) is not None:
                times[time_name(partition)] = now
        return contents, times

    async def _missing(self, until: Mapping[Partition, int]) -> dict[Partition, range]:
        progress = Offsets(await asyncio.to_thread(self._shared.store.offsets))
        gaps = {partition: range(progress.done(partition), stop) for partition, stop in until.items()}
        return {partition: gap for partition, gap in gaps.items() if gap}

    async def _replay(self, until: Mapping[Partition, int]) -> bool:
        """False if it gave way to a rebalance, which would otherwise wait for it."""
        try:
            while gaps := await self._missing(until):
                if self._agent.is_rebalancing:
                    return False
                await self._shared.refresh()
                try:
                    await self._fill(gaps)
                except StoreBehindError:
                    log.warning("Redis has lost writes again, during the replay")
            while self._waiting and not self._agent.is_rebalancing:
                await asyncio.sleep(_TICK_SECONDS)
            return True
        finally:
            self._health.resolve("the stream")

    async def _fill(self, gaps: dict[Partition, range]) -> None:
        at, is_announced = {partition: gap.start for partition, gap in gaps.items()}, False
        async with aclosing(self._history.read(gaps)) as batches:
            async for messages, reached in batches:
                if messages and not is_announced:
                    is_announced = True
                    await self._announce(gaps)
                await self._deposit(messages, at, reached, {})
                self._services.metrics.replayed.inc(len(messages))
                at |= reached
                if self._agent.is_rebalancing:
                    return

    async def _announce(self, gaps: dict[Partition, range]) -> None:
        await asyncio.to_thread(self._shared.store.raise_revisions)
        for partition in gaps:
            self._times.pop(partition, None)
        listed = ", ".join(f"{partition} from offset {gap.start}" for partition, gap in sorted(gaps.items()))
        self._health.report("the stream", f"Redis has less than Kafka has committed, so replaying {listed}")
