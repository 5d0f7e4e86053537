"""Deletions, under any name of a post or an author. Each holds whether it comes before its posts or after."""

import time
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple, TypeVar

from streamer.copies.posts.batch import Batch
from streamer.copies.posts.placement import Placement
from streamer.store.backlog import Chore, Task
from streamer.store.hiding import is_barred, shared_words
from streamer.store.journal import State
from streamer.store.keys import alias_digest, author_digest, digest, mention_digest, relay_digest
from streamer.store.rows import Alias, Awaited, PostRow, Tombstone, member_key, rank_key
from streamer.store.store import Store
from streamer.store.view import Transaction, View
from streamer.times import SECOND

Name = TypeVar("Name")

_ALIASES_KEPT = 16


class Deletions(NamedTuple):
    """What a batch's own deletions and the stored ones mean for it."""

    posts: set[bytes]
    """Those that it deletes by any id, and those of its own that are deleted."""
    relays: list[int]
    """The positions of its reposts that name a deleted post by its author."""


def find_deletions(view: View, state: State, batch: Batch) -> Deletions:
    """The rows of the batch's own keys must have been read."""
    table, named = view.posts, set(map(digest, batch.deleted))
    aliases, owners = list(map(alias_digest, batch.deleted)), [(key, digest(name)) for key, name in batch.aliases]
    table.load([*aliases, *(name for _, name in owners)])
    keys = named | {row.post for row in map(table.get, aliases) if isinstance(row, Alias)}
    keys.update(key for key, name in owners if name in named or isinstance(table.get(name), Tombstone))
    if not (keys or batch.deleted_authors or state.last_deletion):
        return Deletions(keys, [])
    keys.update(key for key in batch.keys if type(table.rows[key]) is Tombstone)

    bans = _bans(batch)
    names = {name for post in batch.posts for name in (post.author, post.author_alias) if name is not None}
    barred = _tombstones(view, {name: author_digest(name) for name in names}, bans)
    if barred:
        keys.update(
            key
            for key, post, at in zip(batch.keys, batch.posts, batch.times, strict=True)
            if is_barred(at, barred.get(post.author or "")) or is_barred(at, barred.get(post.author_alias or ""))
        )
    return Deletions(keys, _relays(view, batch, keys, bans))


def record_aliases(transaction: Transaction, batch: Batch) -> None:
    """Also those of edits that came too late to count."""
    for key, name in batch.aliases:
        if (
            isinstance(post := transaction.posts.get(key), PostRow)
            and (alias := alias_digest(name)) not in post.aliases
        ):
            post.aliases += (alias,)
            if len(post.aliases) > _ALIASES_KEPT:
                transaction.posts.put(post.aliases[0], None)
                post.aliases = post.aliases[1:]
            transaction.posts.put_all({key: post, alias: Alias(key)})


class Eraser:
    """Carries deletions out in one transaction, as far as it has time to."""

    def __init__(self, store: Store, placement: Placement) -> None:
        self._store = store
        self._placement = placement
        self._transaction = placement.transaction
        newest = self._transaction.state.newest
        self._now = round(time.time() * SECOND) if newest is None else newest
        self.authors: dict[bytes, bytes] = {}
        """Wordings that held a deleted post's words, and its author as reposts name them."""

    def delete(self, batch: Batch, keys: set[bytes]) -> None:
        if not keys and not batch.deleted_authors:
            return
        self._transaction.state.last_deletion = self._transaction.commit_number
        self._bury(_bans(batch))
        self._delete_posts(keys)
        unstored = [(batch.wordings[at], author) for at in _unstored(batch, keys) if (author := batch.posts[at].author)]
        self._blank_relays_of(unstored, max(self._now, batch.newest or 0))
        names = sorted({record.delete_author for record in batch.deleted_authors})
        departed = len(self._placement.departed)
        self.resume([Task(Chore.DELETE_POSTS, author_digest(name)) for name in names])
        self.resume([Task(Chore.BLANK_MENTIONS, mention_digest(name)) for name in names])
        if len(self._placement.departed) > departed or (names and self._transaction.backlog.has_grown):
            self._transaction.state.last_author_deletion = self._transaction.commit_number

    def resume(self, tasks: list[Task]) -> None:
        """The tasks are all of one chore."""
        transaction, chore = self._transaction, tasks[0].chore if tasks else None
        if chore in (Chore.DELETE_POSTS, Chore.BLANK_MENTIONS):
            posts = transaction.held_posts(self._store.author_index.pages(tasks, transaction.backlog))
            if chore == Chore.DELETE_POSTS:
                self._delete_posts({key for key, post in posts.items() if self._has_deleted_author(post)})
            else:
                named = {key: post for key, post in posts.items() if self._names_deleted_author(post)}
                self._placement.place_again(named, blank=True)
        elif chore == Chore.BLANK_REPOSTS:
            self._placement.move_reposts(tasks)
        elif chore == Chore.BLANK_RELAYS:
            self._blank_relays(tasks)

    def _delete_posts(self, keys: set[bytes]) -> None:
        table, posts = self._transaction.posts, self._transaction.held_posts(sorted(keys))
        reposted = [
            key for key in sorted(keys) if isinstance(row := table.rows[key], PostRow | Awaited) and row.reposts
        ]
        self._placement.remove(posts)
        self._bury({key: None for key in keys if not isinstance(table.rows[key], Tombstone)})
        self.resume([Task(Chore.BLANK_REPOSTS, key) for key in reposted])
        originals = [(post.wording, post.author) for post in posts.values() if post.author and not post.role]
        self._blank_relays_of(originals, self._now)

    def _blank_relays_of(self, originals: list[tuple[bytes, str]], until: int) -> None:
        """A repost that knows no id is taken for one of the deleted post if it has its wording and names its author."""
        self._bury({relay_digest(wording, author): until for wording, author in originals})
        self.authors |= {wording: mention_digest(author) for wording, author in originals}
        self.resume([Task(Chore.BLANK_RELAYS, wording, mention_digest(author)) for wording, author in originals])

    def _blank_relays(self, tasks: list[Task]) -> None:
        transaction = self._transaction
        transaction.wordings.load(task.owner for task in tasks)
        rows = {task: row for task in tasks if (row := transaction.wordings.rows[task.owner]) and row.posts}
        pages = transaction.backlog.pages(rows, transaction.wording_posts)
        authors = {
            key: task.detail
            for task, page in pages.items()
            for key in (rank_key(rows[task].first), *map(member_key, page))
        }
        relays = {
            key: post
            for key, post in transaction.held_posts(authors).items()
            if post.repost_of is None and post.repost_author and mention_digest(post.repost_author) == authors[key]
        }
        self.authors |= {post.wording: authors[key] for key, post in relays.items()}
        self._placement.place_again(relays, blank=True)

    def _bury(self, bounds: Mapping[bytes, int | None]) -> None:
        """Leaves tombstones, each with its `until`."""
        table, keys = self._transaction.posts, sorted(bounds)
        table.load(keys)
        for key in keys:
            until = _later(bounds[key], old.until) if isinstance(old := table.rows[key], Tombstone) else bounds[key]
            table.put(key, Tombstone(self._now, until))
        self._transaction.other_writes += self._store.deletions.addition([self._now] * len(keys), keys)

    def _has_deleted_author(self, post: PostRow) -> bool:
        names = (name for name in (post.author, post.author_alias) if name is not None)
        return any(is_barred(post.time, self._transaction.posts.get(author_digest(name))) for name in names)

    def _names_deleted_author(self, post: PostRow) -> bool:
        name = post.repost_author
        return name is not None and is_barred(post.time, self._transaction.posts.get(mention_digest(name)))


def _bans(batch: Batch) -> dict[bytes, int | None]:
    """The digests of the authors that the batch deletes, and each one's `until`."""
    bans: dict[bytes, int | None] = {}
    for record in batch.deleted_authors:
        for key in author_digest(record.delete_author), mention_digest(record.delete_author):
            bans[key] = _later(record.until, bans.get(key, record.until))
    return bans


def _later(until: int | None, other: int | None) -> int | None:
    return None if until is None or other is None else max(until, other)


def _tombstones(view: View, keys: Mapping[Name, bytes], fresh: Mapping[bytes, int | None]) -> dict[Name, Tombstone]:
    """Those that are stored under these keys, or that the batch is about to leave."""
    view.posts.load(keys.values())
    found = {name: row for name, key in keys.items() if isinstance(row := view.posts.rows[key], Tombstone)}
    for name, key in keys.items():
        if key in fresh:
            found[name] = Tombstone(0, _later(fresh[key], found[name].until) if name in found else fresh[key])
    return found


def _unstored(batch: Batch, deleted: set[bytes]) -> list[int]:
    """The positions of the posts, and not reposts, that are deleted as they arrive."""
    doomed = (position for position, key in enumerate(batch.keys) if key in deleted)
    return [at for at in doomed if not batch.posts[at].repost_of and at not in batch.retweeted]


def _relays(view: View, batch: Batch, deleted: set[bytes], bans: Mapping[bytes, int | None]) -> list[int]:
    named = batch.retweeted | {at: post.repost_author for at, post in enumerate(batch.posts) if post.repost_author}
    if not named:
        return []
    by_author = _tombstones(view, {at: mention_digest(name) for at, name in named.items()}, bans)
    by_wording = _tombstones(view, {at: relay_digest(batch.wordings[at], name) for at, name in named.items()}, {})
    # What this very batch deletes is still at hand, so that a repost which was cut short can be told too.
    originals = [(post.author, post.wording, post.text) for post in view.held_posts(deleted).values() if not post.role]
    originals += [
        (batch.posts[at].author, batch.wordings[at], batch.posts[at].text) for at in _unstored(batch, deleted)
    ]
    written = defaultdict(list)
    for author, wording, text in originals:
        written[(author or "").lower()].append((wording, text))

    def shares_deleted(at: int) -> bool:
        words = shared_words(batch.posts[at].text)
        return any(is_barred(batch.times[at], bar.get(at)) for bar in (by_author, by_wording)) or any(
            wording == batch.wordings[at] or (words and text.startswith(words))
            for wording, text in written.get(named[at].lower(), ())
        )

    return sorted(filter(shares_deleted, named))
