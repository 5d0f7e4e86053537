"""What a worker's parts share, and what outlasts a worker that must begin again."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, TypeVar

from aiokafka import AIOKafkaConsumer

from streamer.stream.kafka.producer import Producer
from streamer.stream.kafka.safekeeping import Safekeeping
from streamer.stream.ops.health import Health
from streamer.stream.ops.metrics import Metrics
from streamer.stream.shared_store import SharedStore

Result = TypeVar("Result")


@dataclass(frozen=True)
class Services:
    shared: SharedStore
    producer: Producer
    consumer: AIOKafkaConsumer
    """In no group."""
    safekeeping: Safekeeping
    health: Health
    metrics: Metrics
    scratch: str
    _threads: defaultdict[int, ThreadPoolExecutor] = field(
        default_factory=lambda: defaultdict(lambda: ThreadPoolExecutor(1, "tracer"))
    )

    async def on_batch_thread(self, work: Callable[..., Result], *arguments: Any, lane: int = 0) -> Result:
        """Always the lane's own: the allocator keeps a batch's worth of memory for each thread that has had one."""
        return await asyncio.get_running_loop().run_in_executor(self._threads[lane], work, *arguments)
