"""The process that clusters. It answers each line on standard input, and so ends when its worker does."""

import os
import signal
import sys
import time
from collections.abc import Callable
from typing import Literal

from msgspec import Struct, json

from streamer.copies.watermark import latest_plausible
from streamer.errors import StoreDamagedError, StoreUnavailableError
from streamer.store.settings import StoreSettings
from streamer.stream.shared_store import reopen
from streamer.times import HOUR
from streamer.topics.settings import TopicSettings

Mode = Literal["live", "replay", "quiet"]

_NICENESS = 10  # copies are wanted within milliseconds, topics within minutes
_MOST_POSTS_REPLAYED = 500_000  # a replay reads every post, where a live run samples


class Assignment(Struct):
    """The first line. It holds Redis's password, which arguments would show to other users."""

    store: StoreSettings
    """The worker's own, as this process may be the first to open a Redis that has come back empty."""
    settings: TopicSettings


class Request(Struct):
    now: int
    is_quiet: bool


class Answer(Struct):
    runs: int = 0
    seconds: float = 0


class _Clusterer:
    def __init__(self, assignment: Assignment) -> None:
        self._store = reopen(assignment.store)
        self._settings = assignment.settings
        self._mode: Mode | None = None
        self._step: Callable[[int], object] = int
        self._last_seen: tuple[int, int, int] | None = None

    def answer(self, request: Request) -> Answer:
        started, before = time.perf_counter(), self._store.counts()
        posts = before.get("posts", 0)
        mode, seen = self._choose_mode(request, posts), (request.now, posts, before.get("received", 0))
        # Posts and deletions can come, and the stream fall silent again, between two requests.
        if mode != self._mode or (mode == "quiet" and seen != self._last_seen):
            self._mode, self._step, self._last_seen = mode, self._start(mode), seen
        elif mode == "quiet":
            return Answer()
        self._step(request.now)
        runs = self._store.counts().get("topic_runs", 0) - before.get("topic_runs", 0)
        return Answer(runs, time.perf_counter() - started)

    def _choose_mode(self, request: Request, posts: int) -> Mode:
        """An archive gets every run that its times call for, and a stream that falls silent gets one for its end."""
        if posts > _MOST_POSTS_REPLAYED:
            return "live"
        if request.is_quiet and (self._store.state().newest or 0) - request.now < HOUR:
            return "quiet"
        return "replay" if latest_plausible() - request.now > HOUR else "live"

    def _start(self, mode: Mode) -> Callable[[int], object]:
        from streamer.topics.monitor import TopicMonitor  # the worker imports this module too, and needs no SciPy

        monitor = TopicMonitor(self._store, self._settings)
        if mode == "quiet":
            return lambda _: monitor.finish()
        return monitor.advance if mode == "live" else monitor.catch_up


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches us too, but is the worker's to act on
    os.nice(_NICENESS)
    assignment, clusterer = json.decode(sys.stdin.buffer.readline(), type=Assignment), None
    for line in sys.stdin.buffer:
        try:
            clusterer = clusterer or _Clusterer(assignment)
            answer = clusterer.answer(json.decode(line, type=Request))
        except (StoreUnavailableError, StoreDamagedError):  # the worker meets these too, and reports them
            clusterer, answer = None, Answer()
        os.write(sys.stdout.fileno(), json.encode(answer) + b"\n")


if __name__ == "__main__":
    main()
