"""The core: a batch of records in, events out. It knows nothing of files, Kafka or HTTP."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import cast

from streamer.copies.cascades import revisions
from streamer.copies.cascades.events import claims_of, events_of, passages_of
from streamer.copies.matching.attribution import Method
from streamer.copies.matching.bayes import MODELS
from streamer.copies.matching.matcher import Matcher
from streamer.copies.matching.texts import TextReader
from streamer.copies.posts.batch import Batch
from streamer.copies.search import look_up
from streamer.copies.settings import DEFAULT_MODEL, DEFAULT_WINDOW, Model, TraceSettings
from streamer.copies.update import Update
from streamer.copies.watchlist import Watchlist
from streamer.copies.watermark import latest_plausible
from streamer.errors import UsageError
from streamer.events import CascadeEvent, CopyEvent, Match
from streamer.records import MAX_TEXT_CHARACTERS, Record
from streamer.store.keys import digest
from streamer.store.rows import PostRow, Tombstone
from streamer.store.store import Store
from streamer.store.timeline import unpack
from streamer.store.view import Transaction, View
from streamer.text.words import Words

_CHUNKS_PER_SWEEP = 40
_END_OF_TIME = 1 << 61


@dataclass
class Outcome:
    copies: list[CopyEvent]
    """The events of the batch's own posts. A redelivery gives these again."""
    revisions: list[CopyEvent]
    """Of edited and deleted posts, and of earlier ones whose links the batch changed."""
    cascades: list[CascadeEvent]
    receipt: int
    """Where the store keeps an outbox, the revisions and cascade events stay in it under this number."""
    too_old: int
    """Posts from before the retention, which were looked up but not kept."""


class Tracer:
    """Any number of tracers, in any processes, may work on one store."""

    def __init__(self, store: Store, settings: TraceSettings | None = None, *, binding: bool = True) -> None:
        """A tracer that will add no posts is not `binding`: it leaves a new store's settings for the next to choose."""
        settings = settings or TraceSettings()
        self.store = store
        defaults: dict[str, object] = {"model": DEFAULT_MODEL, "window": DEFAULT_WINDOW, "ignore": []}
        wanted = {"model": settings.model, "window": settings.window, "ignore": settings.ignored_phrases()}
        agreed = store.agree(wanted, defaults if binding else {})
        self.settings = {name: agreed[name] or default for name, default in defaults.items()}
        self._method = Method(MODELS.index(cast(Model, self.settings["model"])), cast(int, self.settings["window"]))
        self._reader = TextReader(cast(list[str], self.settings["ignore"]))
        self._matcher = Matcher(self._reader, self._method)
        self._indexer = ThreadPoolExecutor(1, "indexer")
        self.watchlist = Watchlist(store, self._reader, self._method)

    def prepare(self, records: Sequence[Record]) -> Batch:
        """The part of `process` that needs no store, for callers that overlap it with the batch before."""
        return Batch(records, self._reader)

    def process(
        self,
        records: Sequence[Record] | Batch,
        watermark: int | None = None,
        offsets: Mapping[str, int] | None = None,
        since: Mapping[str, int] | None = None,
        meanwhile: Callable[[], object] | None = None,
    ) -> Outcome:
        """Takes effect whole or not at all, and is safe to repeat.

        `watermark` is the stream's present time, by which `sweep` expires posts. `offsets` are saved in the same
        commit, which is refused if the saved ones are short of `since`: it would hide that Redis has lost writes.
        `meanwhile` is called while Redis is busy with the commit.
        """
        batch = records if isinstance(records, Batch) else self.prepare(records)
        ahead = self._update(self.store.begin())
        hits = self.watchlist.find(ahead.transaction.state, batch.posts, batch.read)
        try:
            ahead.begin(batch)
        except KeyError:  # it read half of another writer's commit
            ahead.transaction.basis = None

        def work(transaction: Transaction) -> tuple[Update, Outcome]:
            if since:
                self.store.require_offsets(since)
            update = ahead
            if transaction is not ahead.transaction:
                update = self._update(transaction)
                update.begin(batch, ahead)
            cascade_events = update.finish()
            self.watchlist.forget(transaction, update.gone(), update.ledger.emptied)
            cascade_events += self.watchlist.record(transaction, hits, batch.keys, update.intake.arrived)
            revised_events = self._revise(update)
            transaction.events = [*revised_events, *cascade_events]
            transaction.copied = update.ledger.linked_posts if self.store.keeps_feed else []
            _note_progress(self.store, transaction, watermark, offsets)
            return update, Outcome(
                [], revised_events, cascade_events, transaction.commit_number, len(update.intake.too_old)
            )

        def while_committing(result: tuple[Update, Outcome]) -> None:
            update, outcome = result
            outcome.copies = self._own_events(update, outcome)
            update.release()
            if meanwhile:
                meanwhile()

        if ahead.transaction.state.shared:
            ahead.transaction.await_indexing()  # or others would wait for the lock
        return self.store.transact(work, ahead.transaction, while_committing)[1]

    def sweep(self, watermark: int | None = None) -> bool:
        """Expires some of what is older than the retention. True if there may be more."""
        store = self.store
        if store.retention is None:
            return False
        clock = max((time for time in (watermark, store.state().clock) if time is not None), default=None)
        if clock is None:
            return False
        horizon = clock - store.retention
        if not store.timeline.older_than(horizon, 1) and not store.deletions.older_than(horizon, 1):
            return False

        def work(transaction: Transaction) -> bool:
            update, more = self._update(transaction), False
            for timeline in store.timeline, store.deletions:
                if chunks := timeline.older_than(horizon, _CHUNKS_PER_SWEEP):
                    _expire(update, unpack(chunks)["key"].tolist(), horizon)
                    transaction.other_writes.append(timeline.removal(chunks))
                    more |= len(chunks) == _CHUNKS_PER_SWEEP
            update.finish(expiry=True)
            self.watchlist.forget(transaction, update.gone(), update.ledger.emptied)
            _note_progress(store, transaction, clock, None)
            return more

        return store.transact(work)

    def search(self, text: str) -> list[Match]:
        """Where each passage of this text was seen first. Nothing is stored."""
        if len(text) > MAX_TEXT_CHARACTERS:
            raise UsageError(f"a text takes up to {MAX_TEXT_CHARACTERS:,} characters")
        events = self._look_up(self.store.view(), [PostRow("", text, _END_OF_TIME, b"", timed=False)])
        return events[0].matches if events else []

    def events(self, view: View, posts: Iterable[PostRow]) -> list[CopyEvent]:
        """The present events of those of these stored posts that copy something."""
        return events_of(view, claims_of(view, posts, self._method.window), self._reader)

    def passages(self, view: View, posts: Mapping[bytes, PostRow]) -> dict[bytes, str]:
        """For each cascade, the part of a post of it that is the cascade's passage."""
        return passages_of(view, posts, self._reader)

    def words(self, texts: Sequence[str]) -> Words:
        """Cut as the tracer cuts them, without the ignored phrases."""
        return self._reader.words(texts)

    def _update(self, transaction: Transaction) -> Update:
        return Update(self.store, transaction, self._reader, self._matcher, self._indexer)

    def _look_up(self, view: View, posts: list[PostRow]) -> list[CopyEvent]:
        return look_up(view, self.store.window_index, self._matcher, self._reader, self._method.window, posts)

    def _revise(self, update: Update) -> list[CopyEvent]:
        revised = revisions.revise(update.ledger)
        events = self.events(update.transaction, revised.values())
        return events + revisions.withdrawals(update.ledger, revised, events)

    def _own_events(self, update: Update, outcome: Outcome) -> list[CopyEvent]:
        """Safe while the commit is applied: the transaction remembers every row that it changes."""
        transaction, intake = update.transaction, update.intake
        linked = {key: intake.arrived[key] for key in intake.arrived.keys() & update.ledger.linked_posts}
        places, revised = intake.redelivered | linked, {digest(event.post_id) for event in outcome.revisions}
        own = transaction.load_posts(sorted(places.keys() - revised, key=places.__getitem__))
        return self.events(transaction, own.values()) + self._look_up(transaction, intake.too_old)


def _note_progress(
    store: Store, transaction: Transaction, watermark: int | None, offsets: Mapping[str, int] | None
) -> None:
    state = transaction.state
    if watermark is not None and watermark <= latest_plausible():
        state.clock = watermark if state.clock is None else max(state.clock, watermark)
    if offsets:
        fields = [part for name, offset in offsets.items() for part in (name, str(offset))]
        transaction.other_writes.append((0, ("HSET", store.keys.offsets, *fields)))


def _expire(update: Update, keys: list[bytes], horizon: int) -> None:
    posts = update.transaction.posts
    posts.load(keys)
    old = {key: row for key in keys if isinstance(row := posts.get(key), PostRow | Tombstone) and row.time < horizon}
    update.ledger.remove(old, expired=True)
    for key, row in old.items():
        if isinstance(row, Tombstone):
            posts.put(key, None)
