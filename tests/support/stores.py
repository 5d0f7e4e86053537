"""A store's keys, as Redis has them."""

from streamer.store.postings import ENTRY

_READ = {b"hash": ("HGETALL",), b"zset": ("ZRANGE", 0, -1), b"string": ("GET",), b"stream": ("XRANGE", "-", "+")}
_PASSING = (b"meta", b"step", b"feed", b"outbox", b"changes:", b"lock", b"draft:")


def contents(store, passing=False):
    """With `passing`, also the keys that only count commits or carry events. An index is the set of its entries."""
    found = {}
    for name in store.connection.scan(store.keys.everything):
        kind, short = store.connection.call("TYPE", name), name.partition(b"}:")[2]
        if kind in _READ and (passing or not short.startswith(_PASSING)):
            value = store.connection.call(_READ[kind][0], name, *_READ[kind][1:])
            if short in (b"windows", b"authors"):
                packed = b"".join(bucket for field, bucket in value.items() if len(field) == 4)
                value = {packed[at : at + 12] for at in range(0, len(packed), ENTRY.itemsize)}
            if value:
                found[name.partition(b":")[2]] = value
    return found
