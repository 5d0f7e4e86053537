"""Has the recent posts clustered in a process of its own, which cannot hold up the stream or take it down."""

import asyncio
import logging
import os
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import Callable
from contextlib import suppress

from msgspec import json

from streamer.stream import clustering_process
from streamer.stream.clustering_process import Answer, Assignment, Request
from streamer.stream.ops.metrics import Metrics

log = logging.getLogger(__name__)

_PAUSE_AFTER_FAILURE_SECONDS = 3
_PATIENCE_SECONDS = 600
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}


class Clustering:
    def __init__(self, assignment: Callable[[], Assignment], metrics: Metrics) -> None:
        self._assignment = assignment
        self._metrics = metrics
        self._process: Process | None = None
        self._complaints: asyncio.Task[bytes] | None = None

    async def advance(self, request: Request) -> None:
        """Makes the runs that are due. Their events are left in the outbox."""
        try:
            line = await asyncio.wait_for(self._ask(request), _PATIENCE_SECONDS)
        except TimeoutError:
            self.stop()
            line = b""
        except BaseException:
            self.stop()  # its answer would be taken for the next request's
            raise
        if not line:
            complaint = (await self._complaints).decode(errors="replace") if self._complaints else ""
            log.error("the clustering process died, and will be started again: %s", complaint.strip() or "killed")
            self._metrics.clustering_failures.inc()
            self.stop()
            await asyncio.sleep(_PAUSE_AFTER_FAILURE_SECONDS)
            return
        answer = json.decode(line, type=Answer)
        for _ in range(answer.runs):
            self._metrics.clustering_seconds.observe(answer.seconds / answer.runs)

    def stop(self) -> None:
        if self._process:
            with suppress(ProcessLookupError):
                self._process.kill()
        self._process = None

    async def _ask(self, request: Request) -> bytes:
        lines: list[Assignment | Request] = [request] if self._process else [self._assignment(), request]
        process = self._process or await self._start()
        assert process.stdin and process.stdout
        if not process.stdin.is_closing():
            process.stdin.write(json.Encoder().encode_lines(lines))
        return await process.stdout.readline()

    async def _start(self) -> Process:
        command = [sys.executable, "-P", "-m", clustering_process.__name__]
        self._process = process = await asyncio.create_subprocess_exec(
            *command, stdin=PIPE, stdout=PIPE, stderr=PIPE, env=os.environ | _ONE_THREAD
        )
        assert process.stderr
        self._complaints = asyncio.create_task(process.stderr.read())
        log.info("clustering in process %d", process.pid)
        return process
