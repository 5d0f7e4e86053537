"""The store as one reader or one transaction sees it."""

from collections import Counter
from collections.abc import Iterable, Iterator

from msgspec import msgpack

from streamer.batching import batched
from streamer.events import Event
from streamer.store import keys as names
from streamer.store.backlog import Backlog
from streamer.store.blocks import PostTable, Unpacked
from streamer.store.connection import Connection
from streamer.store.hiding import Hiding
from streamer.store.journal import State, Step
from streamer.store.keys import Keys, digest
from streamer.store.rows import CascadeRow, MergedInto, PostRow, Voice, WordingRow
from streamer.store.tables import ITEMS_PER_COMMAND, Fields, SortedSets, Table, Write

_CASCADES: msgpack.Decoder[CascadeRow | MergedInto] = msgpack.Decoder(CascadeRow | MergedInto)
_WORDINGS = msgpack.Decoder(WordingRow)
_VOICES = msgpack.Decoder(Voice)
_ACTIVITY = msgpack.Decoder(dict[int, int])


class View:
    """Remembers what it has read, so make a new one for each question. Without the lock, it may see half a commit."""

    def __init__(self, connection: Connection, keys: Keys, unpacked: Unpacked) -> None:
        self.posts = PostTable(connection, keys, unpacked)
        self.wordings = Table(connection, keys, names.WORDINGS, _WORDINGS)
        self.cascades = Table(connection, keys, names.CASCADES, _CASCADES)
        self.voices = Fields(connection, keys, names.VOICES, _VOICES)
        self.activity = Table(connection, keys, names.ACTIVITY, _ACTIVITY)
        self.wording_posts = SortedSets(connection, keys, names.WORDING_POSTS)
        self.wording_children = SortedSets(connection, keys, names.WORDING_CHILDREN)
        self.cascade_posts = SortedSets(connection, keys, names.CASCADE_POSTS)
        self.repeats = SortedSets(connection, keys, names.REPEATS)
        self.reposts = SortedSets(connection, keys, names.REPOSTS)
        self.listings = SortedSets(connection, keys, names.LISTINGS)
        self.backlog = Backlog(connection, keys.backlog)
        self._has_deletions: bool | None = None

    def post(self, key: bytes) -> PostRow | None:
        return self.load_posts([key]).get(key)

    def load_posts(self, keys: Iterable[bytes]) -> dict[bytes, PostRow]:
        """Those of these posts that are here, in the order given, without what a deletion has yet to remove."""
        posts = self.held_posts(keys)
        return Hiding(self.posts).shown(posts) if posts and self._is_deleting() else posts

    def all_posts(self) -> Iterator[tuple[bytes, PostRow]]:
        """In no order. A post may come twice while others write."""
        posts = self.posts.all_posts()
        if not self._is_deleting():
            yield from posts
        for part in batched(posts, ITEMS_PER_COMMAND):
            yield from Hiding(self.posts).shown(dict(part)).items()

    def is_being_blanked(self, post: PostRow) -> bool:
        """Whether it is shown without words that its wording and its links still have."""
        return post.is_blanked and isinstance(row := self.posts.get(digest(post.id)), PostRow) and not row.is_blanked

    def held_posts(self, keys: Iterable[bytes]) -> dict[bytes, PostRow]:
        """As `load_posts`, but hiding nothing: for those who change the store."""
        wanted = list(keys)
        self.posts.load(wanted)
        rows = self.posts.rows
        return {key: row for key in wanted if type(row := rows[key]) is PostRow}

    def stored_post(self, key: bytes) -> PostRow:
        row = self.posts.get(key)
        if not isinstance(row, PostRow):
            raise KeyError(key)
        return row

    def cascade(self, key: bytes) -> CascadeRow | None:
        row = self.cascades.get(key)
        return row if isinstance(row, CascadeRow) else None

    def _is_deleting(self) -> bool:
        # Not a cached property: in Python 3.11 that holds one lock for all views, here while Redis answers.
        if self._has_deletions is None:
            self._has_deletions = self.backlog.has_deletions()
        return self._has_deletions


class Transaction(View):
    """A view whose changes are committed together, or not at all."""

    def __init__(self, connection: Connection, keys: Keys, unpacked: Unpacked, state: State) -> None:
        super().__init__(connection, keys, unpacked)
        self.state = state
        self.commit_number = state.commits + 1
        self.counts: Counter[str] = Counter()
        self.prepared: list[Step] = []
        """The writes of new posts, which were made ready before the lock was taken. They are applied first."""
        self.other_writes: list[Write] = []
        self.events: list[Event] = []
        """For the outbox and the feed."""
        self.copied: list[bytes] = []
        """New posts that may have a copy event. A redelivery brings those back, so only the feed has them."""
        self._counts_name = keys.counts

    def writes(self) -> Iterator[Write]:
        for collection in vars(self).values():
            if isinstance(collection, (Table, Fields, SortedSets, Backlog)):
                yield from collection.writes()
        for name, change in self.counts.items():
            if change:
                yield 0, ("HINCRBY", self._counts_name, name, change)
        yield from self.other_writes
