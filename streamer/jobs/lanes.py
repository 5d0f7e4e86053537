"""Traces a job's batches on every core: in a thread of this process, and in processes of its own."""

import os
import queue
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial

from streamer.copies.outcome import Outcome
from streamer.copies.posts.batch import Batch
from streamer.copies.tracer import Tracer
from streamer.errors import StreamerError
from streamer.jobs import lane
from streamer.jobs.lane import Errand, receive, send
from streamer.store.line import Ticket
from streamer.store.settings import StoreSettings
from streamer.store.store import Store

Lane = Callable[[Batch, Ticket, int | None], Outcome]

_MOST_PROCESSES = 4  # more would only wait for Redis, which has one core


class Lanes:
    """Which lane a batch takes changes nothing of its outcome."""

    def __init__(self) -> None:
        self._idle: queue.SimpleQueue[Lane] = queue.SimpleQueue()
        self._threads = ThreadPoolExecutor(1 + _MOST_PROCESSES, "lane")
        self._processes: list[_Process] = []

    @property
    def width(self) -> int:
        return 1 + len(self._processes)

    def start_processes(self) -> None:
        """They take a moment to load, so a job that can foresee its size calls this before it reads."""
        self._processes += [_Process() for _ in range(self.width, min(os.cpu_count() or 1, 1 + _MOST_PROCESSES))]

    def open(self, tracer: Tracer) -> None:
        self._tracer, self._own = tracer, partial(lane.trace, tracer)
        self._idle.put(self._own)
        for process in self._processes:
            self._threads.submit(self._add_once_ready, process)

    def submit(self, batch: Batch, watermark: int | None, *, here: bool) -> Future[Outcome]:
        """Waits for a lane that is free. A batch that must stay `here` needs none."""
        if here:
            return self._threads.submit(self._own, batch, self._tracer.store.line.take(), watermark)
        chosen = self._idle.get()
        outcome = self._threads.submit(chosen, batch, self._tracer.store.line.take(), watermark)
        outcome.add_done_callback(lambda _: self._idle.put(chosen))
        return outcome

    def close(self) -> None:
        self._threads.shutdown()
        while self._processes:
            self._processes.pop().close()

    def _add_once_ready(self, process: "_Process") -> None:
        with suppress(EOFError, BrokenPipeError):  # then the others do its share
            process.connect(self._tracer.store)
            self._idle.put(process.trace)


class _Process:
    def __init__(self) -> None:
        command = [sys.executable, "-P", "-m", lane.__name__]
        self._child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True)
        assert self._child.stdin and self._child.stdout
        self._to, self._from = self._child.stdin, self._child.stdout

    def connect(self, store: Store) -> None:
        send(self._to, (StoreSettings(redis=store.url, namespace=store.namespace), store.keeps_authors))
        receive(self._from, bool)

    def trace(self, batch: Batch, ticket: Ticket, watermark: int | None) -> Outcome:
        try:
            send(self._to, Errand(batch.posts, batch.after, ticket.number, ticket.token, watermark))
            answer: Outcome | str = receive(self._from, Outcome | str)
        except (EOFError, BrokenPipeError):
            answer = "a process that traces part of the posts has died, perhaps for lack of memory"
        if isinstance(answer, str):
            raise StreamerError(answer)
        return answer

    def close(self) -> None:
        self._child.kill()
        with suppress(BrokenPipeError), self._child:
            pass
