"""Real Redis servers on loopback."""

import itertools
import random
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress

import redis

from streamer.store.embedded import server_binary

PATIENCE_SECONDS = 300
"""Only a test that fails waits this long, so it can be far more than a busy machine needs."""

# Below the range that the system gives to outgoing connections, one of which could take a stopped server's port.
_ports = itertools.cycle(random.SystemRandom().sample(range(15_000, 30_000), 5_000))


def free_port():
    while True:
        with socket.socket() as probe, suppress(OSError):
            probe.bind(("127.0.0.1", port := next(_ports)))
            return port


def wait_until(condition, seconds=PATIENCE_SECONDS, what="the condition"):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return result


class ServerProcess:
    """A server whose `start` sets `process`."""

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.kill()
            raise

    def __exit__(self, *_):
        self.kill()


class RedisServer(ServerProcess):
    """Can be killed and started again on the same port and folder."""

    def __init__(self, folder, *options, password=None):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.port = folder, free_port()
        self.options = [*options, *(["--requirepass", password] if password else [])]
        self.url = f"redis://{f':{password}@' if password else ''}127.0.0.1:{self.port}"
        self.client = redis.Redis.from_url(self.url, protocol=2)

    def start(self):
        place = ["--bind", "127.0.0.1", "--port", str(self.port), "--dir", str(self.folder)]
        self.process = subprocess.Popen(
            [server_binary(), *place, "--save", "", *self.options], stdout=subprocess.DEVNULL
        )
        wait_until(self._answers, what="Redis")
        return self

    def _answers(self):
        try:
            return self.client.ping()
        except redis.RedisError:
            return False


@contextmanager
def redis_cluster(folder, size=3):
    with ExitStack() as stack:
        buses = [free_port() for _ in range(size)]
        nodes = [
            stack.enter_context(RedisServer(folder / str(bus), "--cluster-enabled", "yes", "--cluster-port", str(bus)))
            for bus in buses
        ]
        for number, node in enumerate(nodes):
            slots = 16384 * number // size, 16384 * (number + 1) // size - 1
            node.client.execute_command("CLUSTER", "ADDSLOTSRANGE", *slots)
            node.client.execute_command("CLUSTER", "SET-CONFIG-EPOCH", number + 1)
        for node in nodes[1:]:
            node.client.execute_command("CLUSTER", "MEET", "127.0.0.1", nodes[0].port, buses[0])
        for node in nodes:
            wait_until(lambda node=node: b"cluster_state:ok" in node.client.execute_command("CLUSTER", "INFO"))
        yield nodes
