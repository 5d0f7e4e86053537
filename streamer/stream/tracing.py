"""Takes messages into the store and their events out to Kafka, in the order that loses nothing."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing
from functools import partial

from streamer.copies.tracer import Outcome
from streamer.copies.watermark import Watermark
from streamer.errors import StoreBehindError
from streamer.events import Event
from streamer.readers.messages import MessageReader
from streamer.records import Rejected
from streamer.stream.kafka.delivery import deliver
from streamer.stream.kafka.history import History
from streamer.stream.kafka.messages import Contents, Message, Partition, read_messages, spans
from streamer.stream.kafka.producer import Producer
from streamer.stream.ops.health import Health
from streamer.stream.ops.metrics import Metrics
from streamer.stream.progress import NOTHING_UNSENT, Progress, time_name, unsent_name
from streamer.stream.shared_store import SharedStore

log = logging.getLogger(__name__)

_SWEEPS_PER_TURN = 20  # more posts than a batch can bring, so that expiry keeps up with any backlog


class Tracing:
    """Batches, replays and expiry take turns."""

    def __init__(
        self,
        shared: SharedStore,
        reader: MessageReader,
        producer: Producer,
        history: History,
        health: Health,
        metrics: Metrics,
        is_rebalancing: Callable[[], bool],
    ) -> None:
        self.watermark: int | None = None
        self._shared = shared
        self._reader = reader
        self._producer = producer
        self._history = history
        self._health = health
        self._metrics = metrics
        self._is_rebalancing = is_rebalancing
        self._turn = asyncio.Lock()
        # Always the same thread: the allocator keeps a batch's worth of memory for each thread that has had one.
        self._off_loop = partial(asyncio.get_running_loop().run_in_executor, ThreadPoolExecutor(1, "tracer"))
        self._times: defaultdict[Partition, Watermark] = defaultdict(Watermark)

    async def handle(self, messages: list[Message]) -> None:
        """Once this returns, the messages may be acknowledged."""
        covered = spans(messages)
        since = {partition: offsets.start for partition, offsets in covered.items()}
        offsets = {str(partition): offsets.stop for partition, offsets in covered.items()}

        async def attempt() -> None:
            while True:
                try:
                    return await self._trace(messages, since, offsets)
                except StoreBehindError:
                    if not await self._replay(since):
                        return None  # Redis's offsets stay behind, so the next owner replays these too

        async with self._turn:
            await self._health.persist("tracing", attempt)

    async def repair(self, committed: Mapping[Partition, int]) -> None:
        """Replays what Kafka has committed and Redis lacks, even where no new message comes to show it."""
        if await self._missing(committed):
            async with self._turn:
                await self._replay(committed)

    async def sweep(self) -> bool:
        """True if there is more to expire."""
        async with self._turn:
            for _ in range(_SWEEPS_PER_TURN):
                if not await self._off_loop(self._shared.tracer.sweep, self.watermark):
                    return False
            return True

    async def _trace(self, messages: list[Message], since: Mapping[Partition, int], offsets: dict[str, int]) -> None:
        """1. Commit posts, offsets and outbox together. 2. Deliver the events. 3. Take them out of the outbox."""
        with self._metrics.batch_seconds.time():
            contents, outcome = await self._off_loop(self._commit, messages, since, offsets)
            events: list[Event | Rejected] = [
                *outcome.copies,
                *outcome.revisions,
                *outcome.cascades,
                *contents.rejected,
            ]
            await self._health.persist("delivery", lambda: deliver(self._producer, events))
            if outcome.revisions or outcome.cascades:
                await asyncio.to_thread(self._shared.store.outbox.delivered, outcome.receipt)
        reposts = sum(event.kind == "repost" for event in outcome.copies)
        self._metrics.posts.inc(sum(map(len, contents.times.values())))
        self._metrics.copies.inc(len(outcome.copies) - reposts)
        self._metrics.reposts.inc(reposts)
        self._metrics.rejections.inc(len(contents.rejected))

    def _commit(
        self, messages: list[Message], since: Mapping[Partition, int], offsets: dict[str, int]
    ) -> tuple[Contents, Outcome]:
        contents = read_messages(self._reader, messages)
        watermarks = {partition: self._times[partition].observe(times) for partition, times in contents.times.items()}
        times = {time_name(partition): time for partition, time in watermarks.items() if time is not None}
        least = {str(partition): offset for partition, offset in since.items()}
        return contents, self._shared.tracer.process(contents.records, self.watermark, offsets | times, least)

    async def _missing(self, until: Mapping[Partition, int]) -> dict[Partition, range]:
        progress = Progress(await asyncio.to_thread(self._shared.store.offsets))
        gaps = {partition: range(progress.done(partition), stop) for partition, stop in until.items()}
        return {partition: gap for partition, gap in gaps.items() if gap}

    async def _replay(self, until: Mapping[Partition, int]) -> bool:
        """False if it gave way to a rebalance, which would otherwise wait for it."""
        try:
            while gaps := await self._missing(until):
                if self._is_rebalancing():
                    return False
                await self._shared.refresh()
                try:
                    await self._fill(gaps)
                except StoreBehindError:
                    log.warning("Redis has lost writes again, during the replay")
            return True
        finally:
            self._health.resolve("the stream")

    async def _fill(self, gaps: dict[Partition, range]) -> None:
        at = {partition: gap.start for partition, gap in gaps.items()}
        async with aclosing(self._history.read(gaps)) as batches:
            async for messages, reached in batches:
                if messages:
                    self._announce(gaps, messages)
                offsets = {str(partition): offset for partition, offset in reached.items()}
                await self._trace(messages, at, offsets | {unsent_name(partition): at[partition] for partition in at})
                at |= reached
                if self._is_rebalancing():
                    break
        await self._trace([], at, dict.fromkeys(map(unsent_name, at), NOTHING_UNSENT))

    def _announce(self, gaps: dict[Partition, range], messages: list[Message]) -> None:
        if "the stream" not in self._health.troubles:
            self.watermark = None
            for partition in gaps:
                self._times.pop(partition, None)
        listed = ", ".join(f"{partition} from offset {gap.start}" for partition, gap in sorted(gaps.items()))
        self._health.report("the stream", f"Redis has less than Kafka has committed, so replaying {listed}")
        self._metrics.replayed.inc(len(messages))
