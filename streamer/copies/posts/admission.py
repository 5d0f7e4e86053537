"""Decides what each record means for the store: a new post, a redelivery, an edit, a deletion, or too old to keep."""

import math
from dataclasses import dataclass, field

import numpy as np

from streamer.copies.posts.batch import Batch
from streamer.copies.posts.deletion import by_deleted_authors, delete, record_aliases
from streamer.copies.posts.placement import Ledger
from streamer.copies.watermark import latest_plausible
from streamer.store import activity
from streamer.store.keys import digest
from streamer.store.rows import Awaited, PostRow, Tombstone
from streamer.store.store import Store
from streamer.store.tables import Table

_FORMER_TEXTS_KEPT = 16


@dataclass
class Intake:
    arrived: dict[bytes, int] = field(default_factory=dict)
    """New and edited posts, and their places in the batch."""
    redelivered: dict[bytes, int] = field(default_factory=dict)
    too_old: list[PostRow] = field(default_factory=list)


def take_in(store: Store, ledger: Ledger, batch: Batch) -> Intake:
    transaction, (rows, times, founders, arrivals) = ledger.transaction, batch.draft()
    state, intake = transaction.state, Intake(arrivals)
    state.timed = state.timed or any(row.timed for row in rows)
    hours = activity.keys_of(times)  # needed only at the end, but here they cost no round trip
    Table.load_together(
        {transaction.posts: batch.keys, transaction.wordings: batch.variants, transaction.activity: hours},
        mostly_new=(transaction.posts, transaction.wordings),
    )
    transaction.wordings.load(post.wording for post in transaction.load_posts(batch.originals).values())
    delete(store, ledger, batch)
    silenced = by_deleted_authors(transaction, rows)
    horizon = state.clock - store.retention if store.retention and state.clock is not None else -math.inf
    present = latest_plausible()

    # The draft's founders stand, unless the store knows better.
    taken = [founders.positions.get(variant) for variant in transaction.wordings.present()]
    doubtful = [*taken, *silenced, *np.flatnonzero((times < horizon) | (times > present)).tolist()]
    for key in [*transaction.posts.present(), *(batch.keys[at] for at in doubtful if at is not None)]:
        founders.withdraw(key)
        intake.arrived.pop(key, None)
    ledger.found(founders)

    founded = np.zeros(len(rows), bool)
    founded[list(intake.arrived.values())] = True
    newest, founded_by = state.newest or 0, np.maximum.accumulate(np.append(0, times * founded)).tolist()
    others = np.flatnonzero(~founded).tolist()
    for position in others:
        transaction.posts.rows.setdefault(batch.keys[position], None)
        transaction.wordings.rows.setdefault(batch.variants[position], None)
    for position in others:
        key, row, newest = batch.keys[position], rows[position], max(newest, founded_by[position])
        if position not in silenced and _admit(ledger, intake, position, key, row, newest, horizon):
            ledger.place(key, row, batch.word_counts[position], position)
            intake.arrived[key] = position
            newest = row.time if newest < row.time <= present else newest
    state.newest = max(newest, founded_by[-1]) or state.newest
    record_aliases(transaction, batch)
    return intake


def _admit(
    ledger: Ledger, intake: Intake, position: int, key: bytes, row: PostRow, newest: int, horizon: float
) -> bool:
    """Whether this post is to be placed. If it is an edit, its earlier wording is removed."""
    rows = ledger.transaction.posts.rows
    known = rows[key]
    if not row.timed:
        row.time = newest + 1
    if isinstance(known, Tombstone):
        return False
    if isinstance(known, PostRow):
        if not _is_edit(row, known):
            intake.redelivered.setdefault(key, position)
            return False
        _carry_over(row, known, newest)
        ledger.remove([key])
    elif row.timed and row.time < horizon:
        intake.too_old.append(row)
        return False
    if isinstance(awaited := rows[key], Awaited):
        row.reposts = awaited.reposts
    return True


def _is_edit(post: PostRow, known: PostRow) -> bool:
    if post.text == known.text:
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
        row.claimed_at, row.time = known.claimed_at, known.time
    elif row.edited_at is None and row.time <= newest:
        row.claimed_at, row.time = row.claimed_at or row.time, newest + 1
