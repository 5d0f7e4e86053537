"""The process that clusters. It answers each line on standard input, and so ends when its worker does."""

import os
import signal
import sys
import time

from msgspec import Struct, json

from streamer.copies.watermark import latest_plausible
from streamer.errors import StoreDamagedError, StoreUnavailableError
from streamer.store.settings import StoreSettings
from streamer.stream.shared_store import reopen
from streamer.times import HOUR
from streamer.topics.settings import TopicSettings

_NICENESS = 10  # copies are wanted within milliseconds, topics within seconds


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
        from streamer.topics.monitor import TopicMonitor  # the worker imports this module too, and needs no SciPy

        self._store = reopen(assignment.store)
        self._monitor = TopicMonitor(self._store, assignment.settings)
        self._last_seen: tuple[Request, int] | None = None

    def answer(self, request: Request) -> Answer:
        started, before = time.perf_counter(), self._store.counts()
        seen = request, before.get("received", 0)
        is_settled, self._last_seen = seen == self._last_seen, seen
        if request.is_quiet and (self._store.state().newest or 0) - request.now < HOUR:
            if not is_settled:  # a stream that falls silent gets one run for its end
                self._monitor.finish()
        elif latest_plausible() - request.now > HOUR:  # an archive, of which no post may be skipped
            self._monitor.catch_up(request.now)
        elif is_settled:
            self._monitor.keep_up(request.now)
        else:
            self._monitor.advance(request.now)
        runs = self._store.counts().get("topic_runs", 0) - before.get("topic_runs", 0)
        return Answer(runs, time.perf_counter() - started)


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
