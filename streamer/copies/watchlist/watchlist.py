"""What users do with the watchlist, and its three steps in a batch: `find`, `forget` and `record`."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

from streamer.copies.cascades.lineage import home
from streamer.copies.matching.attribution import Method
from streamer.copies.matching.texts import TextReader, Texts
from streamer.copies.watchlist.chatter import Chatter
from streamer.copies.watchlist.entries import EntryBook, NewEntry, Version, Watched
from streamer.copies.watchlist.hits import Basis, Hit, Hits, hits_of
from streamer.copies.watchlist.index import EntryIndex, Located, hits_in
from streamer.copies.watchlist.keys import LeadKeys
from streamer.copies.watchlist.look_back import LookBack
from streamer.errors import UsageError
from streamer.events import CascadeEvent
from streamer.records import MAX_TEXT_CHARACTERS, Post
from streamer.store.journal import State
from streamer.store.keys import digest
from streamer.store.rows import PostRow, member_rank, rank_id
from streamer.store.store import Store
from streamer.store.tables import in_parts
from streamer.store.view import Transaction

_LONGEST_LABEL = 200
_LONGEST_URL = 2000
_ENTRIES_PER_COMMIT = 1000
_MOST_REPOSTS_AT_ONCE = 1000  # of a post that comes after them; more are left to the background


class Found(NamedTuple):
    """A batch's hits on one version of the list, and what is needed to look again if the list has changed since."""

    version: Version
    hits: list[Located]
    reposts: list[int]
    """The positions of the posts that repost another by its id."""
    posts: list[Post]
    read: Texts


class Watchlist:
    def __init__(self, store: Store, reader: TextReader, method: Method) -> None:
        self._store = store
        self._keys = LeadKeys(store.keys)
        self._entries = EntryBook(store)
        self._index = EntryIndex(reader, method)
        self._chatter = Chatter()
        self.reader = reader
        self.hits = Hits(store)
        self.look_back = LookBack(store, self._entries, self._index, self.hits, reader)

    def entries(self) -> list[Watched]:
        """The oldest first."""
        return list(self.by_id().values())

    def by_id(self) -> dict[bytes, Watched]:
        """The oldest first. It is shared, so do not change it."""
        return self._entries.held(self._store.state())[1]

    def key_of(self, watch_id: str) -> bytes | None:
        """An entry's id as hits name it; None if there is no such entry."""
        return bytes.fromhex(watch_id) if self._store.connection.call("HEXISTS", self._keys.entries, watch_id) else None

    def add(self, text: str, label: str = "", url: str | None = None) -> Watched:
        """Adding a text again changes its label and link, where they are given."""
        added, refused = self.add_all([NewEntry(text, label, url)])
        if refused:
            raise UsageError(refused[0][1])
        return added[0]

    def add_all(self, given: Sequence[NewEntry]) -> tuple[list[Watched], list[tuple[NewEntry, str]]]:
        """Returns the entries, and those that were refused with the reason."""
        added, refused = [], []
        for part in in_parts(list(given), _ENTRIES_PER_COMMIT):
            faults = self._faults(part)
            refused += [(entry, fault) for entry, fault in zip(part, faults, strict=True) if fault]
            if sound := [entry for entry, fault in zip(part, faults, strict=True) if not fault]:
                added += self._store.transact(partial(self._entries.put, given=sound))
        self._entries.kept.secure()
        return added, refused

    def remove(self, watch_id: str) -> None:
        if not (key := self.key_of(watch_id)):
            raise UsageError(f"the watchlist has no entry {watch_id!r}")

        def work(transaction: Transaction) -> None:
            self._entries.delete(transaction, key)
            if self.hits.drop_some(transaction, key):
                self._entries.leave_pending(transaction, [key])

        self._store.transact(work)
        self._entries.kept.secure()

    def find(self, state: State, posts: list[Post], read: Texts, *, locked: bool = False) -> Found:
        """Before the commit lock is taken."""
        version, entries = self._entries.held(state, locked=locked)
        segments = self._index.segments(entries, hurried=locked)
        if not segments or not posts:
            return Found(version, [], [], posts, read)
        hits = [
            (at, hit) for at, hit in hits_in(segments, read, len(entries), self._chatter) if hit.watch_id in entries
        ]
        return Found(version, hits, [position for position, post in enumerate(posts) if post.repost_of], posts, read)

    def record(
        self, transaction: Transaction, found: Found, keys: list[bytes], arrived: Mapping[bytes, int]
    ) -> list[CascadeEvent]:
        """Under the lock, once cascades are settled. `arrived` has the batch's new posts, and their positions."""
        if found.version != Version.of(transaction.state):
            found = self.find(transaction.state, found.posts, found.read, locked=True)
        if not found.hits and not found.reposts:
            return []
        own = [(keys[at], hit) for at, hit in found.hits if arrived.get(keys[at]) == at]
        added = self.hits.add(transaction, own)
        # A repost of a hit is a hit, whichever of the two came first.
        reposts = [keys[at] for at in found.reposts if keys[at] in arrived]
        shared, left = set(), []
        for post, hit in added:
            if post.reposts > _MOST_REPOSTS_AT_ONCE:
                left.append(hit.watch_id)
            elif post.reposts:
                shared.add(digest(post.id))
        reposts += chain.from_iterable(transaction.reposts.members(shared).values())
        events = self.events(transaction, added + self.hits.add(transaction, _passed_on(transaction, reposts)))
        if left:
            self._entries.search_again(transaction, left)
        return events

    def forget(self, transaction: Transaction, posts: Mapping[bytes, PostRow], wordings: Collection[bytes]) -> None:
        """Under the lock, before `record`: posts that were deleted, edited or expired, and wordings that ended."""
        self.hits.forget(transaction, posts.values())
        if wordings and self._store.connection.call("EXISTS", self._keys.model):
            self._forget_meaning(transaction, wordings)

    def keep_copies(self, watched: Mapping[str, Iterable[bytes]]) -> None:
        """For a migration: by the id of a stored post, the entries that it was known to copy."""
        posts = self._store.view().load_posts(map(digest, watched))
        self.look_back.keep(
            (key, post, Hit(watch_id, Basis.COPY, 1.0, 0, len(post.text)))
            for key, post in posts.items()
            for watch_id in watched[post.id]
        )

    def events(self, transaction: Transaction, hits: list[tuple[PostRow, Hit]]) -> list[CascadeEvent]:
        _, entries = self._entries.held(transaction.state, locked=True)
        transaction.wordings.load(post.wording for post, _ in hits)
        return [_event(transaction, post, hit, entries[hit.watch_id]) for post, hit in hits if hit.watch_id in entries]

    def _faults(self, given: list[NewEntry]) -> list[str | None]:
        faults = list(map(_fault_of_form, given))
        texts = {at.to_bytes(8): entry.text for at, entry in enumerate(given) if not faults[at]}
        can_match = iter(self._index.segment(texts).can_match() if texts else ())
        too_slight = "that text is too short or too commonplace to tell a hit from chance: give more of it"
        return [fault or (None if next(can_match) else too_slight) for fault in faults]

    def _forget_meaning(self, transaction: Transaction, wordings: Iterable[bytes]) -> None:
        places: tuple[Callable[[bytes], tuple[int, bytes]], ...] = self._keys.vectors, self._keys.echoes
        fields = defaultdict(list)
        for wording in wordings:
            if not transaction.wordings.get(wording):  # or another post of this batch has it
                for place in places:
                    fields[place(wording)].append(wording)
        for (shard, name), gone in fields.items():
            transaction.other_writes += [(shard, ("HDEL", name, *part)) for part in in_parts(gone)]


def _fault_of_form(entry: NewEntry) -> str | None:
    if len(entry.text) > MAX_TEXT_CHARACTERS or len(entry.label) > _LONGEST_LABEL:
        return f"a text takes up to {MAX_TEXT_CHARACTERS:,} characters, and a label {_LONGEST_LABEL}"
    if entry.url and (len(entry.url) > _LONGEST_URL or not entry.url.lower().startswith(("http://", "https://"))):
        return f"a link begins with http:// or https://, and takes up to {_LONGEST_URL:,} characters"
    return None


def _passed_on(transaction: Transaction, reposts: list[bytes]) -> list[tuple[bytes, Hit]]:
    shared = {key: digest(post.repost_of) for key, post in transaction.load_posts(reposts).items() if post.repost_of}
    originals = transaction.load_posts(shared.values())
    return [
        (key, hit.passed_on())
        for key, original in shared.items()
        if original in originals
        for hit in hits_of(originals[original])
    ]


def _event(transaction: Transaction, post: PostRow, hit: Hit, entry: Watched) -> CascadeEvent:
    whole = home(transaction.wordings[post.wording])
    cascade = transaction.cascade(whole) if whole else None
    return CascadeEvent(
        "watchlist",
        f"{entry.watch_id}-{digest(post.rank.hex()).hex()}",
        post.moment,
        whole.hex() if whole else None,
        rank_id(member_rank(cascade.origin)) if cascade else post.id,
        cascade.posts if cascade else 1,
        post_id=post.id,
        watch_id=entry.watch_id,
        label=entry.label,
        start=hit.start,
        end=hit.end,
        kind=hit.kind,
        score=round(hit.score, 2),
    )
