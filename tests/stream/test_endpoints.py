"""Where a worker serves /healthz and /metrics."""

import asyncio
import logging
import re
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
import uvloop

from streamer.errors import StreamerError
from streamer.listening import listen
from streamer.stream.ops.endpoints import serve_endpoints
from streamer.stream.ops.health import Health
from streamer.stream.ops.metrics import Metrics
from streamer.stream.settings import WorkerSettings
from tests.support.redis_servers import PATIENCE_SECONDS


def serve(settings, barrier):
    async def start():
        barrier.wait(PATIENCE_SECONDS)
        async with serve_endpoints(settings, Health(), Metrics()):
            await asyncio.to_thread(barrier.wait, PATIENCE_SECONDS)

    uvloop.run(start())


def test_workers_that_start_at_the_same_instant_each_get_a_port(caplog):
    caplog.set_level(logging.INFO)
    with ThreadPoolExecutor(16) as workers:
        list(workers.map(serve, [WorkerSettings()] * 16, [Barrier(16)] * 16))
    assert len(set(re.findall(r"are on (\S+)", caplog.text))) == 16


def test_a_chosen_port_that_is_taken_is_named():
    with listen("127.0.0.1", 0) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(StreamerError, match=f"cannot serve /metrics on 127.0.0.1:{port}"):
            serve(WorkerSettings(metrics_port=port), Barrier(1))
