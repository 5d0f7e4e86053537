"""Hits as they are stored: in their post's row, and listed by time for the whole list and for each entry."""

import struct
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from enum import IntEnum
from typing import Literal, NamedTuple

from streamer.copies.watchlist.keys import LeadKeys
from streamer.store.keys import KEY_BYTES
from streamer.store.rows import PostRow, rank, rank_key
from streamer.store.store import Store
from streamer.store.tables import in_parts
from streamer.store.view import Transaction

_PACKED = struct.Struct("<8sBBII")
_PAGE = 1000


class Basis(IntEnum):
    COPY = 0
    WORDS = 1
    MEANING = 2


class Hit(NamedTuple):
    watch_id: bytes
    basis: Basis
    score: float
    """The share of the entry that the post has, or by meaning their similarity. Stored in hundredths."""
    start: int = 0
    end: int = 0
    """0 where the post has no passage of its own, as a repost."""

    @property
    def kind(self) -> Literal["copy", "claim"]:
        return "copy" if self.basis == Basis.COPY else "claim"

    def packed(self) -> bytes:
        return _PACKED.pack(self.watch_id, self.basis, round(100 * self.score), self.start, self.end)

    def passed_on(self) -> "Hit":
        return self._replace(start=0, end=0)


def hits_of(post: PostRow) -> list[Hit]:
    return list(map(_unpacked, post.watched))


def hit_of(post: PostRow, watch_id: bytes) -> Hit | None:
    # Packed hits begin with their entry's id, and are kept in order.
    at = bisect_left(post.watched, watch_id)
    return _unpacked(post.watched[at]) if at < len(post.watched) and post.watched[at].startswith(watch_id) else None


def _unpacked(packed: bytes) -> Hit:
    watch_id, basis, score, start, end = _PACKED.unpack(packed)
    return Hit(watch_id, Basis(basis), score / 100, start, end)


class Listed(NamedTuple):
    place: bytes
    """For paging on from here."""
    post: PostRow
    hit: Hit


class Hits:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._keys = LeadKeys(store.keys)

    def add(self, transaction: Transaction, found: Iterable[tuple[bytes, Hit]]) -> list[tuple[PostRow, Hit]]:
        """Takes hits by their posts' keys. Returns those that are new, of posts that are there."""
        found, added = list(found), []
        posts = transaction.load_posts(key for key, _ in found)
        for key, hit in found:
            if (post := posts.get(key)) and not hit_of(post, hit.watch_id):
                post.watched = tuple(sorted((*post.watched, hit.packed())))
                transaction.posts.put(key, post)
                added.append((post, hit))
        self._list(transaction, [(post.rank, hit.watch_id) for post, hit in added], 1)
        transaction.counts["watchlist_hits"] += len(added)
        return added

    def forget(self, transaction: Transaction, posts: Iterable[PostRow]) -> None:
        self._list(transaction, [(post.rank, held[:KEY_BYTES]) for post in posts for held in post.watched], -1)

    def drop_some(self, transaction: Transaction, watch_id: bytes) -> bool:
        """Of an entry that is removed. True if it may have more."""
        ranks = self._store.connection.call("ZRANGE", self._keys.hits_of(watch_id)[1], 0, _PAGE - 1)
        transaction.posts.load(keys := list(map(rank_key, ranks)))
        for key in keys:
            if isinstance(post := transaction.posts.get(key), PostRow):
                post.watched = tuple(held for held in post.watched if not held.startswith(watch_id))
                transaction.posts.put(key, post)
        self._list(transaction, [(post_rank, watch_id) for post_rank in ranks], -1)
        return len(ranks) == _PAGE

    def counts(
        self, watch_ids: Collection[bytes], since: int | None = None, until: int | None = None
    ) -> dict[bytes, int]:
        asked = [("ZLEXCOUNT", self._name(watch_id), *_bounds(since, until)) for watch_id in watch_ids]
        return dict(zip(watch_ids, self._store.connection.run(asked), strict=True))

    def most_hit(self, limit: int | None = None) -> list[bytes]:
        """The entries that have hits, those with most first."""
        watch_ids: list[bytes] = self._store.connection.call(
            "ZRANGE", self._keys.hit_counts, 0, (limit or 0) - 1, "REV"
        )
        return watch_ids

    def between(self, spans: Iterable[tuple[int | None, int | None]], watch_id: bytes | None = None) -> list[int]:
        """How many there are from each first time up to each second, of one entry or of all."""
        name = self._name(watch_id)
        return self._store.connection.run([("ZLEXCOUNT", name, *_bounds(since, until)) for since, until in spans])

    def listed(
        self,
        watch_id: bytes | None = None,
        since: int | None = None,
        until: int | None = None,
        *,
        newest_first: bool = False,
        after: bytes | None = None,
        page: int = _PAGE,
    ) -> Iterator[Listed]:
        """In time order. For a moment after an entry with many hits is removed, some of them are still here."""
        start, end = _bounds(since, until)[:: -1 if newest_first else 1]
        command = "ZREVRANGEBYLEX" if newest_first else "ZRANGEBYLEX"
        while True:
            start = b"(" + after if after else start
            places = self._store.connection.call(command, self._name(watch_id), start, end, "LIMIT", 0, page)
            keys = [rank_key(place if watch_id else place[:-KEY_BYTES]) for place in places]
            posts = self._store.view().load_posts(keys)
            for place, key in zip(places, keys, strict=True):
                if key in posts and (hit := hit_of(posts[key], watch_id or place[-KEY_BYTES:])):
                    yield Listed(place, posts[key], hit)
            if len(places) < page:
                return
            after = places[-1]

    def _name(self, watch_id: bytes | None) -> bytes:
        return self._keys.hits_of(watch_id)[1] if watch_id else self._keys.hits

    def _list(self, transaction: Transaction, hits: list[tuple[bytes, bytes]], change: int) -> None:
        if not hits:
            return
        keys, writes = self._keys, transaction.other_writes
        ranks = defaultdict(list)
        for post_rank, watch_id in hits:
            ranks[watch_id].append(post_rank)
        lists: Mapping[tuple[int, bytes], list[bytes]] = {
            (0, keys.hits): [post_rank + watch_id for post_rank, watch_id in hits],
            **{keys.hits_of(watch_id): own for watch_id, own in ranks.items()},
        }
        for (shard, name), members in lists.items():
            for part in in_parts(members, _PAGE):
                scored = (item for member in part for item in (0, member))
                writes.append((shard, ("ZADD", name, *scored) if change > 0 else ("ZREM", name, *part)))
        writes += [(0, ("ZINCRBY", keys.hit_counts, change * len(own), watch_id)) for watch_id, own in ranks.items()]
        if change < 0:
            writes.append((0, ("ZREMRANGEBYSCORE", keys.hit_counts, "-inf", 0)))


def _bounds(since: int | None, until: int | None) -> tuple[bytes, bytes]:
    return b"-" if since is None else b"[" + rank(since, ""), b"+" if until is None else b"(" + rank(until, "")
