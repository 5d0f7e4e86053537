"""Decides what each post means for the store: new, a redelivery, an edit, deleted, or too old to keep."""

import math
from collections.abc import Iterable
from itertools import compress
from typing import NamedTuple

import numpy as np

from streamer.arrays import are_among
from streamer.copies.matching.matcher import Query
from streamer.copies.posts.arrivals import Arrivals, Newcomers
from streamer.copies.posts.batch import Batch
from streamer.copies.posts.deletion import Deletions, find_deletions
from streamer.store.hiding import blanked
from streamer.store.journal import State
from streamer.store.keys import as_keys, as_numbers, digest
from streamer.store.line import Draft
from streamer.store.rows import Awaited, PostRow, WordingRow
from streamer.store.store import Store
from streamer.store.view import View

_FORMER_TEXTS_KEPT = 16


class Precedents(NamedTuple):
    """All that the store has to say about a batch. While it says the same, an admission made earlier holds."""

    posts: dict[bytes, PostRow]
    """Stored under the batch's ids."""
    deletions: Deletions
    awaited: list[bytes]
    """Those of its posts whose reposts came first."""


def precedents(view: View, state: State, batch: Batch) -> Precedents:
    found = view.posts.found(batch.keys)
    posts = {key: row for key, row in found.items() if type(row) is PostRow}
    awaited = [key for key, row in found.items() if type(row) is Awaited]
    return Precedents(posts, find_deletions(view, state, batch), awaited)


class Admission:
    """Made before the lock is taken, with the writes of the posts that are sure to be stored as they are."""

    def __init__(self, store: Store, state: State, batch: Batch, known: Precedents) -> None:
        self.known = known
        self.posts: dict[bytes, PostRow] = {}
        """New and edited."""
        self.positions: dict[bytes, int] = {}
        """Their places in the batch."""
        self.redelivered: dict[bytes, int] = {}
        self.too_old: list[PostRow] = []
        self.timed = state.timed or batch.timed
        self.is_spent = False
        self._drafted: list[bytes] = []
        self._admit(batch, _horizon(store, state), max(state.newest or 0, batch.newest or 0))

        self.unsettled = {
            key: post
            for key, post in self.posts.items()
            if post.repost_of is not None or not post.wording or key in known.posts
        }
        """Edits, and reposts whose place depends on their original."""
        settled = self.posts.copy()
        for key in self.unsettled:
            del settled[key]
        self.arrivals = Arrivals(store, settled)
        self._ranks = ranks = {key: post.rank for key, post in self.posts.items()}
        leaders, words, positions = self._leaders(settled), batch.word_counts, self.positions
        founded = {wording: WordingRow(ranks[key], words[positions[key]]) for wording, key in leaders.items()}
        self.newcomers = Newcomers(settled, founded, leaders, ranks)

    def draft(self, batch: Batch) -> Draft:
        """The traceable wordings that the batch may bring, earliest first."""
        loose = [key for key, post in self.unsettled.items() if post.wording and _original(post) not in self.posts]
        leaders = self.newcomers.leaders
        leaders = self._leaders([*leaders.values(), *loose]) if loose else leaders
        self._drafted = [key for key in leaders.values() if batch.word_counts[self.positions[key]]]
        posts, ranks = [self.posts[key] for key in self._drafted], map(self._ranks.__getitem__, self._drafted)
        firsts = zip(ranks, [post.text for post in posts], strict=True)
        return Draft.of([post.wording for post in posts], self.posts, firsts)

    def new_wordings(self, view: View, batch: Batch, earlier: list[Draft]) -> Query:
        """Those of its draft that neither the store nor an earlier batch has. A repost of a known post brings none."""
        keys = self._drafted
        if originals := {key: _original(self.posts[key]) for key in self.unsettled}:
            coming = as_keys(as_numbers(draft.posts for draft in earlier))
            known = view.held_posts(filter(None, originals.values())).keys() | coming
            keys = [key for key in keys if originals.get(key) not in known]
        wordings = [self.posts[key].wording for key in keys]
        is_drafted = are_among(as_numbers(wordings), as_numbers(draft.wordings for draft in earlier))
        unseen = dict(compress(zip(wordings, keys, strict=True), (~is_drafted).tobytes()))
        view.wordings.load(unseen)
        rows = view.wordings.rows
        new = {wording: key for wording, key in unseen.items() if rows[wording] is None}
        places = np.array([self.positions[key] for key in new.values()], np.int64)
        return Query(list(new), [self._ranks[key] for key in new.values()], places, batch.read)

    def _leaders(self, keys: Iterable[bytes]) -> dict[bytes, bytes]:
        """Earliest first."""
        leaders: dict[bytes, bytes] = {}
        for key in sorted(keys, key=self._ranks.__getitem__):
            leaders.setdefault(self.posts[key].wording, key)
        return leaders

    def _admit(self, batch: Batch, horizon: float, newest: int) -> None:
        rows, stored, deletions = batch.rows(), self.known.posts, self.known.deletions
        for position in deletions.relays:
            rows[position] = blanked(rows[position])
            rows[position].wording = b""  # to be read again
        for position, (key, row) in enumerate(zip(batch.keys, rows, strict=True)):
            if key in deletions.posts:
                continue
            if known := self.posts.get(key) or stored.get(key):
                row.edited_at = row.edited_at or batch.posts[position].touched_at
                if not _is_edit(row, known):
                    self.redelivered.setdefault(key, position)
                    continue
                _carry_over(row, known, newest)
            elif row.time < horizon and row.timed:
                self.too_old.append(row)
                continue
            self.posts[key], self.positions[key] = row, position


def _original(post: PostRow) -> bytes | None:
    return None if post.repost_of is None else digest(post.repost_of)


def _horizon(store: Store, state: State) -> float:
    return state.clock - store.retention if store.retention and state.clock is not None else -math.inf


def _is_edit(post: PostRow, known: PostRow) -> bool:
    if post.text == known.text or known.is_blanked:
        return False
    if post.edited_at is not None:
        return known.edited_at is None or (post.edited_at, post.text) > (known.edited_at, known.text)
    # With no date of its own, it is the original come late or again, unless its wording is new to an undated history.
    return known.edited_at is None and digest(post.text) not in known.former_texts


def _carry_over(row: PostRow, known: PostRow, newest: int) -> None:
    row.revision, row.aliases = known.revision, known.aliases
    if row.author == known.author:
        row.author_alias = row.author_alias or known.author_alias
    row.former_texts = (*known.former_texts, digest(known.text))[-_FORMER_TEXTS_KEPT:]
    if row.wording == known.wording != digest(row.id):  # a link or a comma changed, and the words are as old as before
        row.claimed_at, row.time, row.tie = known.claimed_at, known.time, known.tie
    elif row.time < (written := max(newest, known.time) + 1 if row.edited_at is None else row.edited_at):
        row.claimed_at, row.time = row.claimed_at or row.time, written
