"""Records with everything worked out that needs no store."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from streamer.copies.wordings import WordingReader
from streamer.records import Delete, DeleteAuthor, Post, Record
from streamer.store.keys import digest
from streamer.store.postings import as_keys, as_numbers
from streamer.store.rows import OWN, RELAYED, PostRow

_RETWEET = re.compile(r"^\W*RT:? ?@\w|(?<!\w)RT ?@\w+:", re.IGNORECASE)


class Batch:
    """A deletion holds even before its post arrives, so deletions and posts need no order between them."""

    def __init__(self, records: Sequence[Record], reader: WordingReader) -> None:
        self.posts = [record for record in records if isinstance(record, Post)]
        others = (
            [record for record in records if not isinstance(record, Post)] if len(self.posts) < len(records) else []
        )
        self.deleted = [digest(record.delete) for record in others if isinstance(record, Delete)]
        self.deleted_authors = [record.delete_author for record in others if isinstance(record, DeleteAuthor)]
        self.wordings = reader.read([post.text for post in self.posts])
        self.word_counts = self.wordings.word_counts()
        self._unused_rows: list[PostRow] | None = None

    @cached_property
    def keys(self) -> list[bytes]:
        return [digest(post.id) for post in self.posts]

    @cached_property
    def variants(self) -> list[bytes]:
        """A text too slight to trace is a variant of its own post alone."""
        return as_keys(np.where(self.wordings.ids, self.wordings.ids, as_numbers(self.keys)))

    @cached_property
    def repeated_keys(self) -> set[bytes]:
        counts = Counter(self.keys) if len(set(self.keys)) < len(self.keys) else {}
        return {key for key, count in counts.items() if count > 1}

    def make_rows(self) -> None:
        """For a caller with idle time. Unlike reading the words, this cannot run beside other Python code."""
        self._unused_rows = self._new_rows()

    def rows(self) -> list[PostRow]:
        """The posts as they would be stored if new. Each try at a transaction gets its own, to change as it needs."""
        rows, self._unused_rows = self._unused_rows, None
        return self._new_rows() if rows is None else rows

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
            )
            for post, time, variant in zip(self.posts, [post.time for post in self.posts], self.variants, strict=True)
        ]


def _is_retweet(text: str) -> bool:
    """A short comment may stand before `RT @name:`. A plea to retweet after a text does not make it one."""
    found = _RETWEET.search(text)
    return found is not None and 2 * found.start() < len(text)
