"""One transaction's work on a batch, or on the posts that expire."""

from collections.abc import Callable, Sized
from concurrent.futures import Executor
from functools import partial
from itertools import compress, filterfalse
from operator import not_

import numpy as np

from streamer.compiled import Ints
from streamer.copies.cascades.counts import take_census
from streamer.copies.cascades.lineage import Lineage
from streamer.copies.matching.matcher import Findings, Matcher, Subjects
from streamer.copies.matching.texts import TextReader
from streamer.copies.posts.admission import Intake, take_in
from streamer.copies.posts.batch import Batch
from streamer.copies.posts.placement import Ledger
from streamer.events import CascadeEvent
from streamer.store import activity, changes
from streamer.store.keys import as_numbers
from streamer.store.rows import Link, PostRow
from streamer.store.store import Store
from streamer.store.view import Transaction

_WORTH_A_THREAD = 200


class Update:
    """`begin` needs no lock, and is most of the work. `finish` does, and leaves the transaction ready to commit."""

    def __init__(
        self, store: Store, transaction: Transaction, reader: TextReader, matcher: Matcher, background: Executor
    ) -> None:
        self.transaction = transaction
        self.ledger = Ledger(transaction, reader)
        self.intake = Intake()
        self._store = store
        self._reader = reader
        self._matcher = matcher
        self._background = background
        self._last_commit_seen = transaction.state.commits - (transaction.basis is None)
        self._subjects: Subjects | None = None
        self._findings = Findings()
        self._touched_keys: list[Ints] = []
        self._earlier: Update | None = None

    def begin(self, batch: Batch, earlier: "Update | None" = None) -> None:
        """Places the posts, indexes the new wordings and finds their sources, reusing what holds of an earlier try."""
        ledger, self._earlier = self.ledger, earlier
        if earlier:
            earlier.transaction.await_indexing()
        self.intake = take_in(self._store, ledger, batch)
        subjects = self._leaders(batch)
        self._touched_keys.append(subjects.keys[0])
        self._match(self._not_matched_yet(subjects, earlier) if earlier else subjects)
        self._subjects = subjects
        arrived = self._arrivals()
        if earlier:
            arrived = {key: arrived[key] for key in arrived.keys() - earlier.intake.arrived.keys()}
        self._in_background(self._store.author_index.add, arrived.copy())

    def finish(self, *, expiry: bool = False) -> list[CascadeEvent]:
        """1. Look again at what the changes affect. 2. Decide cascades. 3. Count their members. 4. Tidy the indexes."""
        lineage = Lineage(self.ledger)
        lineage.settle(self._all_links())
        events = take_census(self.ledger, lineage, expiry=expiry)
        self._tidy_window_index()
        self._tidy_post_indexes()
        return events

    def gone(self) -> dict[bytes, PostRow]:
        """Posts that were deleted, edited or expired, as they were."""
        placed, arrived = self.ledger.placed, self.intake.arrived
        return {key: post for key, post in self.ledger.departed.items() if key not in placed or key in arrived}

    def release(self) -> None:
        """Ends the update. Freeing its rows takes long enough to be worth doing while Redis is busy."""
        self.transaction.forget()
        del self.ledger, self.intake, self._subjects, self._findings, self._earlier

    def _arrivals(self) -> dict[bytes, PostRow]:
        """The placed posts, but for reposts that only moved."""
        placed, arrived = self.ledger.placed, self.intake.arrived
        return placed if len(placed) == len(arrived) else {key: placed[key] for key in arrived}

    def _leaders(self, batch: Batch) -> Subjects:
        """The traceable variants whose first post is in the batch."""
        led_by, rows = self.ledger.led_by, self.transaction.wordings.rows
        texts = np.array([-1 if at is None else at for at in led_by.values()], np.int64)
        traceable = np.append(batch.read.ids, 0)[texts] != 0
        variants = list(compress(led_by, traceable.tobytes()))
        ranks = [row.first for row in map(rows.__getitem__, variants) if row]
        return Subjects(variants, ranks, texts[traceable], batch.read).in_order()

    def _in_background(self, write: Callable[..., None], keys: Sized, *values: object) -> None:
        """Redis indexes while Python compares, where there is enough to repay waking a thread."""
        if len(keys) < _WORTH_A_THREAD:
            write(keys, *values)
        else:
            self.transaction.indexing.append(self._background.submit(write, keys, *values))

    def _match(self, subjects: Subjects) -> None:
        if not subjects.variants:
            return
        index, rows = self._store.window_index, self.transaction.wordings.rows
        candidates = self._matcher.offer(index, subjects)
        indexing = partial(self._in_background, index.add, *candidates.additions)
        known = map(not_, map(self.ledger.created.__contains__, subjects.variants))
        linked = [
            (position, link.source)
            for position, variant in compress(enumerate(subjects.variants), known)
            if (row := rows[variant])
            for link in row.links
        ]
        self._findings.update(self._matcher.compare(self.transaction, subjects, candidates, linked, indexing))

    def _not_matched_yet(self, subjects: Subjects, earlier: "Update") -> Subjects:
        """Takes over the earlier findings, but for subjects that share a key with a variant that has since changed."""
        if (tried := earlier._subjects) is None or earlier.transaction.state.birth != self.transaction.state.birth:
            return subjects
        hashes, owners = subjects.keys
        touched = changes.touched(self._store, hashes, earlier._last_commit_seen, self.transaction.state.commits)
        if touched is None:
            return subjects
        same = set(zip(tried.variants, tried.ranks, strict=True)) & set(
            zip(subjects.variants, subjects.ranks, strict=True)
        )
        differing = [
            text
            for side in (tried, subjects)
            for variant, rank, text in zip(side.variants, side.ranks, side.texts.tolist(), strict=True)
            if (variant, rank) not in same
        ]
        affected = np.isin(hashes, subjects.read.keys(np.array(differing, np.int64))[0])
        stale = subjects.only(np.union1d(owners[touched], owners[affected]).tolist())
        self._findings = earlier._findings.only(set(subjects.variants).difference(stale.variants))
        return stale

    def _all_links(self) -> dict[bytes, tuple[Link, ...]]:
        ledger, transaction = self.ledger, self.transaction
        promoted = self._match_stored([variant for variant, position in ledger.led_by.items() if position is None])
        self._touched_keys += promoted
        orphans = transaction.wording_children.members(ledger.lost).values()
        affected = {variant for variants in (*orphans, *self._findings.followers.values()) for variant in variants}
        # The batch's own subjects were matched with each other in view, but not with what was promoted since.
        self._match_stored(list(affected if promoted else affected.difference(ledger.led_by)))
        looked_at = affected | set(filterfalse(ledger.created.__contains__, ledger.led_by))
        return dict.fromkeys(looked_at, ()) | self._findings.links

    def _match_stored(self, variants: list[bytes]) -> list[Ints]:
        """Returns their keys, if there were any variants."""
        if not variants:
            return []
        subjects = self._matcher.stored_subjects(self.transaction, variants)
        self.transaction.await_indexing()
        self._findings.forget(subjects.variants)
        self._match(subjects)
        return [subjects.keys[0]]

    def _abandoned(self) -> dict[bytes, PostRow]:
        """Posts that an earlier try indexed, and that were deleted or stored by another writer since."""
        tried = self._earlier.ledger.placed if self._earlier else {}
        return {key: tried[key] for key in tried.keys() - self.ledger.placed.keys()} if tried else {}

    def _tidy_window_index(self) -> None:
        transaction, index = self.transaction, self._store.window_index
        writes = transaction.other_writes
        for evicted in self._findings.evictions:
            writes += index.removal(*evicted)
        texts = {post.wording: post.text for post in self._abandoned().values()} | self.ledger.emptied
        transaction.wordings.load(texts)
        if gone := [variant for variant in texts if not transaction.wordings.get(variant)]:
            hashes, owners = self._reader.read([texts[variant] for variant in gone]).keys(np.arange(len(gone)))
            writes += index.removal(index.keys_of(hashes), as_numbers(gone)[owners])
            self._touched_keys.append(hashes)
        changes.record(self._store, transaction, np.concatenate([np.empty(0, np.int64), *self._touched_keys]))

    def _tidy_post_indexes(self) -> None:
        store, transaction, ledger = self._store, self.transaction, self.ledger
        writes = transaction.other_writes
        if left := self._abandoned() | ledger.departed:
            writes += store.author_index.removal(left, transaction.load_posts(left))
        arrived = self._arrivals()
        gained, lost = _times(ledger.placed), _times(ledger.departed)
        writes += store.timeline.addition(gained if arrived is ledger.placed else _times(arrived), list(arrived))
        activity.record(transaction, activity.POSTS, gained, lost)
        transaction.counts.update(self._findings.caps, received=len(arrived), too_old=len(self.intake.too_old))


def _times(posts: dict[bytes, PostRow]) -> list[int]:
    return [post.time for post in posts.values()]
