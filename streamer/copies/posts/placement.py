"""Keeps each post in the variant of its wording, and each repost with its original, as posts come and go."""

from collections.abc import Iterable
from copy import copy
from functools import cached_property

from msgspec.structs import replace

from streamer.copies.matching.texts import TextReader
from streamer.copies.posts.founders import Founders
from streamer.store.keys import as_keys, digest
from streamer.store.rows import (
    ATTACHED,
    RELAYED,
    Alias,
    Awaited,
    PostRow,
    Tombstone,
    WordingRow,
    member,
    member_key,
    member_rank,
    rank,
    rank_key,
)
from streamer.store.view import Transaction


class Ledger:
    """Also the account of what one transaction did, from which links, cascades and events are brought up to date."""

    def __init__(self, transaction: Transaction, reader: TextReader) -> None:
        self.transaction = transaction
        self._reader = reader
        self.placed: dict[bytes, PostRow] = {}
        """Posts that are new, or in a new place."""
        self.departed: dict[bytes, PostRow] = {}
        """Posts that have left the place where the transaction found them, as they were."""
        self.created: dict[bytes, WordingRow] = {}
        self.before: dict[bytes, WordingRow | None] = {}
        """Variants that changed, as they were; but not new ones that have just their one post."""
        self.led_by: dict[bytes, int | None] = {}
        """Variants with a new first post, and its place in the batch if it has one."""
        self.lost: set[bytes] = set()
        """Variants whose first post was deleted or edited, so that what copies them must be looked at again."""
        self.emptied: dict[bytes, str] = {}
        """Variants that lost their last post, and its text."""

    def change(self, variant: bytes) -> WordingRow:
        """The variant's row, to be changed in place."""
        row = self.transaction.wordings[variant]
        if variant not in self.before:
            self.before[variant] = None if variant in self.created else copy(row)
            self.transaction.wordings.put(variant, row)
        return row

    def as_found(self, variant: bytes) -> WordingRow | None:
        if variant in self.before:
            return self.before[variant]
        return None if variant in self.created else self.transaction.wordings.get(variant)

    @cached_property
    def linked_posts(self) -> list[bytes]:
        """The placed posts that may be in a cascade. Most are not. Ask only once the lineage is settled."""
        before = self.before
        return [key for key, post in self.placed.items() if post.wording in before]

    def place(self, key: bytes, post: PostRow, words: int, position: int | None) -> None:
        """Adds a post whose `variant` is that of its own text. `words` is 0 where that is too slight to trace."""
        if post.repost_of is not None:
            self._follow_original(key, post, post.repost_of)
        for alias in post.aliases:
            self.transaction.posts.put(alias, Alias(key))
        if not words and post.role != ATTACHED:
            post.wording = key
        if self.transaction.wordings.get(post.wording) is None:
            self.found(Founders([key], [post], [words], [position]))
        else:
            self._join(key, post, position)
        if post.reposts and post.repost_of is None:
            self._move_reposts([key])

    def found(self, founders: Founders) -> None:
        self.transaction.posts.put_all(founders.posts)
        self.transaction.wordings.put_all(founders.variants)
        if self.placed or self.created or self.led_by:
            self.placed |= founders.posts
            self.created |= founders.variants
            self.led_by |= founders.positions
        else:  # a whole batch's, which are not worth copying
            self.placed, self.created, self.led_by = founders.posts, founders.variants, founders.positions

    def remove(self, keys: Iterable[bytes], successor: Tombstone | None = None, *, expired: bool = False) -> None:
        """Takes posts out, leaving a tombstone if one is given. Their reposts stay, each on its own."""
        transaction = self.transaction
        posts = transaction.load_posts(keys)
        self._unplace(posts, expired)
        transaction.posts.load(digest(post.repost_of) for post in posts.values() if post.repost_of is not None)
        for key, post in posts.items():
            if post.repost_of is not None:
                self._count_repost(digest(post.repost_of), key, -1)
        for key, post in posts.items():
            transaction.posts.put(key, successor or (Awaited(post.reposts) if post.reposts else None))
            for alias in post.aliases:
                transaction.posts.put(alias, None)
        self._move_reposts([key for key, post in posts.items() if post.reposts], expired)

    def forget_reposts(self, keys: Iterable[bytes]) -> None:
        """Of posts that are deleted: not even their ids may stay."""
        for original, reposts in self.transaction.reposts.members(keys).items():
            for key, repost in self.transaction.load_posts(reposts).items():
                self.transaction.reposts.remove(original, key)
                repost.repost_of = None
                self.transaction.posts.put(key, repost)

    def _follow_original(self, key: bytes, post: PostRow, original_id: str) -> None:
        original = self.transaction.post(digest(original_id))
        if original and original.repost_of is not None and original.repost_of != post.id:
            post.repost_of = original_id = original.repost_of
            original = self.transaction.post(digest(original_id))
        if isinstance(self.transaction.posts.get(digest(original_id)), Tombstone):
            self.transaction.reposts.remove(digest(original_id), key)
            post.repost_of = None
            return
        self._count_repost(digest(original_id), key, 1)
        if original and original.repost_of is None:
            post.role, post.wording = ATTACHED, original.wording

    def _count_repost(self, original: bytes, repost: bytes, change: int) -> None:
        posts, reposts = self.transaction.posts, self.transaction.reposts
        row = posts.get(original) or Awaited()
        if isinstance(row, (PostRow, Awaited)):
            row.reposts += change
            posts.put(original, None if row == Awaited() else row)
            (reposts.add if change > 0 else reposts.remove)(original, repost)

    def _join(self, key: bytes, post: PostRow, position: int | None) -> None:
        self.transaction.posts.put(key, post)
        self.placed[key] = post
        row, follower, own_rank = self.change(post.wording), post, rank(post.time, post.id)
        row.posts += 1
        if post.role != ATTACHED and own_rank < row.first:
            follower = self.transaction.stored_post(rank_key(row.first))
            row.first = own_rank
            self.led_by[post.wording] = position
        self.transaction.wording_posts.add(post.wording, member(follower))

    def _unplace(self, posts: dict[bytes, PostRow], expired: bool) -> None:
        """Takes posts out of their variants, with the reposts that are attached to them."""
        transaction = self.transaction
        shared = transaction.reposts.members(key for key, post in posts.items() if post.reposts)
        reposts = transaction.load_posts(key for keys in shared.values() for key in keys)
        leaving = posts | {key: repost for key, repost in reposts.items() if repost.role == ATTACHED}
        self._leave(leaving, expired)
        for key, post in leaving.items():
            if key not in posts:
                post.wording = b""

    def _leave(self, posts: dict[bytes, PostRow], expired: bool) -> None:
        transaction, leaderless = self.transaction, {}
        transaction.wordings.load(post.wording for post in posts.values())
        for key, post in posts.items():
            if not self.placed.pop(key, None):
                self.departed[key] = copy(post)
            row = self.change(post.wording)
            row.posts -= 1
            if row.first == post.rank:
                leaderless[post.wording] = post.text
            else:
                transaction.wording_posts.remove(post.wording, member(post))
        heirs = transaction.wording_posts.members((v for v in leaderless if transaction.wordings[v].posts), limit=1)
        transaction.posts.load(member_key(heir[0]) for heir in heirs.values())
        for variant, text in leaderless.items():
            self.led_by.pop(variant, None)
            if not expired:
                self.lost.add(variant)
            if variant in heirs:
                transaction.wording_posts.remove(variant, heirs[variant][0])
                transaction.wordings[variant].first = member_rank(heirs[variant][0])
                if not expired:
                    self.led_by[variant] = None
            else:
                transaction.wordings.put(variant, None)
                self.emptied[variant] = text

    def _move_reposts(self, originals: list[bytes], expired: bool = False) -> None:
        """Places again the reposts of posts that have just come or gone."""
        transaction = self.transaction
        shared = transaction.reposts.members(originals)
        reposts = transaction.load_posts(key for keys in shared.values() for key in keys)
        if not reposts:
            return
        self._leave({key: repost for key, repost in reposts.items() if repost.wording}, expired)
        wordings = self._reader.read([repost.text for repost in reposts.values()])
        variants, counts = as_keys(wordings.ids), wordings.word_counts()
        transaction.wordings.load([*variants, *reposts])
        for (key, repost), variant, words in zip(reposts.items(), variants, counts, strict=True):
            if repost.repost_of is not None:
                self._count_repost(digest(repost.repost_of), key, -1)
            self.place(key, replace(repost, wording=variant, role=RELAYED), words, None)
