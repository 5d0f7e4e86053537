"""A worker's /healthz and /metrics."""

import logging
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from streamer.errors import StreamerError
from streamer.listening import listen
from streamer.stream.ops.health import Health
from streamer.stream.ops.metrics import Metrics
from streamer.stream.settings import FIRST_METRICS_PORT, WorkerSettings

log = logging.getLogger(__name__)

_PORTS_TRIED = 256


@asynccontextmanager
async def serve_endpoints(settings: WorkerSettings, health: Health, metrics: Metrics) -> AsyncIterator[None]:
    async def healthz(_: web.Request) -> web.Response:
        if health.causes:
            return web.json_response({"status": "waiting", "causes": health.causes}, status=503)
        return web.json_response({"status": "ok"})

    async def figures(_: web.Request) -> web.Response:
        metrics.healthy.set(not health.causes)
        return web.Response(body=generate_latest(metrics.registry), headers={"Content-Type": CONTENT_TYPE_LATEST})

    app = web.Application()
    app.add_routes([web.get("/healthz", healthz), web.get("/metrics", figures)])
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
    await runner.setup()
    try:
        await web.SockSite(runner, _first_free(settings.metrics_host, settings.metrics_port)).start()
        log.info("/healthz and /metrics are on http://%s:%d", *runner.addresses[0][:2])
        yield
    finally:
        await runner.cleanup()


def _first_free(host: str, chosen: int | None) -> socket.socket:
    ports = range(FIRST_METRICS_PORT, FIRST_METRICS_PORT + _PORTS_TRIED) if chosen is None else [chosen]
    for port in ports:
        try:
            return listen(host, port)
        except OSError as error:
            cause = error
    raise StreamerError(f"cannot serve /metrics on {host}:{port}: {cause}")
