"""Reads posts from the store, and keeps them as arrays of terms."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from streamer.copies.cascades.lineage import home
from streamer.store.rows import PostRow
from streamer.store.store import Store
from streamer.store.timeline import Moments
from streamer.store.view import View
from streamer.topics.arrays import Ints
from streamer.topics.method.accounts import hashed
from streamer.topics.method.terms import TermLists, Vocabulary

FACTS = np.dtype(
    [("key", "<u8"), ("time", "i8"), ("wording", "<u8"), ("text", "<u8"), ("author", "u4"), ("timed", "?")]
)
"""A `text` is shared by a wording and the copies that the tracer has found of it."""


@dataclass(frozen=True, slots=True)
class Posts:
    facts: NDArray[np.void]
    terms: TermLists

    def __len__(self) -> int:
        return len(self.facts)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(np.concatenate([part.facts for part in parts]), TermLists.join([part.terms for part in parts]))

    def take(self, posts: Ints) -> Self:
        return type(self)(self.facts.take(posts), self.terms.take(posts))


class PostReader:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.vocabulary = Vocabulary()

    def read(self, entries: Moments) -> Posts:
        """The posts of some entries of the timeline, in time order. Those of one instant are ordered by content."""
        view, moments = self._store.view(), dict.fromkeys(entries.tolist())
        stored = view.load_posts([key for _, key in moments])
        rows = {key: row for time, key in moments if (row := stored.get(key)) and row.time == time}
        posts = list(rows.values())
        facts, contents = np.zeros(len(posts), FACTS), np.array([crc32(post.text.encode()) for post in posts])
        facts["key"] = np.frombuffer(b"".join(rows), "<u8")
        facts["time"] = [post.time for post in posts]
        facts["wording"] = np.frombuffer(b"".join([post.wording for post in posts]), "<u8")
        facts["text"] = np.frombuffer(b"".join(_originals(view, posts)), "<u8")
        facts["author"] = [hashed(post.author) for post in posts]
        facts["timed"] = [post.timed for post in posts]
        is_repost = np.array([post.role for post in posts], bool)
        order = np.lexsort((facts["author"], contents, is_repost, facts["time"]))
        terms = self.vocabulary.read([posts[number].text for number in order.tolist()])
        facts = facts[order]
        facts["text"] = np.where(facts["text"], facts["text"], terms.fingerprints())
        return Posts(facts, terms)


def _originals(view: View, posts: list[PostRow]) -> list[bytes]:
    """For each post, the wording that it is wholly a copy of, or else its own. Zeros if it is too slight to trace."""
    keys = dict.fromkeys([post.wording for post in posts])
    view.wordings.load(keys)
    traced = {key: wording for key in keys if (wording := view.wordings.rows[key]) and wording.words}
    homes = {key: cascade for key, wording in traced.items() if wording.links and (cascade := home(wording))}
    view.cascades.load(homes.values())
    originals = {key: key for key in traced}
    originals |= {key: row.root for key, cascade_key in homes.items() if (row := view.cascade(cascade_key))}
    return [originals.get(post.wording, bytes(8)) for post in posts]
