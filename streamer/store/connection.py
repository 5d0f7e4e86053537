"""Pipelined commands to one Redis server or a cluster."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

import hiredis
import redis
from redis.backoff import NoBackoff
from redis.exceptions import AuthenticationError, NoPermissionError, RedisClusterException, RedisError
from redis.retry import Retry

from streamer.errors import StoreDamagedError, StoreMismatchError, StoreUnavailableError, UsageError

Command = Sequence[bytes | str | int | float]

DAMAGED = "Redis has lost writes: some of its shards are older than others"


class _Packer:
    """The library's own packer inspects each argument in Python first, and a batch has a hundred thousand."""

    def pack(self, *arguments: Any) -> list[bytes]:
        command: Any = (*arguments[0].split(), *arguments[1:])  # such as "CLUSTER SLOTS"
        return [hiredis.pack_command(command)]


_OPTIONS: dict[str, Any] = {
    "command_packer": _Packer(),
    "protocol": 2,
    "socket_connect_timeout": 5,
    "socket_timeout": 30,
    "socket_read_size": 1 << 20,
}


class Connection:
    def __init__(self, url: str) -> None:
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

    def run(self, commands: Sequence[Command]) -> list[Any]:
        """One round trip to each node that is concerned."""
        if not commands:
            return []
        with self._explained():
            pipeline = self._client.pipeline(transaction=False)
            for command in commands:
                pipeline.execute_command(*command)
            replies: list[Any] = pipeline.execute(raise_on_error=False)
            for reply in replies:
                if isinstance(reply, Exception):
                    raise reply  # as it is: the library would add the command, and so users' text
            return replies

    def call(self, *command: bytes | str | int | float) -> Any:
        return self.run([command])[0]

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
