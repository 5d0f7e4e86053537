"""The networks of accounts take seconds to work out on a large store, so no request waits for them."""

import threading
import time
from concurrent.futures import Future, wait

from streamer.copies.settings import CoordinationSettings
from streamer.groups.activity import read_activity
from streamer.groups.network import Shared, networks_of
from streamer.groups.storage import version_of
from streamer.store.store import Store
from streamer.web.answers.accounts import NetworkPages

_FIRST_WAIT_SECONDS = 1.0
_REST_PER_SECOND_OF_WORK = 20


class NetworkCache:
    """Refreshes only while somebody is looking, and for a small share of the time."""

    def __init__(self, store: Store, settings: CoordinationSettings) -> None:
        self.settings = settings
        self._store = store
        self._lock = threading.Lock()
        self._networks: dict[Shared, NetworkPages] = {}
        self._refresh: Future[None] | None = None
        self._version: object = None
        self._rest_until = 0.0

    def get(self, signal: Shared) -> NetworkPages | None:
        """None until the first one is ready."""
        version, is_first = (self._store.state().birth, version_of(self._store)), False
        with self._lock:
            if (last := self._refresh) and last.done():
                self._refresh = None
                last.result()
            if self._version != version and not self._refresh and time.monotonic() >= self._rest_until:
                self._refresh, is_first = Future(), not self._networks
                threading.Thread(
                    target=self._work_out, args=(self._refresh, version), name="network", daemon=True
                ).start()
            refresh = self._refresh
        if refresh and is_first:
            wait([refresh], _FIRST_WAIT_SECONDS)
        return self._networks.get(signal)

    def _work_out(self, refresh: Future[None], version: object) -> None:
        started = time.monotonic()
        try:
            activity = read_activity(self._store, every_signal=False)
            self._networks = {
                signal: NetworkPages(network)
                for signal, network in networks_of(self._store, activity, self.settings).items()
            }
        except Exception as error:  # the next request raises it
            refresh.set_exception(error)
        else:
            self._version = version
            self._rest_until = time.monotonic() + (time.monotonic() - started) * _REST_PER_SECOND_OF_WORK
            refresh.set_result(None)
