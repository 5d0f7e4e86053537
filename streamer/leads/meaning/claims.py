"""Finds the posts that make a watched claim, by their vectors and their shared words together."""

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np

from streamer.copies.watchlist import Watched, Watchlist
from streamer.copies.watchlist.chatter import Chatter
from streamer.copies.watchlist.claims import Claims, allowance
from streamer.copies.watchlist.hits import Basis, Hit, hit_of
from streamer.copies.watchlist.keys import LeadKeys
from streamer.copies.watchlist.look_back import Sighting
from streamer.copies.watchlist.terms import terms_of
from streamer.leads.meaning.vectors import Vectors, VectorStore, packed, unpacked
from streamer.store.rows import PostRow
from streamer.store.store import Store
from streamer.store.tables import in_parts
from streamer.store.view import Transaction

if TYPE_CHECKING:
    from streamer.leads.meaning.model import SentenceModel

# Each for a list of a thousand entries.
_NEEDED_TOGETHER = 10.6  # of the words' strength, plus the similarity times its worth
_SIMILARITY_WORTH = 10
_NEEDED_ALONE = 0.82  # as for a translation, which shares no words
_MORE_TOGETHER, _MORE_ALONE = 1.3, 0.08  # for each unit of the list's allowance
_LEAST_SIMILARITY = 0.5
_ENTRIES_PER_STEP = 128
_POSTS_AT_ONCE = 256


_Pair = tuple[int, bytes, float]
"""A post's position, an entry, and their similarity."""


class MeantClaims:
    def __init__(self, store: Store, watchlist: Watchlist, model: "SentenceModel", vectors: VectorStore) -> None:
        self._store = store
        self._keys = LeadKeys(store.keys)
        self._watchlist = watchlist
        self._model = model
        self._vectors = vectors
        self._entries: Mapping[bytes, Watched] = {}
        self._chatter = Chatter()
        self._rows: dict[bytes, bytes] = {}
        self._matrix: Vectors = np.empty((0, model.dimensions), np.float32)

    def catch_up(self, threads: int = 1) -> Iterator[tuple[int, int]]:
        """Gives each entry a vector. Yields how many new ones are done, and of how many."""
        if (entries := self._watchlist.by_id()) is self._entries:
            return
        rows = {watch_id: row for watch_id, row in self._rows.items() if watch_id in entries}
        new = [watch_id for watch_id in entries if watch_id not in rows]
        for number, part in enumerate(in_parts(new, _ENTRIES_PER_STEP)):
            stored = self._store.connection.call("HMGET", self._keys.entry_vectors, *part)
            rows |= {watch_id: row for watch_id, row in zip(part, stored, strict=True) if row}
            if lacking := [watch_id for watch_id in part if watch_id not in rows]:
                vectors = self._model.embed([entries[watch_id].text for watch_id in lacking], threads)
                rows |= (made := dict(zip(lacking, packed(vectors), strict=True)))
                self._store.transact(partial(self._save, rows=made))
            yield number * _ENTRIES_PER_STEP + len(part), len(new)
        self._entries, self._rows = entries, rows
        self._matrix = unpacked(list(rows.values())) if rows else self._matrix[:0]

    def sightings(self, posts: Mapping[bytes, PostRow]) -> Iterator[Sighting]:
        """The hits that these posts do not have yet. Those whose wording has no vector give none."""
        watch_ids = list(self._rows)
        rows = self._vectors.read(post.wording for post in posts.values()) if watch_ids else {}
        own = [(key, post) for key, post in posts.items() if post.wording in rows and post.text]
        if not own:
            return
        pairs: list[_Pair] = []
        for start in range(0, len(own), _POSTS_AT_ONCE):
            vectors = unpacked([rows[post.wording] for _, post in own[start : start + _POSTS_AT_ONCE]])
            similarities = vectors @ self._matrix.T
            close = np.argwhere(similarities >= _LEAST_SIMILARITY).tolist()
            pairs += [(start + at, watch_ids[entry], float(similarities[at, entry])) for at, entry in close]
        for at, watch_id, similarity in self._judged([post.text for _, post in own], pairs):
            key, post = own[at]
            if not hit_of(post, watch_id):
                yield key, post, Hit(watch_id, Basis.MEANING, min(similarity, 1.0), 0, len(post.text))

    def _judged(self, texts: list[str], pairs: list[_Pair]) -> list[_Pair]:
        """The pairs that are hits."""
        reader, more = self._watchlist.reader, allowance(len(self._rows))
        numbers = {watch_id: number for number, watch_id in enumerate({watch_id: None for _, watch_id, _ in pairs})}
        entries = [self._entries[watch_id].text for watch_id in numbers]
        claims, words = Claims(entries, reader.read(entries).words), reader.read(texts).words
        posts, places = np.array([(at, numbers[watch_id]) for at, watch_id, _ in pairs], np.int64).reshape(-1, 2).T
        similarities, terms = np.array([similarity for _, _, similarity in pairs]), terms_of(words)
        strengths, topical, usable = np.zeros(len(pairs)), np.zeros(len(pairs), bool), claims.usable[places]
        compared = posts[usable], places[usable]

        strengths[usable] = claims.overlaps(words, terms, compared, self._chatter).strengths
        together = strengths + _SIMILARITY_WORTH * similarities >= _NEEDED_TOGETHER + _MORE_TOGETHER * more
        likely = together | (similarities >= _NEEDED_ALONE + _MORE_ALONE * more)
        self._chatter.hear(words, terms, posts[likely])
        topical[usable] = claims.overlaps(words, terms, compared, self._chatter).topical
        return list(compress(pairs, (likely & ~topical).tolist()))

    def _save(self, transaction: Transaction, rows: dict[bytes, bytes]) -> None:
        listed = self._store.connection.call("HMGET", self._keys.entries, *(watch_id.hex() for watch_id in rows))
        if fields := [part for row, entry in zip(rows.items(), listed, strict=True) if entry for part in row]:
            self._vectors.name_model(transaction)
            transaction.other_writes.append((0, ("HSET", self._keys.entry_vectors, *fields)))
