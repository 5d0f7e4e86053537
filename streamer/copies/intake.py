"""Decides what each record means for the store: a new post, a redelivery, an edit, a deletion, or too old to keep."""

import math
import time
from dataclasses import dataclass, field

from streamer.copies.batch import Batch
from streamer.copies.ledger import Ledger
from streamer.copies.watermark import latest_plausible
from streamer.store.keys import author_digest, digest
from streamer.store.rows import Awaited, PostRow, Tombstone
from streamer.store.store import Store
from streamer.store.view import Transaction
from streamer.times import SECOND

_FORMER_TEXTS_KEPT = 16


@dataclass
class Intake:
    arrived: dict[bytes, int] = field(default_factory=dict)
    """New and edited posts, and their places in the batch."""
    redelivered: dict[bytes, int] = field(default_factory=dict)
    too_old: list[PostRow] = field(default_factory=list)


def take_in(store: Store, ledger: Ledger, batch: Batch) -> Intake:
    transaction, intake, drafts = ledger.transaction, Intake(), batch.rows()
    state, known = transaction.state, transaction.posts.rows
    state.timed = state.timed or any(row.timed for row in drafts)
    originals = [digest(row.repost_of) for row in drafts if row.repost_of is not None]
    transaction.posts.load([*batch.keys, *batch.deleted, *originals])
    transaction.variants.load(batch.variants + [post.variant for post in transaction.load_posts(originals).values()])
    if batch.deleted or batch.deleted_authors:
        _delete(store, ledger, batch)
    silenced = _deleted_authors(transaction, drafts)
    horizon = state.clock - store.retention if store.retention and state.clock is not None else -math.inf
    present = latest_plausible()

    # Most posts are new in every way, and are placed together.
    founders = {
        row.variant: position
        for position, key, row in zip(range(len(drafts) - 1, -1, -1), batch.keys[::-1], drafts[::-1], strict=True)
        if known[key] is None and row.timed and row.repost_of is None and horizon <= row.time <= present
    }
    variants, repeated = transaction.variants.rows, batch.repeated_keys
    positions = sorted(
        position
        for variant, position in founders.items()
        if variants[variant] is None
        and batch.keys[position] not in repeated
        and drafts[position].author not in silenced
    )
    keys = [batch.keys[position] for position in positions]
    ledger.found(keys, [drafts[at] for at in positions], [batch.word_counts[at] for at in positions], positions)
    intake.arrived.update(zip(keys, positions, strict=True))

    placed, newest = set(positions), state.newest or 0
    for position, row in enumerate(drafts):
        if position not in placed:
            key = batch.keys[position]
            if row.author in silenced or not _admit(ledger, intake, position, key, row, newest, horizon):
                continue
            ledger.place(key, row, batch.word_counts[position], position)
            intake.arrived[key] = position
        if newest < row.time <= present:
            newest = row.time
    state.newest = newest or state.newest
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


def _deleted_authors(transaction: Transaction, posts: list[PostRow]) -> set[str]:
    if not transaction.state.has_deleted_authors:
        return set()
    keys = {author: author_digest(author) for author in {post.author for post in posts} if author is not None}
    transaction.posts.load(keys.values())
    return {author for author, key in keys.items() if transaction.posts.get(key)}


def _is_edit(post: PostRow, known: PostRow) -> bool:
    if post.text == known.text:
        return False
    if post.edited_at is not None:
        return known.edited_at is None or (post.edited_at, post.text) > (known.edited_at, known.text)
    # With no date of its own, it is the original come late or again, unless its wording is new to an undated history.
    return known.edited_at is None and digest(post.text) not in known.former_texts


def _carry_over(row: PostRow, known: PostRow, newest: int) -> None:
    row.revision = known.revision
    row.former_texts = (*known.former_texts, digest(known.text))[-_FORMER_TEXTS_KEPT:]
    if row.variant == known.variant != digest(row.id):  # a link or a comma changed, and the words are as old as before
        row.claimed_at, row.time = known.claimed_at, known.time
    elif row.edited_at is None and row.time <= newest:
        row.claimed_at, row.time = row.claimed_at or row.time, newest + 1


def _delete(store: Store, ledger: Ledger, batch: Batch) -> None:
    transaction, authors = ledger.transaction, set(batch.deleted_authors)
    transaction.state.has_deleted_authors |= bool(authors)
    now = transaction.state.newest
    tombstone = Tombstone(round(time.time() * SECOND) if now is None else now)
    written = transaction.load_posts(store.author_index.candidates(list(authors))) if authors else {}
    keys = {*batch.deleted, *(key for key, post in written.items() if post.author in authors)}
    reposted = [key for key in keys if getattr(transaction.posts.get(key), "reposts", 0)]
    ledger.remove(keys, tombstone)
    ledger.forget_reposts(reposted)
    keys.update(map(author_digest, authors))
    transaction.posts.load(keys)
    fresh = sorted(
        key for key in keys if (row := transaction.posts.get(key)) is tombstone or type(row) is not Tombstone
    )
    for key in fresh:
        transaction.posts.put(key, tombstone)
    transaction.other_writes += store.deletions.addition([tombstone.time] * len(fresh), fresh)
