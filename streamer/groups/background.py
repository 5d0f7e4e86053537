"""Keeps a live store's groups fresh. The work is done in a process of its own, so tracing never waits for it."""

import logging
import os
import subprocess
import sys
import threading
import time
import uuid
from typing import Self

from msgspec import json

from streamer.errors import StoreDamagedError, StoreUnavailableError
from streamer.groups import keys
from streamer.groups.storage import Saved, is_stale
from streamer.store.settings import StoreSettings
from streamer.store.store import Store

_LOOK_SECONDS = 2.0
_LEASE_SECONDS = 20.0
_LEAST_REST_SECONDS = 10.0
_REST_PER_SECOND_OF_WORK = 9
_PATIENCE_SECONDS = 1800
_COMMAND = sys.executable, "-P", "-m", "streamer.groups.process"

log = logging.getLogger(__name__)


class GroupRefresher:
    """Any number may run on one store. A lease lets one work at a time, and lasts through the rest that follows."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._lease, self._token = store.keys.lease(keys.DUTY), uuid.uuid4().hex
        self._closed = threading.Event()
        self._child: subprocess.Popen[bytes] | None = None
        self._thread = threading.Thread(target=self._keep_fresh, name="groups", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        if child := self._child:
            child.terminate()
        self._thread.join(_LOOK_SECONDS)

    def _keep_fresh(self) -> None:
        while not self._closed.wait(_LOOK_SECONDS):
            try:
                if is_stale(self._store, Saved(self._store).refresh()) and self._hold(_LEASE_SECONDS, "NX"):
                    started = time.monotonic()
                    self._refresh()
                    rest = max(_LEAST_REST_SECONDS, (time.monotonic() - started) * _REST_PER_SECOND_OF_WORK)
                    self._hold(_LOOK_SECONDS if self._closed.is_set() else rest)
            except (StoreUnavailableError, StoreDamagedError):  # tracing meets these too, and reports them
                continue
            except Exception:  # tracing goes on, and this is tried again
                log.exception("the groups were not refreshed")

    def _hold(self, seconds: float, *conditions: str) -> bool:
        return bool(
            self._store.connection.call("SET", self._lease, self._token, "PX", round(seconds * 1000), *conditions)
        )

    def _refresh(self) -> None:
        # Redis's password goes by standard input, as arguments would show it to other users.
        settings: bytes | None = json.encode(StoreSettings(redis=self._store.url, namespace=self._store.namespace))
        environment, deadline = os.environ | {"OPENBLAS_NUM_THREADS": "1"}, time.monotonic() + _PATIENCE_SECONDS
        with subprocess.Popen(_COMMAND, stdin=subprocess.PIPE, stderr=subprocess.PIPE, env=environment) as self._child:
            try:
                while not self._closed.is_set() and time.monotonic() < deadline:
                    try:
                        complaint = self._child.communicate(settings, _LOOK_SECONDS)[1].decode(errors="replace")
                    except subprocess.TimeoutExpired:
                        settings = None
                        self._hold(_LEASE_SECONDS)
                        continue
                    if self._child.returncode and not self._closed.is_set():
                        log.error("the groups were not refreshed, and will be tried again: %s", complaint or "killed")
                    return
            finally:
                self._child.terminate()
