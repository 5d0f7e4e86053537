"""A worker as a process: its signals, its private server if it has one, and its exit status."""

import asyncio
import logging
import os
import signal
from typing import NoReturn
from urllib.parse import parse_qs, unquote, urlsplit

import uvloop

from streamer.errors import StreamerError, UsageError
from streamer.store.embedded import EmbeddedServer
from streamer.stream.ops.logs import configure_logging
from streamer.stream.setup import Setup
from streamer.stream.startup import run_worker

log = logging.getLogger(__name__)


def live(setup: Setup) -> NoReturn:
    configure_logging(setup.worker, _secrets(setup))
    server = None if setup.store.redis else EmbeddedServer(setup.store.data)
    url = server.wait() if server else str(setup.store.redis)
    status = uvloop.new_event_loop().run_until_complete(_status(setup, url))
    if server:
        server.stop()
    logging.shutdown()
    os._exit(status)  # Faust's consumer thread, or one that waits on Redis, would hold up a normal exit


async def _status(setup: Setup, url: str) -> int:
    stopping = asyncio.Event()
    for number in signal.SIGINT, signal.SIGTERM:
        asyncio.get_running_loop().add_signal_handler(number, stopping.set)
    try:
        await run_worker(setup, url, stopping)
    except (Exception, asyncio.CancelledError) as error:
        log.error("exiting: %s", error, exc_info=not isinstance(error, StreamerError))
        return 2 if isinstance(error, UsageError) else 1
    return 0


def _secrets(setup: Setup) -> list[str | None]:
    secrets = [setup.kafka.kafka_password, setup.webhooks.webhook, setup.webhooks.webhook_secret]
    try:
        redis = urlsplit(setup.store.redis or "")
    except ValueError:
        return secrets
    return [*secrets, redis.password, unquote(redis.password or ""), *parse_qs(redis.query).get("password", ())]
