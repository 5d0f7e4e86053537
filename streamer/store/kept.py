"""What users enter and no post brings back: the watchlist, tokens, review decisions.

Each kind is one hash. A write also marks its fields as unsent, and Kafka workers copy those to a compacted topic, from
which they restore whatever Redis loses.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain

from streamer.errors import UsageError
from streamer.store.handover import await_workers
from streamer.store.store import Store
from streamer.store.tables import Write, in_parts
from streamer.store.view import Transaction

Fields = Mapping[bytes, bytes | None]
"""None removes a field."""

Change = tuple[bytes, bytes | None]
"""A path, which is a hash's name and a field, and its value."""

_UNSENT = b"unsent"  # a path goes when its value is seen in Kafka
_OFFSET = b"offset"  # how much of the topic this Redis has
_LARGEST_BYTES = 900_000  # with its path, it must fit a Kafka message
_FIELDS_PER_COMMAND = 500
_SENT_AT_ONCE = 5_000


class Kept:
    def __init__(self, store: Store, name: bytes) -> None:
        self._store, self._name = store, name
        self.key = store.keys.kept(name)
        """For reading."""

    def all(self) -> dict[bytes, bytes]:
        return dict(self._store.connection.call("HGETALL", self.key))

    def get(self, field: bytes) -> bytes | None:
        value: bytes | None = self._store.connection.call("HGET", self.key, field)
        return value

    def writes(self, fields: Fields) -> Iterator[Write]:
        """Call `secure` after their transaction."""
        if any(len(field) + len(value or b"") > _LARGEST_BYTES for field, value in fields.items()):
            raise UsageError(f"an entry takes up to {_LARGEST_BYTES:,} bytes")
        yield from _writes(self.key, fields)
        yield from _writes(self._store.keys.kept(_UNSENT), {self._name + b":" + field: b"" for field in fields})

    def secure(self) -> None:
        """Where workers run, waits a moment for Kafka to have what was written."""
        await_workers(self._store, ("EXISTS", self._store.keys.kept(_UNSENT)))


class KeptCopy:
    """The store's side of the copy in Kafka. `absorb` all of the topic before `unsent` is sent to it."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._unsent, self._offset = store.keys.kept(_UNSENT), store.keys.kept(_OFFSET)

    def offset(self) -> int:
        return int(self._store.connection.call("GET", self._offset) or 0)

    def unsent(self) -> list[Change]:
        paths = self._store.connection.call("HRANDFIELD", self._unsent, _SENT_AT_ONCE)
        return list(zip(paths, self._values(paths), strict=True))

    def absorb(self, changes: Sequence[Change], start: int, stop: int) -> int:
        """Takes in the topic's messages between two offsets. Returns how many of them Redis had lost."""
        latest = dict(changes)

        def work(transaction: Transaction) -> int:
            if self.offset() != start:
                return 0
            marks = self._store.connection.run([("HEXISTS", self._unsent, path) for path in latest])
            sent: dict[bytes, None] = {}
            lost = 0
            for (path, value), held, is_unsent in zip(latest.items(), self._values(list(latest)), marks, strict=True):
                if held == value:
                    sent[path] = None
                elif not is_unsent:
                    key, field = self._place(path)
                    transaction.other_writes += _writes(key, {field: value})
                    lost += 1
            transaction.other_writes += [*_writes(self._unsent, sent), (0, ("SET", self._offset, stop))]
            transaction.state.watchlist_version += bool(lost)
            return lost

        return self._store.transact(work)

    def start_over(self) -> None:
        """For a topic that has lost its messages: everything is unsent."""
        store, prefix = self._store, self._store.keys.kept(b"")
        own = [key for key in store.connection.scan(prefix + b"*") if key not in (self._unsent, self._offset)]
        paths = {
            key.removeprefix(prefix) + b":" + field: b""
            for key in own
            if store.connection.call("TYPE", key) == b"hash"
            for field in store.connection.call("HKEYS", key)
        }
        writes = [*_writes(self._unsent, paths), (0, ("DEL", self._offset))]
        store.transact(lambda transaction: transaction.other_writes.extend(writes))

    def _values(self, paths: list[bytes]) -> list[bytes | None]:
        return self._store.connection.run([("HGET", *self._place(path)) for path in paths])

    def _place(self, path: bytes) -> tuple[bytes, bytes]:
        name, _, field = path.partition(b":")
        return self._store.keys.kept(name), field


def _writes(key: bytes, fields: Fields) -> Iterator[Write]:
    for part in in_parts([(field, value) for field, value in fields.items() if value is not None], _FIELDS_PER_COMMAND):
        yield 0, ("HSET", key, *chain.from_iterable(part))
    for gone in in_parts([field for field, value in fields.items() if value is None], _FIELDS_PER_COMMAND):
        yield 0, ("HDEL", key, *gone)
