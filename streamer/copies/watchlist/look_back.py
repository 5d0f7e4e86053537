"""Brings the stored posts up to date with the list: finds the hits of new entries, and drops those of removed ones."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from msgspec import Struct, msgpack

from streamer.batching import batched
from streamer.copies.matching.texts import TextReader
from streamer.copies.watchlist.chatter import Chatter
from streamer.copies.watchlist.entries import EntryBook
from streamer.copies.watchlist.hits import Hit, Hits
from streamer.copies.watchlist.index import EntryIndex, Segment, hits_in
from streamer.copies.watchlist.keys import LeadKeys
from streamer.store.rows import PostRow
from streamer.store.store import Store
from streamer.store.tables import in_parts
from streamer.store.view import Transaction

_POSTS_PER_STEP = 2000
_HITS_PER_COMMIT = 500
_PROGRESS_MILLISECONDS = 10_000

Sighting = tuple[bytes, PostRow, Hit]
"""A post's key, the post as it was read, and a hit of it."""


class Progress(Struct):
    """How many entries wait for the stored posts to be searched, and how far the present search has come."""

    entries: int
    searched: int
    posts: int


class LookBack:
    """Safe to repeat, to break off, and to run in several processes at once."""

    def __init__(self, store: Store, entries: EntryBook, index: EntryIndex, hits: Hits, reader: TextReader) -> None:
        self._store = store
        self._keys = LeadKeys(store.keys)
        self._entries = entries
        self._index = index
        self._hits = hits
        self._reader = reader

    def __call__(self, report: Callable[[str, int, int], object] = lambda stage, done, total: None) -> None:
        """Returns once the stored posts are up to date with every entry."""
        for progress in self.steps():
            report("Searching the stored posts", progress.searched, progress.posts)

    def progress(self) -> Progress | None:
        """None where nothing is left to do."""
        entries, shown = self._store.connection.run([("ZCARD", self._keys.pending), ("GET", self._keys.progress)])
        if not entries:
            return None
        return Progress(entries, *(msgpack.decode(shown) if shown else (0, self._store.counts().get("posts", 0))))

    def is_pending(self, watch_id: bytes) -> bool:
        return self._store.connection.call("ZSCORE", self._keys.pending, watch_id) is not None

    def is_wanted(self) -> bool:
        """Whether there is work that no process is at."""
        waiting, taken = self._store.connection.run([("EXISTS", self._keys.pending), ("EXISTS", self._keys.progress)])
        return bool(waiting and not taken)

    def steps(self) -> Iterator[Progress]:
        connection, keys = self._store.connection, self._keys
        while connection.call("EXISTS", keys.pending):
            version, waiting = self._store.transact(self._pending)
            entries, posts = self._entries.stored(waiting), self._store.counts().get("posts", 0)
            try:
                yield self._show(Progress(len(waiting), 0, posts))
                for watch_id in set(waiting) - entries.keys():
                    while self._store.transact(partial(self._drop_some, watch_id=watch_id)):
                        yield self._show(Progress(len(waiting), 0, posts))
                if entries and posts:
                    for searched in self._search(self._index.segment({at: one.text for at, one in entries.items()})):
                        yield self._show(Progress(len(waiting), min(searched, posts), posts))
                connection.call("ZREMRANGEBYSCORE", keys.pending, "-inf", version)
            finally:
                connection.call("DEL", keys.progress)

    def keep(
        self,
        sightings: Iterable[Sighting],
        then: Callable[[Transaction, list[tuple[PostRow, Hit]]], None] | None = None,
    ) -> None:
        """Stores hits that were found apart from any batch, and passes them on to their posts' reposts.

        `then` is told the new hits of each commit.
        """

        def commit(transaction: Transaction, part: list[Sighting]) -> list[tuple[bytes, Hit]]:
            posts = transaction.load_posts(key for key, _, _ in part)
            watched = self._entries.stored({hit.watch_id for _, _, hit in part})
            standing = [
                (key, hit)
                for key, as_read, hit in part
                if key in posts and posts[key].text == as_read.text and hit.watch_id in watched
            ]
            added = self._hits.add(transaction, standing)
            if then:
                then(transaction, added)
            return [(key, hit.passed_on()) for key, hit in standing if posts[key].reposts]

        for part in in_parts(list(sightings), _HITS_PER_COMMIT):
            shared, view = self._store.transact(partial(commit, part=part)), self._store.view()
            reposts = view.reposts.members({key for key, _ in shared})
            passed = [(key, post, hit) for at, hit in shared for key, post in view.load_posts(reposts[at]).items()]
            for more in in_parts(passed, _HITS_PER_COMMIT):
                self._store.transact(partial(commit, part=more))

    def _pending(self, transaction: Transaction) -> tuple[int, list[bytes]]:
        """Under the lock: each batch that is stored later will have met these entries itself."""
        return transaction.state.watchlist_version, self._store.connection.call("ZRANGE", self._keys.pending, 0, -1)

    def _drop_some(self, transaction: Transaction, watch_id: bytes) -> bool:
        return not self._entries.stored([watch_id]) and self._hits.drop_some(transaction, watch_id)

    def _search(self, segment: Segment) -> Iterator[int]:
        """Yields how many posts it has been through."""
        list_size, searched = self._store.connection.call("HLEN", self._keys.entries), 0
        posts, chatter = self._store.view().all_posts(), Chatter()
        for part in batched(posts, _POSTS_PER_STEP):
            read = self._reader.read([post.text for _, post in part])
            self.keep((*part[position], hit) for position, hit in hits_in([segment], read, list_size, chatter))
            yield (searched := searched + len(part))

    def _show(self, progress: Progress) -> Progress:
        shown = msgpack.encode((progress.searched, progress.posts))
        self._store.connection.call("SET", self._keys.progress, shown, "PX", _PROGRESS_MILLISECONDS)
        return progress
