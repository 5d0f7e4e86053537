"""The store as one reader or one transaction sees it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import Future

from msgspec import msgpack

from streamer.events import Event
from streamer.store import keys as names
from streamer.store.connection import Connection
from streamer.store.journal import State
from streamer.store.keys import Keys
from streamer.store.own_writes import OwnWrites
from streamer.store.rows import Alias, Awaited, CascadeRow, MergedInto, PostRow, Tombstone, Voice, WordingRow
from streamer.store.tables import Groups, Table, Write

_POSTS: msgpack.Decoder[PostRow | Tombstone | Awaited | Alias] = msgpack.Decoder(PostRow | Tombstone | Awaited | Alias)
_CASCADES: msgpack.Decoder[CascadeRow | MergedInto] = msgpack.Decoder(CascadeRow | MergedInto)
_VARIANTS = msgpack.Decoder(WordingRow)
_VOICES = msgpack.Decoder(Voice)
_ACTIVITY = msgpack.Decoder(dict[int, int])


class View:
    """Remembers what it has read, so make a new one for each question. Without the lock, it may see half a commit."""

    def __init__(self, connection: Connection, keys: Keys) -> None:
        self.posts = Table(connection, keys, names.POSTS, _POSTS)
        self.wordings = Table(connection, keys, names.VARIANTS, _VARIANTS)
        self.cascades = Table(connection, keys, names.CASCADES, _CASCADES)
        self.voices = Table(connection, keys, names.VOICES, _VOICES)
        self.activity = Table(connection, keys, names.ACTIVITY, _ACTIVITY)
        self.wording_posts = Groups(connection, keys, names.VARIANT_POSTS)
        self.wording_children = Groups(connection, keys, names.VARIANT_CHILDREN)
        self.cascade_posts = Groups(connection, keys, names.CASCADE_POSTS)
        self.reposts = Groups(connection, keys, names.REPOSTS)
        self.listings = Groups(connection, keys, names.LISTINGS)

    def forget(self) -> None:
        for collection in vars(self).values():
            if isinstance(collection, (Table, Groups)):
                collection.forget()

    def post(self, key: bytes) -> PostRow | None:
        row = self.posts.get(key)
        return row if isinstance(row, PostRow) else None

    def stored_post(self, key: bytes) -> PostRow:
        row = self.posts.get(key)
        if not isinstance(row, PostRow):
            raise KeyError(key)
        return row

    def load_posts(self, keys: Iterable[bytes]) -> dict[bytes, PostRow]:
        """Those of these posts that are here, in the order given."""
        wanted = list(keys)
        self.posts.load(wanted)
        rows = self.posts.rows
        return {key: row for key in wanted if isinstance(row := rows[key], PostRow)}

    def cascade(self, key: bytes) -> CascadeRow | None:
        row = self.cascades.get(key)
        return row if isinstance(row, CascadeRow) else None


class Transaction(View):
    """A view whose changes are committed together, or not at all."""

    def __init__(
        self, connection: Connection, keys: Keys, state: State, basis: bytes | None, own_writes: OwnWrites | None
    ) -> None:
        super().__init__(connection, keys)
        self._tables = [table for table in vars(self).values() if isinstance(table, Table)]
        for table in self._tables:
            table.own_writes = own_writes
        self.state = state
        self.basis = basis
        """The state as it was read. None where a commit was under way, so that what is read cannot be relied on."""
        self.counts: Counter[str] = Counter()
        self.other_writes: list[Write] = []
        self.indexing: list[Future[None]] = []
        self.events: list[Event] = []
        """For the outbox and the feed."""
        self.copied: list[bytes] = []
        """New posts that may have a copy event. A redelivery brings those back, so only the feed has them."""
        self._counts_name = keys.counts

    @property
    def commit_number(self) -> int:
        """Until it is committed, the number that this commit will have."""
        return self.state.commits + 1

    def await_indexing(self) -> None:
        """No post may be committed before its index entries are written."""
        for writing in self.indexing:
            writing.result()

    def note_writer(self) -> None:
        """Before the commit, so that what is known of the written rows never falls behind the store."""
        for table in self._tables:
            if table.changed and table.own_writes:
                table.own_writes.note(table.changed)
            elif table.changed:
                self.state.shared = True

    def writes(self) -> Iterator[Write]:
        for collection in vars(self).values():
            if isinstance(collection, (Table, Groups)):
                yield from collection.writes()
        for name, change in self.counts.items():
            if change:
                yield 0, ("HINCRBY", self._counts_name, name, change)
        yield from self.other_writes
