"""A local WebSocket server that speaks as Bluesky's Jetstream does, and `streamer follow` reading from it."""

import json
import os
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from tests.support.redis_servers import PATIENCE_SECONDS


@contextmanager
def jetstream(events):
    """Each connection gets the events from its cursor on, and then stays open. `cursors` has what each asked for."""
    cursors = []

    def send(connection):
        cursor = int(parse_qs(urlsplit(connection.request.path).query).get("cursor", [0])[0])
        cursors.append(cursor)
        with suppress(ConnectionClosed):
            for event in [event for event in events if event["time_us"] >= cursor]:
                connection.send(json.dumps(event))
            connection.recv()

    with serve(send, "127.0.0.1", 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield SimpleNamespace(url=f"ws://127.0.0.1:{server.socket.getsockname()[1]}/subscribe", cursors=cursors)


@contextmanager
def following(url, *arguments):
    """Leaves with Ctrl-C, which must end the command cleanly."""
    command = [sys.executable, "-m", "streamer", "follow", "bluesky", "--jetstream", url, *map(str, arguments)]
    process = subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | {"no_proxy": "127.0.0.1"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job inherits it ignored
    )
    try:
        yield
        process.send_signal(signal.SIGINT)
        _, errors = process.communicate(timeout=PATIENCE_SECONDS)
        assert (process.returncode, "Traceback" in errors) == (0, False), errors
    finally:
        process.kill()
        process.communicate()
