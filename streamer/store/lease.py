"""A duty that one process does for all. A lease only saves wasted work: every duty is safe to do twice."""

import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from streamer.errors import StoreUnavailableError
from streamer.store.connection import Connection
from streamer.store.scripts import EVEN_WHEN_FULL, RELEASE

_TAKE = f"""{EVEN_WHEN_FULL}
local holder = redis.call('GET', KEYS[1])
if holder and holder ~= ARGV[1] then return 0 end
redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])
return 1
"""
_RENEWALS_PER_TERM = 5


class Lease:
    def __init__(self, connection: Connection, name: bytes, seconds: float) -> None:
        self._connection, self._name, self._token = connection, name, uuid.uuid4().hex
        self.seconds = seconds

    def take(self) -> bool:
        """Also renews it."""
        return bool(self._connection.call("EVAL", _TAKE, 1, self._name, self._token, round(self.seconds * 1000)))

    def is_held(self) -> bool:
        """By any process."""
        return bool(self._connection.call("EXISTS", self._name))

    def release(self) -> None:
        self._connection.call("EVAL", RELEASE, 1, self._name, self._token)

    @contextmanager
    def kept(self) -> Iterator[None]:
        """For a lease that has been taken: renews it from a thread, and releases it at the end."""
        done = threading.Event()

        def renew() -> None:
            while not done.wait(self.seconds / _RENEWALS_PER_TERM):
                with suppress(StoreUnavailableError):  # the work meets this too, and reports it
                    self.take()

        thread = threading.Thread(target=renew, name="lease", daemon=True)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()
            self.release()
