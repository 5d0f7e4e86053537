"""A store's keys, as Redis has them."""

import zstandard
from msgspec import msgpack

from streamer.store.entries import ENTRY_BYTES

_READ = {
    b"hash": ("HGETALL",),
    b"zset": ("ZRANGE", 0, -1),
    b"set": ("SMEMBERS",),
    b"string": ("GET",),
    b"stream": ("XRANGE", "-", "+"),
}
_PASSING = (b"meta", b"applied", b"feed", b"outbox", b"writer", b"line", b"ticket:", b"commit")


def contents(store, passing=False):
    """With `passing`, also the keys that only count commits or carry events. The index is the set of its entries."""
    found = {}
    for name in store.connection.scan(store.keys.everything):
        kind, short = store.connection.call("TYPE", name), name.partition(b"}:")[2]
        if kind in _READ and (passing or not short.startswith(_PASSING)):
            value = store.connection.call(_READ[kind][0], name, *_READ[kind][1:])
            if short == b"window":
                packed = b"".join(bucket for field, bucket in value.items() if len(field) == 4)
                value = {packed[at : at + 12] for at in range(0, len(packed), ENTRY_BYTES)}
            if short == b"block":
                value = {field: zstandard.decompress(msgpack.decode(block)) for field, block in value.items()}
            if value:
                found[name.partition(b":")[2]] = value
    return found


def end_leases(connection, keys):
    """As if all who hold a ticket, a round, the lock or the upgrade had been silent for too long."""
    script = """
    for _, number in ipairs(redis.call('HKEYS', KEYS[1])) do
      if number ~= 'last' then
        local token, stage = cmsgpack.unpack(redis.call('HGET', KEYS[1], number))
        redis.call('HSET', KEYS[1], number, cmsgpack.pack(token, stage, 0))
      end
    end
    for _, round in ipairs(redis.call('HKEYS', KEYS[2])) do
      local _, shares = cmsgpack.unpack(redis.call('HGET', KEYS[2], round))
      redis.call('HSET', KEYS[2], round, cmsgpack.pack(0, shares))
    end"""
    connection.run([("EVAL", script, 2, keys.line, keys.rounds), ("DEL", keys.lock), ("DEL", keys.lease("upgrade"))])
