"""Pipelined commands to one Redis server or a cluster."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

import hiredis
import redis
from redis.backoff import NoBackoff
from redis.exceptions import AuthenticationError, NoPermissionError, RedisClusterException, RedisError, ResponseError
from redis.retry import Retry

from streamer.errors import StoreDamagedError, StoreMismatchError, StoreUnavailableError, UsageError

Command = Sequence[bytes | str | int | float]

DAMAGED = "Redis has lost writes: some of its shards are older than others"

_SOCKET_BUFFER_BYTES = 100_000
_OPTIONS: dict[str, Any] = {
    "protocol": 2,
    "socket_connect_timeout": 5,
    "socket_timeout": 30,
    "socket_read_size": 1 << 20,
}


class Connection:
    def __init__(self, url: str) -> None:
        self._idle: list[Any] = []
        try:
            parts = urlsplit(url)
            self.address = f"{parts.hostname}:{parts.port or 6379}" if parts.hostname else parts.path
            # Callers repeat whole batches, which is safe; repeating half a pipeline is not.
            self._client: Any = redis.Redis.from_url(url, retry=Retry(NoBackoff(), 0), **_OPTIONS)
        except ValueError:
            # The library's message could quote part of a password.
            raise UsageError("--redis takes a URL such as redis://localhost:6379, rediss://… or unix:///path") from None
        with self._explained():
            self._clustered = bool(self._client.info("cluster").get("cluster_enabled"))
            if self._clustered:
                self._client.close()
                self._client = redis.RedisCluster.from_url(url, **_OPTIONS)

    def run(self, commands: Sequence[Command], meanwhile: Callable[[], object] | None = None) -> list[Any]:
        """One round trip to each node that is concerned. `meanwhile` is called once the commands are on their way."""
        with self._explained():
            if commands and not self._clustered:
                replies = self._run_on_server(commands, meanwhile)
            else:
                replies = self._run_on_cluster(commands) if commands else []
                if meanwhile:
                    meanwhile()
            for reply in replies:
                if isinstance(reply, Exception):
                    raise reply  # as it is: the library would add the command, and so users' text
            return replies

    def call(self, *command: bytes | str | int | float) -> Any:
        return self.run([command])[0]

    def reads_of(self, names: Sequence[bytes]) -> list[Command]:
        """The fewest MGETs that read these keys, in order."""
        return [("MGET", name) for name in names] if self._clustered else [("MGET", *names)]

    def memory_reports(self) -> list[dict[str, Any]]:
        """INFO memory, from each primary."""
        with self._explained():
            return [node.info("memory") for node in self._primaries()]

    def scan(self, pattern: bytes) -> Iterator[bytes]:
        with self._explained():
            for node in self._primaries():
                yield from node.scan_iter(pattern, count=1000)

    def close(self) -> None:
        self._client.close()

    def _run_on_cluster(self, commands: Sequence[Command]) -> list[Any]:
        pipeline = self._client.pipeline(transaction=False)
        for command in commands:
            pipeline.execute_command(*command)
        return list(pipeline.execute(raise_on_error=False))

    def _run_on_server(self, commands: Sequence[Any], meanwhile: Callable[[], object] | None) -> list[Any]:
        """As a pipeline would, but in one write, and without inspecting each argument in Python."""
        connection, parsers, replies = self._borrow(), self._client.response_callbacks, []
        try:
            packed = b"".join(map(hiredis.pack_command, map(tuple, commands)))
            if meanwhile and len(packed) > _SOCKET_BUFFER_BYTES:
                _send_alongside(connection, packed, meanwhile)
            else:
                connection.send_packed_command([packed])
                if meanwhile:
                    meanwhile()
            for command in commands:
                try:
                    reply = connection.read_response()
                    replies.append(parsers[command[0]](reply) if command[0] in parsers else reply)
                except ResponseError as error:
                    replies.append(error)
        except BaseException:
            connection.disconnect()  # it may still owe replies
            raise
        finally:
            self._idle.append(connection)
        return replies

    def _borrow(self) -> Any:
        """A connection is kept for the next call: the pool's bookkeeping costs as much as a round trip."""
        try:
            connection = self._idle.pop()
        except IndexError:
            return self._client.connection_pool.get_connection()
        try:
            connection.can_read()
        except RedisError:
            connection.disconnect()  # the server has closed it; the next write connects again
        return connection

    def _primaries(self) -> list[Any]:
        if self._clustered:
            return [self._client.get_redis_connection(node) for node in self._client.get_primaries()]
        return [self._client]

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (AuthenticationError, NoPermissionError) as error:
            raise StoreMismatchError(f"Redis at {self.address} refused the user or password: {error}") from None
        except (RedisError, RedisClusterException) as error:
            if "STREAMER_GAP" in str(error):
                raise StoreDamagedError(DAMAGED) from None
            state = "is out of memory" if "maxmemory" in str(error) else "is unavailable"
            raise StoreUnavailableError(f"Redis at {self.address} {state}: {error}") from None


def _send_alongside(connection: Any, packed: bytes, meanwhile: Callable[[], object]) -> None:
    """A long write returns only when Redis has worked through it, so it gets a thread."""
    connection.connect()
    # With a timeout, the thread would wait for the interpreter after each bufferful, and Redis with it.
    connection.update_current_socket_timeout(None)
    with ThreadPoolExecutor(1, "sender") as sender:
        sending = sender.submit(connection.send_packed_command, [packed])
        try:
            meanwhile()
            if not wait([sending], connection.socket_timeout).done:
                raise redis.TimeoutError("Timeout writing to socket")
        except BaseException:
            connection.disconnect()  # which ends the write
            raise
    sending.result()
    connection.update_current_socket_timeout(connection.socket_timeout)
