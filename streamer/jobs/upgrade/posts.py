"""Traces format 1's posts again, since words are now cut and matched in other ways."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from streamer.copies.matching.texts import TextReader
from streamer.copies.posts.batch import Batch
from streamer.copies.tracer import Tracer
from streamer.jobs.upgrade import format_1
from streamer.records import Post
from streamer.store.keys import as_keys, as_numbers
from streamer.store.rows import Alias, PostRow, Tombstone
from streamer.store.store import Store
from streamer.store.tables import in_parts
from streamer.store.view import Transaction

_BATCH_POSTS = 10_000
_BATCH_CHARACTERS = 2_000_000


class _StoredBatch(Batch):
    """Its rows keep what only the store knew of them."""

    def __init__(self, stored: Sequence[format_1.PostRow], reader: TextReader) -> None:
        super().__init__([_record(row) for row in stored], reader, 0)
        self._stored = stored

    def rows(self) -> list[PostRow]:
        rows = super().rows()
        for row, old in zip(rows, self._stored, strict=True):
            row.claimed_at, row.timed, row.edited_at = old.claimed_at, old.timed, old.edited_at
            row.revision, row.former_texts, row.aliases = old.revision, old.former_texts, old.aliases
        return rows


def move_posts(old: format_1.OldStore, tracer: Tracer, report: Callable[[int, int], None]) -> None:
    """An old row goes once its post is committed, so Redis needs no room for both, and a new try goes on from there."""
    keys, times, sizes, marks = [], [], [], {}
    for key, row in old.posts().scan():
        if isinstance(row, format_1.PostRow):
            keys.append(key)
            times.append(row.time)
            sizes.append(len(row.text))
        elif isinstance(row, Tombstone | Alias):
            marks[key] = row
    for part in in_parts(list(marks.items())):
        _keep_marks(tracer.store, dict(part))

    done = 0
    for part in _in_time_order(keys, times, sizes):
        table = old.posts()
        table.load(part)
        stored = [row for row in table.rows.values() if isinstance(row, format_1.PostRow)]
        tracer.trace(_StoredBatch(stored, tracer.reader), tracer.store.line.take())
        while tracer.catch_up():
            pass
        tracer.watchlist.keep_copies({row.id: row.watched for row in stored if row.watched})
        old.drop_posts(part)
        report(done := done + len(part), len(keys))


def _keep_marks(store: Store, marks: dict[bytes, Tombstone | Alias]) -> None:
    tombstones = {key: row.time for key, row in marks.items() if isinstance(row, Tombstone)}

    def work(transaction: Transaction) -> None:
        transaction.posts.put_all(marks)
        if tombstones:
            transaction.state.last_deletion = transaction.commit_number
        transaction.other_writes += store.deletions.addition(list(tombstones.values()), list(tombstones))

    store.transact(work)


def _in_time_order(keys: list[bytes], times: list[int], sizes: list[int]) -> Iterator[list[bytes]]:
    order = np.argsort(times, kind="stable")
    weights = np.maximum(np.array(sizes, np.int64)[order], _BATCH_CHARACTERS // _BATCH_POSTS)
    cuts = np.flatnonzero(np.diff(np.cumsum(weights) // _BATCH_CHARACTERS)) + 1
    return (as_keys(part) for part in np.split(as_numbers(keys)[order], cuts) if len(part))


def _record(row: format_1.PostRow) -> Post:
    return Post(
        row.id,
        row.text,
        row.time,
        row.author,
        repost_of=row.repost_of,
        quote_of=row.quote_of,
        reply_to=row.reply_to,
        platform=row.platform,
        url=row.url,
        shared=bool(row.role),
        author_alias=row.author_alias,
    )
