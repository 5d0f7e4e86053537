"""Decides what each record means for the store: a new post, a redelivery, an edit, a deletion, or too old to keep."""

import re
import time
from dataclasses import dataclass, field

from streamer.copies.batch import Batch
from streamer.copies.ledger import Ledger
from streamer.copies.watermark import latest_plausible
from streamer.records import Post
from streamer.store.keys import author_digest, digest
from streamer.store.rows import RELAYED, Awaited, PostRow, Tombstone
from streamer.store.store import Store
from streamer.times import SECOND

_RETWEET = re.compile(r"\bRT:? ?@\w", re.IGNORECASE)
_FORMER_TEXTS_KEPT = 16


@dataclass
class Intake:
    arrived: dict[bytes, int] = field(default_factory=dict)
    """New and edited posts, and their places in the batch."""
    redelivered: list[bytes] = field(default_factory=list)
    too_old: list[PostRow] = field(default_factory=list)


def take_in(store: Store, ledger: Ledger, batch: Batch) -> Intake:
    transaction, intake = ledger.transaction, Intake()
    state = transaction.state
    state.has_deleted_authors |= bool(batch.deleted_authors)
    authors = {post.author for post in batch.posts} if state.has_deleted_authors else set()
    author_keys = {author: author_digest(author) for author in authors if author is not None}
    originals = [digest(post.repost_of) for post in batch.posts if post.repost_of is not None]
    transaction.posts.load([*batch.keys, *batch.deleted, *originals, *author_keys.values()])
    own_variants = [
        v if words else key for v, words, key in zip(batch.variants, batch.word_counts, batch.keys, strict=True)
    ]
    transaction.variants.load(own_variants + [post.variant for post in transaction.load_posts(originals).values()])
    if batch.deleted or batch.deleted_authors:
        _delete(store, ledger, batch)
    silenced = {author for author, key in author_keys.items() if transaction.posts.get(key)}

    horizon = state.clock - store.retention if store.retention and state.clock is not None else None
    state.timed = state.timed or any(moment is not None for moment in batch.times)
    rows, present = transaction.posts.rows, latest_plausible()
    for position, (post, key, moment) in enumerate(zip(batch.posts, batch.keys, batch.times, strict=True)):
        known = rows[key]
        if type(known) is Tombstone or post.author in silenced:
            continue
        if type(known) is PostRow and not _is_edit(post, known):
            intake.redelivered.append(key)
            continue
        row = _row(post, (state.newest or 0) + 1 if moment is None else moment, batch.variants[position])
        row.timed = moment is not None
        if type(known) is PostRow:
            _carry_over(row, known, state.newest)
            ledger.remove([key])
        elif horizon is not None and row.timed and row.time < horizon:
            intake.too_old.append(row)
            continue
        if type(awaited := rows[key]) is Awaited:
            row.reposts = awaited.reposts
        if (state.newest is None or row.time > state.newest) and row.time <= present:
            state.newest = row.time
        ledger.place(key, row, batch.word_counts[position], position)
        intake.arrived[key] = position
    return intake


def _row(post: Post, moment: int, variant: bytes) -> PostRow:
    repost_of = None if post.repost_of == post.id else post.repost_of
    text = post.text
    relayed = repost_of is not None or post.shared or ("@" in text and _RETWEET.search(text))
    claimed_at = None if post.created_at == moment else post.created_at
    row = PostRow(post.id, text, moment, variant, post.author, RELAYED if relayed else 0, repost_of, 0, post.url)
    row.platform, row.claimed_at, row.edited_at = post.platform, claimed_at, post.edited_at
    row.reply_to, row.quote_of = post.reply_to, post.quote_of
    return row


def _is_edit(post: Post, known: PostRow) -> bool:
    if post.text == known.text:
        return False
    if post.edited_at is not None:
        return known.edited_at is None or (post.edited_at, post.text) > (known.edited_at, known.text)
    # With no date of its own, it is the original come late or again, unless its wording is new to an undated history.
    return known.edited_at is None and digest(post.text) not in known.former_texts


def _carry_over(row: PostRow, known: PostRow, newest: int | None) -> None:
    row.revision = known.revision
    row.former_texts = (*known.former_texts, digest(known.text))[-_FORMER_TEXTS_KEPT:]
    if row.edited_at is None and row.time <= (newest or 0):
        row.claimed_at, row.time = row.claimed_at or row.time, (newest or 0) + 1


def _delete(store: Store, ledger: Ledger, batch: Batch) -> None:
    transaction, authors = ledger.transaction, set(batch.deleted_authors)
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
