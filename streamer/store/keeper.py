"""The process that looks after a private server, for as long as any process uses it, however those end.

It starts the server again if it dies, and has its log rewritten, which takes deleted text off the disk. It runs as a
script and imports only the standard library, so that it starts at once.
"""

import fcntl
import json
import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

SOCKET, USERS, KEEPER = "redis.sock", "users", "keeper"

_RESTART_SECONDS = 0.5


def ask(path: Path, command: bytes) -> bytes:
    """Empty if the server does not answer."""
    with socket.socket(socket.AF_UNIX) as probe:
        try:
            probe.connect(str(path))
            probe.sendall(command + b"\r\n")
            return probe.recv(1 << 16)
        except OSError:
            return b""


def answers(path: Path) -> bool:
    return ask(path, b"PING").startswith(b"+PONG")


class Keeper:
    def __init__(self, scratch: str, command: list[str], data: str | None, claim: int | None) -> None:
        self._scratch, self._command, self._data = Path(scratch), command, data
        self._socket = self._scratch / SOCKET
        self._inherited = () if claim is None else (claim,)
        self._unused = threading.Event()
        self._start()

    def run(self, rewrite_seconds: float) -> int:
        threading.Thread(target=self._await_last_user, daemon=True).start()
        if not self._await_server():
            return 1  # whoever started us reads the reason in the log
        due = time.monotonic() + rewrite_seconds
        while not self._unused.wait(_RESTART_SECONDS):
            if self._server.poll() is not None:
                self._start()
            elif time.monotonic() > due:
                self._rewrite_log()
                due = time.monotonic() + rewrite_seconds
        rewritten = self._rewrite_log()
        self._server.terminate()
        self._server.wait()
        shutil.rmtree(self._scratch, ignore_errors=True)
        return 0 if rewritten else 1

    def _start(self) -> None:
        # The server inherits the claim on the folder, so that it lasts until the last write.
        self._server = subprocess.Popen(self._command, pass_fds=self._inherited)

    def _await_last_user(self) -> None:
        """Each user holds a shared lock. Ours is never released, so none can join a server that is stopping."""
        fcntl.flock(os.open(self._scratch / USERS, os.O_RDONLY), fcntl.LOCK_EX)
        self._unused.set()

    def _await_server(self) -> bool:
        while self._server.poll() is None and not answers(self._socket):
            time.sleep(0.003)
        return self._server.poll() is None

    def _rewrite_log(self) -> bool:
        """False if it failed."""
        if self._data is None:
            return True
        self._await_server()
        self._await_rewrite()  # one that is under way began before the last deletion
        if not any(part.stat().st_size for part in Path(self._data).glob("appendonlydir/*.incr.aof")):
            return True
        started = ask(self._socket, b"BGREWRITEAOF").startswith(b"+")
        return started and b"aof_last_bgrewrite_status:ok" in self._await_rewrite()

    def _await_rewrite(self) -> bytes:
        while b"aof_rewrite_in_progress:1" in (report := ask(self._socket, b"INFO persistence")):
            time.sleep(0.01)
        return report


if __name__ == "__main__":
    *place, period = json.load(sys.stdin)
    sys.exit(Keeper(*place).run(period))
