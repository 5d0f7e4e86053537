"""Sharded collections as one transaction sees them: read in bulk, remembered, and changed in memory until commit."""

import math
from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Iterator, Mapping, Sequence
from itertools import compress, filterfalse
from operator import countOf
from typing import Any, Generic, TypeVar

from msgspec import msgpack

from streamer.store.connection import Command, Connection
from streamer.store.keys import Keys

Row = TypeVar("Row")
Write = tuple[int, Command]
"""A command and its shard. One whose name is bytes has only bytes, and is cut into parts if it has too many."""

# Keeps each command to a few milliseconds, and within what Lua can unpack.
ITEMS_PER_COMMAND = 2000

_encode = msgpack.Encoder().encode


def in_parts(items: list[Any], size: int = ITEMS_PER_COMMAND) -> Iterator[list[Any]]:
    return (items[start : start + size] for start in range(0, len(items), size))


class Table(Generic[Row]):
    """Rows by 8-byte key."""

    def __init__(self, connection: Connection, keys: Keys, name: bytes, decoder: msgpack.Decoder[Row]) -> None:
        self._connection = connection
        self._keys = keys
        self._name = name
        self._decode = decoder.decode
        self.rows: dict[bytes, Row | None] = {}
        self.changed: dict[bytes, Row | None] = {}
        self.is_blank = False
        """Whether it takes every row to be absent, without asking."""

    def load(self, keys: Iterable[bytes]) -> None:
        """Reads those not read yet, in one round trip."""
        if unread := dict.fromkeys(filterfalse(self.rows.__contains__, keys)):
            found = {} if self.is_blank else self._read(unread)
            self.rows |= unread
            self.rows |= found

    def found(self, keys: Collection[bytes]) -> dict[bytes, Row]:
        """The rows that there are under these keys."""
        self.load(keys)
        rows = list(map(self.rows.__getitem__, keys))
        return dict(zip(compress(keys, rows), filter(None, rows), strict=True))

    def get(self, key: bytes) -> Row | None:
        try:
            return self.rows[key]
        except KeyError:
            self.load([key])
        return self.rows[key]

    def __getitem__(self, key: bytes) -> Row:
        row = self.rows.get(key) or self.get(key)
        if row is None:
            raise KeyError(key)
        return row

    def put(self, key: bytes, row: Row | None) -> None:
        """None deletes. A row that was changed in place must be put too."""
        self.rows[key] = self.changed[key] = row

    def put_all(self, rows: Mapping[bytes, Row]) -> None:
        self.rows.update(rows)
        self.changed.update(rows)

    def scan(self) -> Iterator[tuple[bytes, Row]]:
        """Every committed row, in no order, without remembering them. A row may come twice while others write."""
        for prefix in self._keys.prefixes:
            for found in self._connection.pages("HSCAN", prefix + self._name):
                yield from ((key, self._decode(value)) for key, value in found.items())

    def writes(self) -> Iterator[Write]:
        return self.writes_of(self.changed)

    def writes_of(self, rows: Mapping[bytes, object]) -> Iterator[Write]:
        for shard, part in self._by_shard([key for key, row in rows.items() if row is None]):
            yield shard, (b"HDEL", self._keys.prefixes[shard] + self._name, *part)
        yield from self.writes_of_encoded([(key, _encode(row)) for key, row in rows.items() if row is not None])

    def writes_of_encoded(self, rows: Iterable[tuple[bytes, bytes]]) -> Iterator[Write]:
        shard_of = self._keys.shard_of
        commands = [[b"HSET", prefix + self._name] for prefix in self._keys.prefixes]
        for pair in rows:
            commands[shard_of[pair[0][0]]] += pair
        return ((shard, command) for shard, command in enumerate(commands) if len(command) > 2)

    def _read(self, keys: Iterable[bytes]) -> dict[bytes, Row]:
        parts, prefixes = list(self._by_shard(keys)), self._keys.prefixes
        replies = self._connection.run([("HMGET", prefixes[shard] + self._name, *part) for shard, part in parts])
        found: dict[bytes, Row] = {}
        for (_, part), values in zip(parts, replies, strict=True):
            found.update(zip(compress(part, values), map(self._decode, filter(None, values)), strict=True))
        return found

    def _by_shard(self, keys: Iterable[bytes]) -> Iterator[tuple[int, list[bytes]]]:
        shard_of = self._keys.shard_of
        shards: list[list[bytes]] = [[] for _ in self._keys.prefixes]
        for key in keys:
            shards[shard_of[key[0]]].append(key)
        for shard, held in enumerate(shards):
            for part in in_parts(held) if held else ():
                yield shard, part


class Fields(Generic[Row]):
    """Rows by their owner's key and a name. Redis packs an owner's few rows in a third of the room of a table's."""

    def __init__(self, connection: Connection, keys: Keys, family: bytes, decoder: msgpack.Decoder[Row]) -> None:
        self._connection = connection
        self._keys = keys
        self._family = family
        self._decode = decoder.decode
        self._rows: dict[bytes, dict[bytes, Row | None]] = {}

    def take(self, wanted: Mapping[bytes, list[bytes]], new: Container[bytes]) -> dict[bytes, dict[bytes, Row | None]]:
        """For changing in place: all are written back, and None deletes. Owners that are `new` have none yet."""
        self._rows = {owner: dict.fromkeys(names) for owner, names in wanted.items()}
        parts = [(owner, part) for owner, names in wanted.items() if owner not in new for part in in_parts(names)]
        replies = self._connection.run(
            [("HMGET", self._keys.group(self._family, owner), *part) for owner, part in parts]
        )
        for (owner, part), values in zip(parts, replies, strict=True):
            self._rows[owner].update(zip(compress(part, values), map(self._decode, filter(None, values)), strict=True))
        return self._rows

    def writes(self) -> Iterator[Write]:
        for owner, rows in self._rows.items():
            shard, name = self._keys.shard_of[owner[0]], self._keys.group(self._family, owner)
            setting = [b"HSET", name]
            for field, row in rows.items():
                if row is not None:
                    setting += field, _encode(row)
            if len(setting) > 2:
                yield shard, setting
            if len(setting) < 2 + 2 * len(rows):
                yield shard, [b"HDEL", name, *(field for field, row in rows.items() if row is None)]


class SortedSets:
    """Sets of byte strings in byte order, each owned by an 8-byte key."""

    def __init__(self, connection: Connection, keys: Keys, family: bytes) -> None:
        self._connection = connection
        self._keys = keys
        self._family = family
        self._pending: defaultdict[bytes, dict[bytes, bool]] = defaultdict(dict)
        self._dropped: list[bytes] = []

    def add(self, owner: bytes, member: bytes) -> None:
        self._pending[owner][member] = True

    def remove(self, owner: bytes, member: bytes) -> None:
        self._pending[owner][member] = False

    def change_all(self, owner: bytes, members: Iterable[bytes], *, present: bool) -> None:
        self._pending[owner].update(dict.fromkeys(members, present))

    def drop(self, owner: bytes) -> None:
        """The whole group, whatever else the transaction does to it."""
        self._dropped.append(owner)

    def name(self, owner: bytes) -> bytes:
        return self._keys.group(self._family, owner)

    def members(self, owners: Iterable[bytes], limit: int | None = None) -> dict[bytes, list[bytes]]:
        """Each group's members in order, or its first few, with this transaction's changes."""
        return self.members_after(dict.fromkeys(owners, b""), limit)

    def members_after(self, places: Mapping[bytes, bytes], limit: int | None) -> dict[bytes, list[bytes]]:
        """The same, from a place in each group."""
        stored: dict[bytes, list[bytes]] = {owner: [] for owner in places}
        wanted = {owner: limit + self._removed(owner) if limit else math.inf for owner in places}
        while wanted:
            sizes = {owner: int(min(most - len(stored[owner]), ITEMS_PER_COMMAND)) for owner, most in wanted.items()}
            pages = self._connection.run(
                [self._page(owner, (stored[owner] or [places[owner]])[-1], size) for owner, size in sizes.items()]
            )
            for (owner, size), page in zip(sizes.items(), pages, strict=True):
                stored[owner] += page
                if len(page) < size or len(stored[owner]) == wanted[owner]:
                    del wanted[owner]
        return {owner: self._with_changes(owner, read, places[owner])[:limit] for owner, read in stored.items()}

    def last_before(self, places: Sequence[tuple[bytes, bytes]]) -> list[bytes | None]:
        """For each owner and place, the member just before it."""
        pages = self._connection.run(
            [
                ("ZREVRANGEBYLEX", self.name(owner), b"(" + place, "-", "LIMIT", 0, self._removed(owner) + 1)
                for owner, place in places
            ]
        )
        return [
            max((member for member in self._with_changes(owner, page) if member < place), default=None)
            for (owner, place), page in zip(places, pages, strict=True)
        ]

    def writes(self) -> Iterator[Write]:
        for owner, pending in self._pending.items():
            shard, name = self._keys.shard_of[owner[0]], self._keys.group(self._family, owner)
            adding = [b"ZADD", name]
            for member, present in pending.items():
                if present:
                    adding += b"0", member
            if len(adding) > 2:
                yield shard, adding
            if len(adding) < 2 + 2 * len(pending):
                yield shard, [b"ZREM", name, *(member for member, present in pending.items() if not present)]
        for owner in self._dropped:
            yield self._keys.shard_of[owner[0]], ("UNLINK", self.name(owner))

    def _page(self, owner: bytes, after: bytes, size: int) -> Command:
        return "ZRANGEBYLEX", self.name(owner), b"(" + after, "+", "LIMIT", 0, size

    def _removed(self, owner: bytes) -> int:
        return countOf(self._pending[owner].values(), False) if owner in self._pending else 0

    def _with_changes(self, owner: bytes, stored: list[bytes], after: bytes = b"") -> list[bytes]:
        if not (pending := self._pending.get(owner)):
            return stored
        members = dict.fromkeys(stored, True) | pending
        return sorted(member for member, present in members.items() if present and member > after)
