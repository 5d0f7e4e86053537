"""What a process that stays up does for leads, in threads of its own, so that tracing never waits for it."""

import logging
import threading
from collections.abc import Callable, Iterable, Iterator
from itertools import takewhile
from typing import Self

from streamer.copies.tracer import Tracer
from streamer.errors import StoreUnavailableError
from streamer.leads.meaning.following import Follower
from streamer.leads.meaning.meaning import open_meaning
from streamer.leads.settings import MeaningSettings
from streamer.store.lease import Lease

_POLL_SECONDS = 0.5
_RETRY_SECONDS = 5.0
_LEASE_SECONDS = 30

log = logging.getLogger(__name__)


class Leads:
    """Searches the stored posts for new entries of the watchlist and, with --meaning, keeps the model at work.

    Of the processes on a store, one does each at a time. Use it in a `with`.
    """

    def __init__(self, tracer: Tracer, settings: MeaningSettings | None = None) -> None:
        """Loads the model, so that one that is missing stops the process at its start."""
        self.meaning = open_meaning(tracer, settings)
        self._tracer = tracer
        self._closed = threading.Event()
        self._threads = [self._thread("look-back", self._look_back)]
        if self.meaning:
            follower = Follower(self.meaning)
            self._threads.append(self._thread("meaning", lambda: self._leased("meaning", follower.steps())))

    def __enter__(self) -> Self:
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        for thread in self._threads:
            thread.join()

    def _look_back(self) -> Iterable[object]:
        look_back = self._tracer.watchlist.look_back
        return look_back.steps() if look_back.is_wanted() else ()

    def _leased(self, duty: str, steps: Iterator[None]) -> Iterator[None]:
        store = self._tracer.store
        lease = Lease(store.connection, store.keys.lease(duty), _LEASE_SECONDS)
        if lease.take():
            try:
                yield from takewhile(lambda _: lease.take(), steps)
            finally:
                lease.release()

    def _thread(self, name: str, steps: Callable[[], Iterable[object]]) -> threading.Thread:
        def work() -> None:
            pause = _POLL_SECONDS
            while not self._closed.wait(pause):
                try:
                    any(self._closed.is_set() for _ in steps())
                    pause = _POLL_SECONDS
                except Exception as error:  # tracing goes on, and this is tried again
                    log.error("%s failed: %s", name, error, exc_info=not isinstance(error, StoreUnavailableError))
                    pause = _RETRY_SECONDS

        return threading.Thread(target=work, name=name, daemon=True)
