"""Pipelined commands to one Redis server or a cluster."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import hiredis
import redis
from redis.exceptions import (
    AuthenticationError,
    ClusterError,
    NoPermissionError,
    ReadOnlyError,
    RedisClusterException,
    RedisError,
    ResponseError,
    TryAgainError,
)

from streamer.errors import StoreDamagedError, StoreMismatchError, StoreUnavailableError
from streamer.store.address import Address
from streamer.store.clients import open_client
from streamer.store.scripts import EVEN_WHEN_FULL

Command = Sequence[bytes | str | int | float]

DAMAGED = "Redis has lost writes: some of its shards are older than others"

_MOVING_SECONDS = 30  # how long a command waits for a slot that is on its way to another node
_PAUSE_SECONDS = 0.05
_ITEMS_PER_PAGE = 2000
_ONE_COMMAND = f"{EVEN_WHEN_FULL}return redis.call(unpack(ARGV))"
_CURE_FOR_FULL = "raise its maxmemory, or keep fewer posts with a shorter --retention"


def even_when_full(*command: bytes | str | int | float) -> Command:
    """A small write to the key that is its first argument, which a full server would refuse."""
    return "EVAL", _ONE_COMMAND, 1, command[1], *command


class StoreFullError(StoreUnavailableError):
    """Redis has reached its `maxmemory`."""


class Connection:
    def __init__(self, url: str) -> None:
        self._idle: list[Any] = []
        self.refusals = 0
        """How often Redis has had no memory for this process's writes."""
        self._url, self._address = url, Address.parse(url)
        self.address = str(self._address)
        try:
            with self._explained():
                self._client = open_client(self._address)
        except StoreUnavailableError as error:
            if len(self._address.nodes) == 1 and not self._address.service:
                error.args = (f"{error} If it is one node of a cluster, name others too: redis://HOST:PORT,HOST:PORT",)
            raise
        self._clustered = isinstance(self._client, redis.RedisCluster)

    @property
    def url(self) -> str:
        """For another connection. It names every known node of a cluster, as the one first given may have died."""
        if not self._clustered:
            return self._url
        known = [(node.host, node.port) for node in self._client.get_nodes()]
        return self._address.at(*dict.fromkeys([*known, *self._address.nodes])).url()

    def run(self, commands: Sequence[Command]) -> list[Any]:
        """One round trip to each node that is concerned."""
        if not commands:
            return []
        with self._explained():
            replies = self._run_on_cluster(commands) if self._clustered else self._run_on_server(commands)
            for reply in replies:
                if isinstance(reply, Exception):
                    raise reply  # as it is: the library would add the command, and so users' text
            return replies

    def call(self, *command: bytes | str | int | float) -> Any:
        return self.run([command])[0]

    def pages(self, scan: str, name: bytes) -> Iterator[Any]:
        """All of a hash by HSCAN, or of a set by SSCAN."""
        cursor = None
        while cursor != 0:
            cursor, page = self.call(scan, name, cursor or 0, "COUNT", _ITEMS_PER_PAGE)
            yield page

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
        """The library follows redirections afterwards, so a command can fail for having overtaken one of those."""
        replies, deadline = self._pipeline(commands), time.monotonic() + _MOVING_SECONDS
        while failed := [place for place, reply in enumerate(replies) if isinstance(reply, Exception)]:
            for place, reply in zip(failed, self._pipeline([commands[place] for place in failed]), strict=True):
                replies[place] = reply
            errors = [reply for reply in replies if isinstance(reply, Exception)]
            moving = [error for error in errors if isinstance(error, TryAgainError | ClusterError)]
            if moving and time.monotonic() > deadline:
                raise moving[0]
            if moving:
                time.sleep(_PAUSE_SECONDS)
            elif len(errors) == len(failed):
                break
        return replies

    def _pipeline(self, commands: Sequence[Command]) -> list[Any]:
        pipeline = self._client.pipeline(transaction=False)
        for command in commands:
            pipeline.execute_command(*command)
        return list(pipeline.execute(raise_on_error=False))

    def _run_on_server(self, commands: Sequence[Any]) -> list[Any]:
        """As a pipeline would, but in one write, and without inspecting each argument in Python."""
        connection, parsers, replies = self._borrow(), self._client.response_callbacks, []
        try:
            connection.send_packed_command([b"".join(map(hiredis.pack_command, map(tuple, commands)))])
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
        except AuthenticationError as error:
            raise StoreMismatchError(f"Redis at {self.address} refused the user or password: {error}") from None
        except NoPermissionError as error:
            cure = "allow it with ACL SETUSER NAME ~NAMESPACE:* +@all -@dangerous +info"
            raise StoreMismatchError(f"Redis at {self.address} took the login, but {error}: {cure}") from None
        except ReadOnlyError:
            self._hang_up()
            raise StoreUnavailableError(
                f"Redis at {self.address} is a read-only replica, as after a failover"
            ) from None
        except (RedisError, RedisClusterException) as error:
            if "STREAMER_GAP" in str(error):
                raise StoreDamagedError(DAMAGED) from None
            if "maxmemory" in str(error):
                self.refusals += 1
                raise StoreFullError(f"Redis at {self.address} is out of memory: {_CURE_FOR_FULL}") from None
            raise StoreUnavailableError(f"Redis at {self.address} is unavailable: {error}") from None

    def _hang_up(self) -> None:
        """The same address may now lead to the new primary."""
        if not self._clustered:
            self._client.connection_pool.disconnect(inuse_connections=False)
            with suppress(IndexError):
                while True:
                    (connection := self._idle.pop()).disconnect()
                    self._client.connection_pool.release(connection)
