"""Which keys the last changes touched, so that a process can bring its copy up to date without reading all again."""

from msgspec import msgpack

from streamer.store.connection import Connection
from streamer.store.tables import Write

_KEPT = 1000


class ChangeLog:
    def __init__(self, connection: Connection, name: bytes) -> None:
        self._connection = connection
        self._name = name

    def addition(self, number: int, keys: list[bytes]) -> list[Write]:
        """Each number is one more than the last. Write this after the change itself."""
        return [
            (0, ("ZADD", self._name, number, msgpack.encode((number, keys)))),
            (0, ("ZREMRANGEBYRANK", self._name, 0, -_KEPT - 1)),
        ]

    def last(self) -> int:
        changes = self._connection.call("ZRANGE", self._name, -1, -1)
        return msgpack.decode(changes[0])[0] if changes else 0

    def since(self, number: int) -> tuple[int, list[bytes]] | None:
        """The last change's number, and the keys touched after this one. None where the log has a gap."""
        changes = self._connection.call("ZRANGEBYSCORE", self._name, f"({number}", "+inf")
        decoded = [msgpack.decode(change) for change in changes]
        last = decoded[-1][0] if decoded else number
        return (last, [key for _, keys in decoded for key in keys]) if last == number + len(decoded) else None
