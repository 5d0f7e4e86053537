"""What a deletion takes, which readers leave out from its first commit on, however many more it needs."""

import re
from collections.abc import Mapping

from msgspec.structs import replace

from streamer.store.blocks import PostTable
from streamer.store.keys import author_digest, digest, mention_digest, relay_digest
from streamer.store.rows import PostRow, Tombstone

_RETWEET = re.compile(r"(?<!\w)RT:? ?@\w+:?\s*", re.IGNORECASE)


def is_barred(time: int, row: object) -> bool:
    """Whether this row is a deletion that covers a post of this time."""
    return isinstance(row, Tombstone) and (row.until is None or time <= row.until)


def blanked(repost: PostRow) -> PostRow:
    """Without the words and the name of what it shared. A comment of its own stays."""
    retweet = _RETWEET.search(repost.text)
    comment = repost.text[: retweet.start()].strip() if retweet else ""
    return replace(repost, text=comment, repost_of=None, repost_author=None, links=(), former_texts=(), is_blanked=True)


def shared_words(repost: str) -> str:
    """What follows `RT @name:`, without the mark of a cut."""
    retweet = _RETWEET.search(repost)
    return repost[retweet.end() :].rstrip("…. ") if retweet else ""


def is_deleted_original(row: object) -> bool:
    """Whether a repost of this row must lose its words."""
    return isinstance(row, Tombstone) or (isinstance(row, PostRow) and row.is_blanked)


class Hiding:
    """Goes by the tombstones, which a deletion leaves in its first commit."""

    def __init__(self, table: PostTable) -> None:
        self._table = table

    def shown(self, posts: Mapping[bytes, PostRow]) -> dict[bytes, PostRow]:
        table, reposts = self._table, [post for post in posts.values() if post.role]
        table.load(digest(post.repost_of) for post in reposts if post.repost_of is not None)
        originals = [row for post in reposts if isinstance(row := self._original(post), PostRow)]
        table.load(key for post in (*posts.values(), *originals) for key in _authors(post))
        table.load(key for post in reposts for key in _mentions(post))
        return {
            key: blanked(post) if post.role and self._shares_deleted(post) else post
            for key, post in posts.items()
            if not self._is_barred(post, _authors(post))
        }

    def _original(self, repost: PostRow) -> object:
        return None if repost.repost_of is None else self._table.get(digest(repost.repost_of))

    def _is_barred(self, post: PostRow, keys: list[bytes]) -> bool:
        return any(is_barred(post.time, self._table.get(key)) for key in keys)

    def _shares_deleted(self, repost: PostRow) -> bool:
        original = self._original(repost)
        return (
            is_deleted_original(original)
            or (isinstance(original, PostRow) and self._is_barred(original, _authors(original)))
            or self._is_barred(repost, _mentions(repost))
        )


def _authors(post: PostRow) -> list[bytes]:
    return [author_digest(name) for name in (post.author, post.author_alias) if name is not None]


def _mentions(repost: PostRow) -> list[bytes]:
    if (name := repost.repost_author) is None:
        return []
    return [mention_digest(name)] if repost.repost_of else [mention_digest(name), relay_digest(repost.wording, name)]
