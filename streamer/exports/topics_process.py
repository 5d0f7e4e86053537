"""Finds a job's topics and writes their tables on another core, while the job writes the rest."""

import gc
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from msgspec import Struct, json

from streamer.errors import StreamerError
from streamer.events import TopicEvent
from streamer.exports.memory import give_back_memory
from streamer.store.settings import StoreSettings
from streamer.store.store import Store
from streamer.topics.monitor import TopicMonitor
from streamer.topics.settings import TopicSettings

AwaitedTopics = Callable[[], list[TopicEvent]]
"""Gives the events of the topics, once their tables are written."""


class _Assignment(Struct):
    """It goes by standard input, as arguments would show Redis's password to other users."""

    store: StoreSettings
    settings: TopicSettings | None
    pauses: list[int]
    folder: bytes


@contextmanager
def topics_aside(
    store: Store, settings: TopicSettings | None, pauses: list[int], folder: Path
) -> Iterator[AwaitedTopics]:
    """`pauses` are the times that tracing stopped at. Stopping at the same ones gives the same events."""
    where = StoreSettings(redis=store.url, namespace=store.namespace)
    assignment = _Assignment(where, settings, pauses, os.fsencode(folder))
    command, environment = [sys.executable, "-P", "-m", __name__], os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    pipe = subprocess.PIPE
    with subprocess.Popen(command, 0, stdin=pipe, stdout=pipe, env=environment, start_new_session=True) as child:

        def events() -> list[TopicEvent]:
            assert child.stdout
            written = child.stdout.read()
            if child.wait():
                raise StreamerError("the process that finds the topics has died, perhaps for lack of memory")
            answer: list[TopicEvent] | str = json.decode(written, type=list[TopicEvent] | str)
            if isinstance(answer, str):
                raise StreamerError(answer)
            return answer

        try:
            assert child.stdin
            with suppress(BrokenPipeError):
                child.stdin.write(json.encode(assignment) + b"\n")
            yield events
        finally:
            child.kill()


def _carry_out(assignment: _Assignment) -> list[TopicEvent]:
    store = Store(str(assignment.store.redis), assignment.store, None)
    store.keeps_feed = False
    monitor = TopicMonitor(store, assignment.settings)
    events = [event for time in assignment.pauses for event in monitor.catch_up(time)] + monitor.finish()
    del monitor
    gc.collect()
    give_back_memory()
    from streamer.exports.topics import write_topics  # only now, as Arrow takes much memory

    write_topics(Path(os.fsdecode(assignment.folder)), store)
    return events


def _end_with_the_job() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def main() -> None:
    gc.set_threshold(1_000_000)
    assignment = json.decode(sys.stdin.buffer.readline(), type=_Assignment)
    threading.Thread(target=_end_with_the_job, daemon=True).start()
    answer: list[TopicEvent] | str
    try:
        answer = _carry_out(assignment)
    except (StreamerError, OSError) as error:
        answer = str(error)
    sys.stdout.buffer.write(json.encode(answer))


if __name__ == "__main__":
    main()
