"""Known texts, with labels, that never expire. A post that copies one raises an event."""

from collections.abc import Collection, Iterator, Mapping
from datetime import UTC, datetime

import numpy as np
from msgspec import Struct, msgpack

from streamer.arrays import distinct, ranges
from streamer.compiled import Ints
from streamer.copies.cascades.lineage import home
from streamer.copies.matching import attribution
from streamer.copies.matching.attribution import Method, attribute
from streamer.copies.matching.texts import TextReader, Texts
from streamer.errors import UsageError
from streamer.events import CascadeEvent
from streamer.records import MAX_TEXT_CHARACTERS, Post
from streamer.store.connection import Command
from streamer.store.journal import State
from streamer.store.keys import WATCH_HITS, digest
from streamer.store.rows import PostRow, member_rank, rank_id
from streamer.store.store import Store
from streamer.store.view import Transaction

_LONGEST_LABEL = 200

Hit = tuple[int, "Watched", int, int]
"""A text's position, the entry that it copies, and the offsets of the passage."""


class Watched(Struct):
    watch_id: str
    text: str
    label: str
    added_at: datetime


class Watchlist:
    """Small enough for every process to hold, so it is matched in memory and no cap can hide an entry."""

    def __init__(self, store: Store, reader: TextReader, method: Method) -> None:
        self._store = store
        self._reader = reader
        self._method = method
        self._loaded: tuple[tuple[str, int], list[Watched], Texts] | None = None

    def entries(self) -> list[Watched]:
        stored = self._store.connection.call("HVALS", self._store.keys.watchlist)
        return sorted(
            (msgpack.decode(raw, type=Watched) for raw in stored), key=lambda one: (one.added_at, one.watch_id)
        )

    def add(self, text: str, label: str = "") -> Watched:
        """Adding a text again changes its label."""
        if len(text) > MAX_TEXT_CHARACTERS or len(label) > _LONGEST_LABEL:
            raise UsageError(f"a text takes up to {MAX_TEXT_CHARACTERS:,} characters, and a label {_LONGEST_LABEL}")
        if not self._reader.read([text]).ids[0]:
            raise UsageError("that text is too short or too commonplace to tell a copy from chance: give more of it")
        entry = Watched(digest(text).hex(), text, label, datetime.now(UTC))
        self._change(("HSET", self._store.keys.watchlist, entry.watch_id, msgpack.encode(entry)))
        return entry

    def remove(self, watch_id: str) -> None:
        if not self._store.connection.call("HEXISTS", self._store.keys.watchlist, watch_id):
            raise UsageError(f"the watchlist has no entry {watch_id!r}")
        self._change(("HDEL", self._store.keys.watchlist, watch_id))

    def find(self, state: State, posts: list[Post], read: Texts) -> list[Hit]:
        """Before the commit lock is taken."""
        return list(self._hits(state, read))

    def record(
        self, transaction: Transaction, hits: list[Hit], keys: list[bytes], arrived: Mapping[bytes, int]
    ) -> Iterator[CascadeEvent]:
        """Under the lock, once cascades are settled. `arrived` has the batch's new posts, and their positions."""
        for position, entry, start, end in hits:
            if arrived.get(key := keys[position]) == position:
                post, watch_id = transaction.stored_post(key), bytes.fromhex(entry.watch_id)
                post.watched += (watch_id,)
                transaction.posts.put(key, post)
                transaction.listings.add(WATCH_HITS, post.rank + watch_id)
                transaction.counts["watchlist_hits"] += 1
                whole = home(transaction.wordings[post.wording])
                cascade = transaction.cascade(whole) if whole else None
                yield CascadeEvent(
                    "watchlist",
                    f"{entry.watch_id}-{digest(post.rank.hex()).hex()}",
                    post.moment,
                    whole.hex() if whole else None,
                    rank_id(member_rank(cascade.origin)) if cascade else post.id,
                    cascade.posts if cascade else 1,
                    post_id=post.id,
                    watch_id=entry.watch_id,
                    label=entry.label,
                    start=start,
                    end=end,
                )

    def forget(self, transaction: Transaction, posts: Mapping[bytes, PostRow], wordings: Collection[bytes]) -> None:
        """Under the lock, before `record`: posts that were deleted, edited or expired, and wordings that ended."""
        for post in posts.values():
            for watch_id in post.watched:
                transaction.listings.remove(WATCH_HITS, post.rank + watch_id)

    def _hits(self, state: State, posts: Texts) -> Iterator[Hit]:
        version = state.birth, state.watchlist_version
        if self._loaded is None or self._loaded[0] != version:
            entries = self.entries()
            self._loaded = version, entries, self._reader.read([entry.text for entry in entries])
        _, entries, known = self._loaded
        if not entries:
            return
        ours, theirs = _sharing_a_key(posts, known)
        words, shift = posts.words.followed_by(known.words), len(posts.ids)
        spans = {
            (text, entry): (0, 0)
            for text, entry in zip(ours.tolist(), theirs.tolist(), strict=True)
            if posts.ids[text] == known.ids[entry]
        }
        # One entry at a time for each post: two entries may hold the same passage, and both are hits.
        turns = np.arange(len(ours)) - np.searchsorted(ours, ours)
        for turn in range(turns.max(initial=-1) + 1):
            passages = attribute(words, ours[turns == turn], theirs[turns == turn] + shift, self._method)
            for text, entry, start, end in passages[:, : attribution.END + 1].tolist():
                spans.setdefault((text, entry - shift), (start, end))
        found = np.array([(*pair, *span) for pair, span in sorted(spans.items())], np.int64).reshape(-1, 4)
        hit = [entries[entry] for entry in found[:, 1].tolist()]
        yield from zip(found[:, 0].tolist(), hit, *words.offsets(found[:, 0], found[:, 2], found[:, 3]), strict=True)

    def _change(self, command: Command) -> None:
        def work(transaction: Transaction) -> None:
            transaction.state.watchlist_version += 1
            transaction.other_writes.append((0, command))

        self._store.transact(work)


def _sharing_a_key(posts: Texts, known: Texts) -> tuple[Ints, Ints]:
    (keys, texts), (known_keys, entries) = (side.keys(np.arange(len(side.ids))) for side in (posts, known))
    order = np.argsort(known_keys)
    asking, found = ranges(np.searchsorted(known_keys[order], keys), np.searchsorted(known_keys[order], keys, "right"))
    pairs = distinct(texts[asking] << 32 | entries[order[found]])
    return pairs >> 32, pairs & 0xFFFFFFFF
