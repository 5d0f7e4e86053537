"""The coordination network takes seconds to work out on a large store, so no request waits for it."""

import threading
import time
from concurrent.futures import Future, wait

from streamer.copies.settings import CoordinationSettings
from streamer.groups.network import coordination_network
from streamer.store.store import Store
from streamer.web.answers.accounts import Network

_FIRST_WAIT_SECONDS = 1.0
_REST_PER_SECOND_OF_WORK = 20


class NetworkCache:
    """Refreshes only while somebody is looking, and for a small share of the time."""

    def __init__(self, store: Store, settings: CoordinationSettings) -> None:
        self.settings = settings
        self._store = store
        self._lock = threading.Lock()
        self._network: Network | None = None
        self._refresh: Future[None] | None = None
        self._version: tuple[str, int] | None = None
        self._rest_until = 0.0

    def get(self) -> Network | None:
        """None until the first one is ready."""
        state = self._store.state()
        with self._lock:
            if (last := self._refresh) and last.done():
                self._refresh = None
                last.result()
            stale = self._version != (state.birth, state.commits)
            if stale and not self._refresh and time.monotonic() >= self._rest_until:
                self._refresh = Future()
                work = self._refresh, (state.birth, state.commits)
                threading.Thread(target=self._work_out, args=work, name="network", daemon=True).start()
            refresh = self._refresh
        if refresh and self._network is None:
            wait([refresh], _FIRST_WAIT_SECONDS)
        return self._network

    def _work_out(self, refresh: Future[None], version: tuple[str, int]) -> None:
        started = time.monotonic()
        try:
            self._network = Network(self._store, self.settings, coordination_network(self._store, self.settings))
        except Exception as error:  # the next request raises it
            refresh.set_exception(error)
        else:
            self._version = version
            self._rest_until = time.monotonic() + (time.monotonic() - started) * _REST_PER_SECOND_OF_WORK
            refresh.set_result(None)
