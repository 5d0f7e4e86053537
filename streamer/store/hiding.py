"""What a deletion takes, which readers leave out from its first commit on, however many more it needs."""

import re
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from streamer.store.backlog import Chore, Task
from streamer.store.blocks import PostTable
from streamer.store.keys import author_digest, digest, mention_digest
from streamer.store.rows import PostRow, Tombstone

_RETWEET = re.compile(r"(?<!\w)RT:? ?@\w", re.IGNORECASE)


def is_barred(time: int, row: object) -> bool:
    """Whether this row is a deletion that covers a post of this time."""
    return isinstance(row, Tombstone) and (row.until is None or time <= row.until)


def blanked(repost: PostRow) -> PostRow:
    """Without the words and the name of what it shared. A comment of its own stays."""
    retweet = _RETWEET.search(repost.text)
    comment = repost.text[: retweet.start()].strip() if retweet else ""
    return replace(repost, text=comment, repost_of=None, repost_author=None, links=(), former_texts=(), is_blanked=True)


class Hiding:
    """False while no deletion is under way."""

    def __init__(self, tasks: list[Task], table: PostTable) -> None:
        self._tasks = {(task.chore, task.owner, task.detail) for task in tasks}
        self._table = table

    def __bool__(self) -> bool:
        return bool(self._tasks)

    def shown(self, posts: Iterable[tuple[bytes, PostRow]]) -> Iterator[tuple[bytes, PostRow]]:
        for key, post in posts:
            if not self._is_deleted(post):
                yield key, blanked(post) if post.role and self._shares_deleted(post) else post

    def _is_deleted(self, post: PostRow) -> bool:
        authors = (author_digest(name) for name in (post.author, post.author_alias) if name is not None)
        return any(
            (Chore.DELETE_POSTS, author, b"") in self._tasks and is_barred(post.time, self._table.get(author))
            for author in authors
        )

    def _shares_deleted(self, repost: PostRow) -> bool:
        if repost.repost_of is not None:
            original = self._table.get(digest(repost.repost_of))
            if isinstance(original, Tombstone) or (isinstance(original, PostRow) and self._is_deleted(original)):
                return True
        if repost.repost_author is None:
            return False
        author = mention_digest(repost.repost_author)
        return (Chore.BLANK_RELAYS, repost.wording, author) in self._tasks or (
            (Chore.BLANK_MENTIONS, author, b"") in self._tasks and is_barred(repost.time, self._table.get(author))
        )
