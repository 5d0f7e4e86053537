"""Groups as they are stored."""

from collections.abc import Iterator, Mapping
from typing import TypeVar
from zlib import crc32

import numpy as np
from msgspec import Struct, msgpack

from streamer.arrays import run_starts
from streamer.events import GroupEvent
from streamer.groups import keys
from streamer.groups.evidence import BURST, MEMBER, POST, TIE, Evidence
from streamer.groups.identity import Known
from streamer.store.keys import as_keys, author_digest
from streamer.store.store import Store
from streamer.store.tables import Write, in_parts
from streamer.store.view import Transaction

Row = TypeVar("Row")

_SAMPLED_MEMBERS = 6
_SAMPLED_POSTS = 6


class GroupRow(Struct, array_like=True):
    """Enough to list a group without its evidence."""

    accounts: int
    posts: int
    bursts: int
    expected: float
    surprise: float
    reach: int
    first: int
    last: int
    by_signal: list[int]
    """The bursts that have each signal."""
    member_posts: list[bytes]
    """The latest post of each of the first few members."""
    example_posts: list[bytes]
    """The first few of the least likely burst."""
    checksum: int


class Refresh(Struct, array_like=True):
    number: int
    at: int
    """By the wall clock."""
    version: tuple[int, ...]
    """Of the posts that it saw."""
    since: int | None
    """Where it left older posts out."""


def version_of(store: Store) -> tuple[int, ...]:
    """It changes when a post comes, goes, is edited or is traced, and not when the groups are saved."""
    counts = store.counts()
    return tuple(counts.get(name, 0) for name in ("received", "posts", "copies"))


def is_stale(store: Store, last: Refresh | None) -> bool:
    return version_of(store) != last.version if last else any(version_of(store))


def row_of(evidence: Evidence) -> GroupRow:
    posts, bits = evidence.posts, evidence.bursts["signal_bits"]
    by_member = posts[np.lexsort((-posts["time"], posts["member"]))]
    return GroupRow(
        accounts=len(evidence.members),
        posts=len(posts),
        bursts=len(evidence.bursts),
        expected=float(f"{evidence.expected:.3g}"),
        surprise=round(float(np.median(evidence.members["surprise"])), 1),
        reach=evidence.reach,
        first=int(posts["time"].min()),
        last=int(posts["time"].max()),
        by_signal=np.unpackbits(bits[:, None], axis=1, bitorder="little").sum(axis=0).tolist(),
        member_posts=as_keys(by_member["key"][run_starts(by_member["member"])[:_SAMPLED_MEMBERS]]),
        example_posts=as_keys(posts["key"][posts["burst"] == 0][:_SAMPLED_POSTS]),
        checksum=crc32(_encoded(evidence)),
    )


class Saved:
    """The groups of the last refresh."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._call, self._name = store.connection.call, store.keys.derived

    def refresh(self) -> Refresh | None:
        raw = self._call("GET", self._name(keys.REFRESH))
        return msgpack.decode(raw, type=Refresh) if raw else None

    def rows(self) -> dict[str, GroupRow]:
        return self._all(keys.GROUPS, GroupRow)

    def row(self, group_id: str) -> GroupRow | None:
        raw = self._call("HGET", self._name(keys.GROUPS), group_id)
        return msgpack.decode(raw, type=GroupRow) if raw else None

    def evidence(self, group_id: str) -> Evidence | None:
        if not (raw := self._call("HGET", self._name(keys.EVIDENCE), group_id)):
            return None
        reach, expected, *arrays = msgpack.decode(raw)
        return Evidence(reach, expected, *map(np.frombuffer, arrays, (MEMBER, POST, BURST, TIE)))

    def known(self) -> dict[str, Known]:
        return self._all(keys.KNOWN, Known)

    def successor(self, group_id: str) -> str | None:
        raw = self._call("HGET", self._name(keys.KNOWN), group_id)
        return msgpack.decode(raw, type=Known).successor if raw else None

    def id_of(self, author: str) -> str | None:
        raw = self._call("HGET", self._name(keys.MEMBERS), author_digest(author))
        return str(raw.decode()) if raw else None

    def replace(
        self, refresh: Refresh, groups: Mapping[str, Evidence], known: Mapping[str, Known], events: list[GroupEvent]
    ) -> bool:
        """With the events, in one commit. False if another process has saved this refresh's number first."""
        rows = {group_id: msgpack.encode(row_of(evidence)) for group_id, evidence in groups.items()}
        members = {key: name.encode() for name, one in groups.items() for key in as_keys(one.members["account"])}
        changed, gone = self._differences(keys.GROUPS, _by_bytes(rows))
        writes = [
            *self._writes(keys.GROUPS, changed, gone),
            *self._writes(keys.EVIDENCE, {name: _encoded(groups[name.decode()]) for name in changed}, gone),
            *self._writes(keys.MEMBERS, *self._differences(keys.MEMBERS, members)),
            *self._writes(
                keys.KNOWN,
                *self._differences(keys.KNOWN, _by_bytes({name: msgpack.encode(one) for name, one in known.items()})),
            ),
            (0, ("SET", self._name(keys.REFRESH), msgpack.encode(refresh))),
        ]

        def work(transaction: Transaction) -> bool:
            last = self.refresh()
            if is_next := refresh.number == (last.number if last else 0) + 1:
                transaction.other_writes += writes
                transaction.events += events
            return is_next

        return self._store.transact(work)

    def _all(self, name: bytes, shape: type[Row]) -> dict[str, Row]:
        held = self._call("HGETALL", self._name(name))
        return {group_id.decode(): msgpack.decode(raw, type=shape) for group_id, raw in held.items()}

    def _differences(self, name: bytes, wanted: Mapping[bytes, bytes]) -> tuple[dict[bytes, bytes], list[bytes]]:
        held = self._call("HGETALL", self._name(name))
        changed = {field: value for field, value in wanted.items() if held.get(field) != value}
        return changed, [field for field in held if field not in wanted]

    def _writes(self, name: bytes, changed: Mapping[bytes, bytes], gone: list[bytes]) -> Iterator[Write]:
        for part in in_parts([item for pair in changed.items() for item in pair]):
            yield 0, ("HSET", self._name(name), *part)
        for part in in_parts(gone):
            yield 0, ("HDEL", self._name(name), *part)


def _by_bytes(values: Mapping[str, bytes]) -> dict[bytes, bytes]:
    return {name.encode(): value for name, value in values.items()}


def _encoded(evidence: Evidence) -> bytes:
    reach, expected, *arrays = evidence
    return msgpack.encode([reach, expected, *(array.tobytes() for array in arrays)])
