"""Real Redis servers on loopback."""

import itertools
import random
import socket
import socketserver
import subprocess
import threading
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

    def command(self):
        return [server_binary(), "--save", "", "--repl-diskless-sync-delay", "0"]

    def start(self):
        place = ["--bind", "127.0.0.1", "--port", str(self.port), "--dir", str(self.folder)]
        self.process = subprocess.Popen([*self.command(), *place, *self.options], stdout=subprocess.DEVNULL)
        wait_until(self._answers, what="Redis")
        return self

    def _answers(self):
        try:
            return self.client.ping()
        except redis.RedisError:
            return False


class Sentinel(RedisServer):
    """Watches one server, as `main`."""

    def __init__(self, folder, primary):
        super().__init__(folder)
        watch = [f"monitor main 127.0.0.1 {primary.port} 1", "down-after-milliseconds main 3000"]
        (folder / "sentinel.conf").write_text("".join(f"sentinel {line}\n" for line in watch))
        self.service_url = f"redis+sentinel://127.0.0.1:{self.port}/main"

    def command(self):
        return [server_binary(), self.folder / "sentinel.conf", "--sentinel"]


class Proxy(socketserver.ThreadingTCPServer):
    """One address for whichever server is the `target`. Connections that are open stay where they are."""

    daemon_threads = True

    def __init__(self, target):
        super().__init__(("127.0.0.1", 0), None)
        self.target, self.url = target, f"redis://127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def finish_request(self, near, _):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.target.port)) as far:
            threading.Thread(target=_pump, args=(far, near), daemon=True).start()
            _pump(near, far)

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


def _pump(source, sink):
    with suppress(OSError):
        while data := source.recv(1 << 16):
            sink.sendall(data)
        sink.shutdown(socket.SHUT_WR)


def replicate(replica, primary):
    replica.client.replicaof("127.0.0.1", primary.port)
    await_replica(replica, primary)


def await_replica(replica, primary):
    reached = primary.client.info("replication")["master_repl_offset"]

    def caught_up():
        report = replica.client.info("replication")
        return report.get("master_link_status") == "up" and report["slave_repl_offset"] >= reached

    wait_until(caught_up, what="the replica")


def cut_off(replica, primary):
    """From now on the replica lags: it cannot log in again."""
    await_replica(replica, primary)
    replica.client.config_set("masteruser", "nobody", "masterauth", "nothing")
    primary.client.client_kill_filter(_type="replica")


def cluster_node(folder):
    bus = free_port()
    node = RedisServer(folder / str(bus), "--cluster-enabled", "yes", "--cluster-port", str(bus))
    node.bus = bus
    return node


def cluster(node, *command):
    return node.client.execute_command("CLUSTER", *command)


def meet(node, other):
    cluster(node, "MEET", "127.0.0.1", other.port, other.bus)
    wait_until(lambda: b"cluster_state:ok" in cluster(node, "INFO"))


def move_slot(slot, source, target, nodes):
    """As `redis-cli --cluster reshard` does, but a key at a time, so that traffic meets every stage."""
    cluster(target, "SETSLOT", slot, "IMPORTING", cluster(source, "MYID"))
    cluster(source, "SETSLOT", slot, "MIGRATING", cluster(target, "MYID"))
    while keys := cluster(source, "GETKEYSINSLOT", slot, 1):
        source.client.migrate("127.0.0.1", target.port, keys, 0, 60_000)
    for node in dict.fromkeys([target, source, *nodes]):
        cluster(node, "SETSLOT", slot, "NODE", cluster(target, "MYID"))


@contextmanager
def redis_cluster(folder, size=3):
    with ExitStack() as stack:
        nodes = [stack.enter_context(cluster_node(folder)) for _ in range(size)]
        for number, node in enumerate(nodes):
            cluster(node, "ADDSLOTSRANGE", 16384 * number // size, 16384 * (number + 1) // size - 1)
            cluster(node, "SET-CONFIG-EPOCH", number + 1)
        for node in nodes[1:]:
            cluster(node, "MEET", "127.0.0.1", nodes[0].port, nodes[0].bus)
        for node in nodes:
            wait_until(lambda node=node: b"cluster_state:ok" in cluster(node, "INFO"))
        yield nodes
