"""Posts and deletions that came by another way than Kafka, on their way to it, so that a replay has them too."""

import time
from collections.abc import Sequence
from typing import get_args

from msgspec import Raw, msgpack

from streamer.records import Post, Record
from streamer.store.connection import Command
from streamer.store.scripts import EVEN_WHEN_FULL
from streamer.store.store import Store

WORKERS = "clustering"
"""The lease that some worker holds whenever any runs."""

_KINDS = {kind.__name__: kind for kind in get_args(Record)}
# How long each waits for a worker. Deleted text must not stay in the store, and a deletion has none.
_LIFETIME_SECONDS = {b"handover:posts": 20 * 60, b"handover:deletions": 7 * 24 * 3600}
_PATIENCE_SECONDS = 2.0
_POLL_SECONDS = 0.005
_TAKEN_AT_ONCE = 20

_ADD = f"""{EVEN_WHEN_FULL}
local id = redis.call('XADD', KEYS[1], '*', 'records', ARGV[1])
redis.call('XTRIM', KEYS[1], 'MINID', string.format('%.0f', id:match('%d+') - 1000 * ARGV[2]))
redis.call('EXPIRE', KEYS[1], ARGV[2])
return id
"""

Receipt = tuple[bytes, bytes]


def hand_over(store: Store, records: Sequence[Record]) -> None:
    """Call it once they are stored, if the store keeps an outbox."""
    posts: list[Record] = [record for record in records if isinstance(record, Post)]
    deletions: list[Record] = [record for record in records if not isinstance(record, Post)]
    added = []
    for (name, seconds), part in zip(_LIFETIME_SECONDS.items(), (posts, deletions), strict=True):
        if part:
            packed = msgpack.encode([(type(record).__name__, record) for record in part])
            added.append((key := store.keys.kept(name), store.connection.call("EVAL", _ADD, 1, key, packed, seconds)))
    for key, entry in added:
        await_workers(store, ("XRANGE", key, entry, entry))


def waiting(store: Store) -> dict[Receipt, list[Record]]:
    keys = [store.keys.kept(name) for name in _LIFETIME_SECONDS]
    found = store.connection.run([("XRANGE", key, "-", "+", "COUNT", _TAKEN_AT_ONCE) for key in keys])
    return {
        (key, entry): [
            msgpack.decode(raw, type=_KINDS[kind])
            for kind, raw in msgpack.decode(fields[b"records"], type=list[tuple[str, Raw]])
        ]
        for key, entries in zip(keys, found, strict=True)
        for entry, fields in entries
    }


def taken(store: Store, receipts: Sequence[Receipt]) -> None:
    store.connection.run([("XDEL", *receipt) for receipt in receipts])


def workers_run(store: Store) -> bool:
    return bool(store.connection.call("EXISTS", store.keys.lease(WORKERS)))


def await_workers(store: Store, is_waiting: Command) -> None:
    """Until then, only Redis has what the user is about to be told is done."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    if workers_run(store):
        while store.connection.call(*is_waiting) and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
