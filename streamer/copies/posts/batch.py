"""Records with everything worked out that needs no store."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from streamer.compiled import Ints
from streamer.copies.matching.texts import TextReader
from streamer.copies.posts.founders import Founders
from streamer.records import Delete, DeleteAuthor, Post, Record, times_of
from streamer.store.keys import as_keys, as_numbers, digest, digest_bytes
from streamer.store.rows import OWN, RELAYED, PostRow

_RETWEET = re.compile(r"^\W*RT:? ?@\w|(?<!\w)RT ?@\w+:", re.IGNORECASE)
_RT = re.compile("@(?:(?<=[Tt:]@)|(?<=[Tt:] @))")  # found many times as fast, since it begins with one character


class Draft(NamedTuple):
    """The posts as they would be placed in an empty store."""

    rows: list[PostRow]
    times: Ints
    founders: Founders
    arrivals: dict[bytes, int]
    """The founders' keys, and their places in the batch."""


class Batch:
    """A deletion holds even before its post arrives, so deletions and posts need no order between them."""

    def __init__(self, records: Sequence[Record], reader: TextReader) -> None:
        self.posts = [record for record in records if isinstance(record, Post)]
        others = (
            [record for record in records if not isinstance(record, Post)] if len(self.posts) < len(records) else []
        )
        self.deleted = {record.delete for record in others if isinstance(record, Delete)}
        self.deleted_authors = {record.delete_author for record in others if isinstance(record, DeleteAuthor)}
        self.read = reader.read([post.text for post in self.posts])
        self.word_counts = self.read.word_counts()
        self._unused_draft: Draft | None = None

    @cached_property
    def keys(self) -> list[bytes]:
        return [digest_bytes(post.id.encode()) for post in self.posts]

    @cached_property
    def variants(self) -> list[bytes]:
        """A text too slight to trace is a variant of its own post alone."""
        return as_keys(np.where(self.read.ids, self.read.ids, as_numbers(self.keys)))

    @cached_property
    def aliases(self) -> list[tuple[bytes, str]]:
        """Posts' keys, and other ids by which a deletion may name them."""
        return [(key, post.alias) for key, post in zip(self.keys, self.posts, strict=True) if post.alias]

    @cached_property
    def originals(self) -> list[bytes]:
        """The keys of the posts that these repost."""
        return [digest(post.repost_of) for post in self.posts if post.repost_of]

    def draft_ahead(self) -> None:
        """For a caller with idle time. Unlike reading the words, this cannot run beside other Python code."""
        self._unused_draft = self._new_draft()

    def draft(self) -> Draft:
        """Each try at a transaction gets its own, to change as it needs."""
        draft, self._unused_draft = self._unused_draft, None
        return draft or self._new_draft()

    def _new_draft(self) -> Draft:
        keys, counts, rows = self.keys, self.word_counts, self._new_rows()
        firsts = dict(zip(reversed(self.variants), range(len(rows) - 1, -1, -1), strict=True))
        repeats = Counter(keys) - Counter(set(keys)) if len(set(keys)) < len(keys) else {}
        places = sorted(firsts.values())
        places = [at for at in places if rows[at].timed and not rows[at].repost_of and keys[at] not in repeats]
        founders = Founders(
            [keys[at] for at in places], [rows[at] for at in places], [counts[at] for at in places], places
        )
        times = np.array([row.time for row in rows], np.int64)
        return Draft(rows, times, founders, dict(zip(founders.posts, places, strict=True)))

    def _new_rows(self) -> list[PostRow]:
        return [
            PostRow(
                post.id,
                post.text,
                time or 0,
                variant,
                post.author,
                RELAYED if post.repost_of or post.shared or ("@" in post.text and _is_retweet(post.text)) else OWN,
                post.repost_of if post.repost_of and post.repost_of != post.id else None,
                0,
                post.url,
                post.platform,
                None if post.created_at == time else post.created_at,
                post.reply_to,
                post.quote_of,
                time is not None,
                0,
                post.edited_at,
                author_alias=post.author_alias,
                columns=post.columns,
                links=post.links,
                repost_author=post.repost_author or ("@" in post.text and _retweeted_author(post.text)) or None,
            )
            for post, time, variant in zip(self.posts, times_of(self.posts), self.variants, strict=True)
        ]


def _retweeted_author(text: str) -> str | None:
    found = _is_retweet(text) and re.search(r"RT:? ?@(\w+)", text, re.IGNORECASE)
    return found[1] if found else None


def _is_retweet(text: str) -> bool:
    """A short comment may stand before `RT @name:`. A plea to retweet after a text does not make it one."""
    found = _RT.search(text) and _RETWEET.search(text)
    return found is not None and 2 * found.start() < len(text)
