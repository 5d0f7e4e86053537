"""Keeps each post in its wording, and each repost with its original, as posts come and go."""

from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from streamer.copies.matching.texts import TextReader
from streamer.copies.posts.arrivals import Newcomers
from streamer.copies.posts.batch import wordings_of
from streamer.store.backlog import Chore, Task
from streamer.store.hiding import blanked, is_deleted_original
from streamer.store.keys import digest
from streamer.store.rows import (
    ATTACHED,
    LEADERLESS,
    RELAYED,
    Alias,
    Awaited,
    PostRow,
    WordingRow,
    member,
    member_is_attached,
    member_rank,
    rank_key,
)
from streamer.store.view import Transaction


class Placement:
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
        """Wordings that changed, as they were; but not new ones that have just their one post."""
        self.ranks: Mapping[bytes, bytes] = {}
        """Of the batch's posts, worked out before the lock was taken."""
        self.former_firsts: dict[bytes, PostRow] = {}
        """Wordings whose first post has left, and that post."""

    def change(self, wording: bytes) -> WordingRow:
        """The wording's row, to be changed in place."""
        row = self.transaction.wordings[wording]
        if wording not in self.before:
            self.before[wording] = None if wording in self.created else replace(row)
            self.transaction.wordings.put(wording, row)
        return row

    def first(self, wording: bytes) -> bytes | None:
        """The rank of its first post, if it has one."""
        row = self.transaction.wordings.get(wording)
        return row.first if row and row.first != LEADERLESS else None

    def linked_posts(self) -> list[bytes]:
        """The placed posts that may be in a cascade. Most are not. Ask only once the links are settled."""
        return [key for key, post in self.placed.items() if post.wording in self.before]

    def place_new(self, newcomers: Newcomers) -> None:
        """The caller writes their rows. Most begin a wording, and those are placed all at once."""
        transaction, (posts, founded, leaders, self.ranks) = self.transaction, newcomers
        transaction.posts.load(posts)
        transaction.wordings.load(founded)
        rows, known = transaction.wordings.rows, transaction.posts.rows
        awaited = {key: row for key in posts if (row := known[key])}
        created = {wording: row for wording, row in founded.items() if rows[wording] is None}
        transaction.wordings.put_all(created)
        self.created |= created
        self.placed |= posts
        known.update(posts)
        for key in transaction.posts.changed.keys() & posts.keys():  # it was awaited until just now
            del transaction.posts.changed[key]
        for key, post in posts.items():
            if leaders[post.wording] != key or post.wording not in created:
                self._join(post, self.ranks[key])
        self.adopt_reposts({key: row for key, row in awaited.items() if isinstance(row, Awaited)})

    def place(self, posts: Mapping[bytes, PostRow]) -> None:
        """Any posts. A repost goes with its original if that is here, and loses its text if that was deleted."""
        transaction = self.transaction
        transaction.posts.load([*posts, *(digest(post.repost_of) for post in posts.values() if post.repost_of)])
        awaited = {key: row for key in posts if isinstance(row := transaction.posts.rows[key], Awaited)}
        transaction.posts.put_all(posts)
        posts = {key: self._with_original(key, post) for key, post in posts.items()}
        transaction.posts.put_all(posts)
        self.placed |= posts

        loose = {key: post for key, post in posts.items() if post.role != ATTACHED}
        read = self._reader.read([post.text for post in loose.values()])
        wordings = wordings_of(read, list(loose))
        transaction.wordings.load(wordings)
        for post, wording, words in zip(loose.values(), wordings, read.word_counts(), strict=True):
            post.wording = wording
            if transaction.wordings.rows[wording] is None:
                self.created[wording] = WordingRow(post.rank, words)
                transaction.wordings.put(wording, self.created[wording])
            else:
                self._join(post, post.rank)
        attached = {key: post for key, post in posts.items() if key not in loose}
        for post in attached.values():
            post.wording = transaction.stored_post(digest(post.repost_of or "")).wording
        transaction.wordings.load(post.wording for post in attached.values())
        for post in attached.values():
            self._join(post, post.rank)
        transaction.posts.put_all({alias: Alias(key) for key, post in posts.items() for alias in post.aliases})
        self.adopt_reposts(awaited)
        for key, post in posts.items():
            if post.is_blanked and post.reposts:  # later, since reposts of reposts can go on for any length
                transaction.backlog.add(Task(Chore.BLANK_REPOSTS, key))

    def adopt_reposts(self, awaited: Mapping[bytes, Awaited]) -> None:
        """For posts that come after their reposts."""
        for key, row in awaited.items():
            post = self.transaction.stored_post(key)
            post.reposts += row.reposts
            self.transaction.posts.put(key, post)
        self.move_reposts([Task(Chore.PLACE_REPOSTS, key) for key in awaited])

    def remove(self, posts: Mapping[bytes, PostRow]) -> None:
        """Takes posts out. Their reposts are for `move_reposts`."""
        table = self.transaction.posts
        self._unplace(posts)
        for key, post in posts.items():
            table.erase(post)
            table.put(key, Awaited(post.reposts) if post.reposts else None)
            for alias in post.aliases:
                table.put(alias, None)

    def move_reposts(self, tasks: list[Task]) -> None:
        """Places again the reposts of posts that have come, changed or gone."""
        if tasks:
            pages = self.transaction.backlog.pages(tasks, self.transaction.reposts)
            self.place_again(self.transaction.held_posts(key for page in pages.values() for key in page))

    def place_again(self, reposts: Mapping[bytes, PostRow], *, blank: bool = False) -> None:
        if reposts:
            self._unplace(reposts)
            self.place({key: self._blanked(post) if blank else replace(post) for key, post in reposts.items()})

    def drop_empty_wordings(self) -> None:
        """Once all posts are placed: until then, another post may take a wording up."""
        for wording in self.former_firsts.keys() | {post.wording for post in self.departed.values()}:
            if not self.transaction.wordings[wording].posts:
                self.transaction.wordings.put(wording, None)
                self.created.pop(wording, None)

    def _blanked(self, repost: PostRow) -> PostRow:
        self.transaction.posts.erase(repost)
        return blanked(repost)

    def _with_original(self, key: bytes, post: PostRow) -> PostRow:
        """Counts a repost in with the post that it shares."""
        if post.repost_of is None:
            return replace(post, role=RELAYED) if post.role == ATTACHED else post
        posts, passed = self.transaction.posts, {post.id}
        original = posts.get(digest(post.repost_of))
        while isinstance(original, PostRow) and original.repost_of is not None and original.repost_of not in passed:
            passed.add(original.id)
            post.repost_of, original = original.repost_of, posts.get(digest(original.repost_of))
        post.role = ATTACHED if isinstance(original, PostRow) and original.repost_of is None else RELAYED
        if is_deleted_original(original):
            post.role = RELAYED
            return self._blanked(post)
        self._count_repost(digest(post.repost_of), key, 1)
        return post

    def _count_repost(self, original: bytes, repost: bytes, change: int) -> None:
        posts, reposts = self.transaction.posts, self.transaction.reposts
        (reposts.add if change > 0 else reposts.remove)(original, repost)
        if isinstance(row := posts.get(original) or Awaited(), (PostRow, Awaited)):
            row.reposts += change
            posts.put(original, None if row == Awaited() else row)

    def _join(self, post: PostRow, rank: bytes) -> None:
        row, group = self.change(post.wording), self.transaction.wording_posts
        row.posts += 1
        if post.role == ATTACHED or rank > row.first:
            group.add(post.wording, member(post, 0, rank))
            return
        if row.first != LEADERLESS:
            group.add(post.wording, member(self.transaction.stored_post(rank_key(row.first))))
        row.first = rank

    def _unplace(self, posts: Mapping[bytes, PostRow]) -> None:
        transaction, leaderless = self.transaction, []
        transaction.wordings.load(post.wording for post in posts.values())
        transaction.posts.load(digest(post.repost_of) for post in posts.values() if post.repost_of is not None)
        for key, post in posts.items():
            if not self.placed.pop(key, None):
                self.departed[key] = replace(post)
            if post.repost_of is not None:
                self._count_repost(digest(post.repost_of), key, -1)
            row = self.change(post.wording)
            row.posts -= 1
            if row.first == post.rank:
                row.first, self.former_firsts[post.wording] = LEADERLESS, replace(post)
                leaderless.append(post.wording)
            else:
                transaction.wording_posts.remove(post.wording, member(post))
        self._promote(wording for wording in leaderless if transaction.wordings[wording].posts)

    def _promote(self, wordings: Iterable[bytes]) -> None:
        group = self.transaction.wording_posts
        for wording, (heir,) in group.members(wordings, limit=1).items():
            if not member_is_attached(heir):
                group.remove(wording, heir)
                self.transaction.wordings[wording].first = member_rank(heir)
