"""Records, with everything worked out that needs no store."""

import re
from collections.abc import Sequence
from functools import cached_property
from zlib import crc32

import numpy as np

from streamer.copies.matching.texts import TextReader, Texts
from streamer.copies.watermark import latest_plausible
from streamer.records import Delete, DeleteAuthor, Post, Record, times_of
from streamer.store.keys import as_keys, as_numbers, digest_bytes
from streamer.store.rows import OWN, RELAYED, PostRow

_RETWEET = re.compile(r"^\W*RT:? ?@(\w+)|(?<!\w)RT ?@(\w+):", re.IGNORECASE)
_RT = re.compile("@(?:(?<=[Tt:]@)|(?<=[Tt:] @))")  # found many times as fast, since it begins with one character
_TIES = (1 << 31) - 1


class Batch:
    """A deletion holds even before its post arrives, so deletions and posts need no order between them.

    Making one is quick. Its texts are read when they are first needed, so that batches can do that side by side.
    """

    def __init__(self, records: Sequence[Record], reader: TextReader, after: int) -> None:
        """A post that has no time comes a microsecond after the latest before it, and so `after` this time."""
        self.after = after
        self._reader = reader
        self.posts = [record for record in records if type(record) is Post]
        others = [record for record in records if type(record) is not Post] if len(self.posts) < len(records) else []
        self.deleted = {record.delete for record in others if isinstance(record, Delete)}
        self.deleted_authors = [record for record in others if isinstance(record, DeleteAuthor)]
        self.own_times = times_of(self.posts)
        self.timed = any(time is not None for time in self.own_times)
        self.times = _in_order_of_arrival(self.own_times, after)
        present = latest_plausible()
        self.newest = max(self.times, default=None)
        if self.newest is not None and self.newest > present:
            self.newest = max((time for time in self.times if time <= present), default=None)

    @cached_property
    def read(self) -> Texts:
        return self._reader.read([post.text for post in self.posts])

    @cached_property
    def word_counts(self) -> list[int]:
        return self.read.word_counts()

    @cached_property
    def keys(self) -> list[bytes]:
        return [digest_bytes(post.id.encode()) for post in self.posts]

    @cached_property
    def wordings(self) -> list[bytes]:
        return wordings_of(self.read, self.keys)

    @cached_property
    def aliases(self) -> list[tuple[bytes, str]]:
        """Posts' keys, and other ids by which a deletion may name them."""
        return [(key, post.alias) for key, post in zip(self.keys, self.posts, strict=True) if post.alias]

    @cached_property
    def retweeted(self) -> dict[int, str]:
        """The positions of the posts that are reposts by their text, and whom each names."""
        return {
            position: author
            for position, post in enumerate(self.posts)
            if "@" in post.text and (author := _retweeted_author(post.text))
        }

    def rows(self) -> list[PostRow]:
        """New ones at each call, for the caller to change."""
        rows = [
            PostRow(
                post.id,
                post.text,
                time,
                wording,
                post.author,
                RELAYED if post.repost_of or post.shared else OWN,
                post.repost_of if post.repost_of and post.repost_of != post.id else None,
                0,
                post.url,
                post.platform,
                None if post.created_at == own_time else post.created_at,
                post.reply_to,
                post.quote_of,
                own_time is not None,
                0,
                post.edited_at,
                (),
                (),
                (),
                post.author_alias,
                post.columns,
                post.links,
                post.repost_author,
                _tie(post) if post.numbered else 0,
            )
            for post, time, own_time, wording in zip(self.posts, self.times, self.own_times, self.wordings, strict=True)
        ]
        for position, author in self.retweeted.items():
            rows[position].role, rows[position].repost_author = RELAYED, rows[position].repost_author or author
        return rows


def wordings_of(read: Texts, keys: Sequence[bytes]) -> list[bytes]:
    """Of these posts. A text too slight to trace is a wording of its own post alone."""
    return as_keys(np.where(read.ids, read.ids, as_numbers(keys)))


def _in_order_of_arrival(times: list[int | None], after: int) -> list[int]:
    known = [time for time in times if time is not None]
    if len(known) == len(times):
        return known
    latest, present, given = after, latest_plausible(), []
    for time in times:
        given.append(latest + 1 if time is None else time)
        latest = given[-1] if latest < given[-1] <= present else latest
    return given


def _tie(post: Post) -> int:
    return crc32(f"{post.author} {post.text}".encode()) % _TIES + 1


def _retweeted_author(text: str) -> str | None:
    """A short comment may stand before `RT @name:`. A plea to retweet after a text does not make it one."""
    found = _RT.search(text) and _RETWEET.search(text)
    return found[1] or found[2] if found and 2 * found.start() < len(text) else None
