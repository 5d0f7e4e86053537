"""Reads posts from the store by time, and keeps them as arrays of terms."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from streamer.copies.cascades.lineage import home
from streamer.store.rows import PostRow
from streamer.store.store import Store
from streamer.store.tables import in_parts
from streamer.store.view import View
from streamer.topics.arrays import Ints
from streamer.topics.method.terms import TermLists, Vocabulary

_POSTS_PER_READ = 20_000
_FACTS = np.dtype(
    [("time", "i8"), ("key", "<u8"), ("wording", "<u8"), ("author", "u4"), ("weight", "f4"), ("timed", "?")]
)


@dataclass(frozen=True, slots=True)
class Posts:
    """In time order. A `wording` is shared by the copies of a text, and a `weight` is over 1 in a sample."""

    facts: NDArray[np.void]
    terms: TermLists

    def __len__(self) -> int:
        return len(self.facts)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(np.concatenate([part.facts for part in parts]), TermLists.join([part.terms for part in parts]))

    def take(self, posts: Ints) -> Self:
        return type(self)(self.facts.take(posts), self.terms.take(posts))

    def position_after(self, time: int | None) -> int:
        return 0 if time is None else bisect_right(self.facts["time"], time)

    def between(self, start: int | None, end: int, most: int | None = None) -> Self:
        """The posts with start < time <= end, or the first few of them."""
        return self.take(np.arange(self.position_after(start), self.position_after(end))[:most])

    def sample(self, most: int) -> Self:
        """Chosen by key, so that overlapping windows choose the same posts."""
        if len(self) <= most:
            return self
        chosen = self.take(np.sort(np.argpartition(self.facts["key"], most)[:most]))
        chosen.facts["weight"] *= len(self) / most
        return chosen


class PostReader:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.vocabulary = Vocabulary()

    def nothing(self) -> Posts:
        return Posts(np.zeros(0, _FACTS), self.vocabulary.read([]))

    def read(self, start: int | None, end: int, most: int | None = None) -> Posts:
        """The posts with start < time <= end, or a sample of about `most`."""
        entries, share = self._store.timeline.between(start, end, most)
        moments = list(dict.fromkeys(zip(entries["time"].tolist(), entries["key"].tolist(), strict=True)))
        return Posts.join(
            [self.nothing(), *(self._load(part, 1 / share) for part in in_parts(moments, _POSTS_PER_READ))]
        )

    def _load(self, moments: list[tuple[int, bytes]], weight: float) -> Posts:
        view = self._store.view()
        stored = view.load_posts(key for _, key in moments)
        rows = {key: row for time, key in moments if (row := stored.get(key)) and row.time == time}
        facts = np.zeros(len(rows), _FACTS)
        facts["time"] = [row.time for row in rows.values()]
        facts["key"] = np.frombuffer(b"".join(rows), "<u8")
        facts["wording"] = np.frombuffer(b"".join(_wordings(view, list(rows.values()))), "<u8")
        facts["author"] = [crc32(row.author.encode()) if row.author else 0 for row in rows.values()]
        facts["timed"] = [row.timed for row in rows.values()]
        facts["weight"] = weight
        return Posts(facts, self.vocabulary.read([row.text for row in rows.values()]))


def _wordings(view: View, rows: list[PostRow]) -> list[bytes]:
    """For each post, the cascade that it is wholly a copy in, or else its variant."""
    view.wordings.load(row.wording for row in rows)
    variants = view.wordings.rows
    return [((variant := variants[row.wording]) and home(variant)) or row.wording for row in rows]
