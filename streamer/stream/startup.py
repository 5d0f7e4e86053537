"""Opens what a worker needs, waiting for whatever is not there yet, and runs it."""

import asyncio
import gc
import sys
import tempfile
from contextlib import AsyncExitStack

from streamer.copies.warm_up import warm_up
from streamer.stream.kafka.broker import declare_topics
from streamer.stream.kafka.history import open_consumer
from streamer.stream.kafka.producer import Producer, open_producer
from streamer.stream.kafka.safekeeping import Safekeeping
from streamer.stream.ops.endpoints import serve_endpoints
from streamer.stream.ops.health import Health
from streamer.stream.ops.metrics import Metrics
from streamer.stream.services import Services
from streamer.stream.setup import Setup
from streamer.stream.shared_store import SharedStore
from streamer.stream.worker import Worker, first_of

_STARTING = {"start": "not yet in the consumer group"}


async def run_worker(setup: Setup, url: str, stopping: asyncio.Event) -> None:
    """Until `stopping` is set. Raises what it cannot wait out, with nothing acknowledged that is not done."""
    health, metrics = Health(), Metrics()
    health.troubles = dict(_STARTING)
    async with AsyncExitStack() as stack:
        await stack.enter_async_context(serve_endpoints(setup.worker, health, metrics))
        opening = asyncio.create_task(_open(setup, url, health, metrics, stack))
        await first_of(opening, asyncio.create_task(stopping.wait()))
        while opening.done() and not stopping.is_set():
            health.troubles = dict(_STARTING)
            await Worker(setup, opening.result()).run(stopping)
        opening.cancel()


async def _open(setup: Setup, url: str, health: Health, metrics: Metrics, stack: AsyncExitStack) -> Services:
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
    sys.setswitchinterval(0.0005)  # a thread that Redis has answered must soon get to send it more
    scratch = stack.enter_context(tempfile.TemporaryDirectory())
    return Services(shared, producer, consumer, safekeeping, health, metrics, scratch)
