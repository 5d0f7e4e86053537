"""A server clusters, and searches the stored posts for the watchlist, in a process of its own.

Either can keep a core busy for minutes. In a thread, every request would have to share the interpreter with it.
"""

import logging
import os
import subprocess
import sys
import threading
from contextlib import AbstractContextManager, suppress

from msgspec import json

from streamer.copies.tracer import Tracer
from streamer.errors import StreamerError
from streamer.groups.background import GroupRefresher
from streamer.jobs.live import LiveJob
from streamer.store.settings import StoreSettings
from streamer.store.store import Store
from streamer.topics.settings import TopicSettings

_NICENESS = 10
_LOOK_SECONDS = 0.2
_PAUSE_AFTER_FAILURE_SECONDS = 3
_SECONDS_TO_END = 2

log = logging.getLogger(__name__)


class ServerJob(LiveJob):
    def companions(self) -> list[AbstractContextManager[object]]:
        store = self._tracer.store
        leads = [self.leads] if self.leads.meaning else []  # requests need the model here, and one copy is enough
        return [self.expiry, _Process(store, self._topic_settings), self.scout, GroupRefresher(store), *leads]


class _JobAside(LiveJob):
    def companions(self) -> list[AbstractContextManager[object]]:
        return [self.clustering, self.leads]


class _Process:
    """Started again if it dies. It ends when its standard input does, and so even if the server is killed."""

    def __init__(self, store: Store, settings: TopicSettings | None) -> None:
        # Redis's password goes by standard input, as arguments would show it to other users.
        self._assignment = json.encode((StoreSettings(redis=store.url, namespace=store.namespace), settings)) + b"\n"
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._keep_alive, name="chores", daemon=True)

    def __enter__(self) -> None:
        self._thread.start()

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        self._thread.join()

    def _keep_alive(self) -> None:
        while not self._closed.is_set():
            try:
                self._run()
            except OSError as error:
                log.error("topics and the watchlist's search wait, as their process failed: %s", error)
            self._closed.wait(_PAUSE_AFTER_FAILURE_SECONDS)

    def _run(self) -> None:
        command, environment = [sys.executable, "-P", "-m", __name__], os.environ | {"OPENBLAS_NUM_THREADS": "1"}
        with subprocess.Popen(command, 0, stdin=subprocess.PIPE, env=environment, process_group=0) as child:
            assert child.stdin
            child.stdin.write(self._assignment)
            while not self._closed.wait(_LOOK_SECONDS):
                if child.poll() is not None:
                    raise ChildProcessError(f"it ended with status {child.returncode}")
            child.stdin.close()
            with suppress(subprocess.TimeoutExpired):
                child.wait(_SECONDS_TO_END)
            child.kill()


def main() -> None:
    os.nice(_NICENESS)
    logging.basicConfig(format="streamer: %(message)s")
    where, settings = json.decode(sys.stdin.buffer.readline(), type=tuple[StoreSettings, TopicSettings | None])
    try:
        with _JobAside(Tracer(Store(str(where.redis), where, None), binding=False), settings):
            sys.stdin.buffer.read()
    except StreamerError as error:
        sys.exit(f"streamer: {error}")


if __name__ == "__main__":
    main()
