"""The core: a batch of records in, events out. It knows nothing of files, Kafka or HTTP."""

import math
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeVar, cast

from streamer.copies.cascades import revisions
from streamer.copies.cascades.events import CutTexts, claims_of, events_of, passages_of
from streamer.copies.change import Change
from streamer.copies.islands import FEWEST_POSTS, Islands
from streamer.copies.matching.attribution import Method
from streamer.copies.matching.bayes import MODELS
from streamer.copies.matching.matcher import Findings, Matcher
from streamer.copies.matching.texts import TextReader
from streamer.copies.outcome import Outcome
from streamer.copies.posts.admission import Admission, precedents
from streamer.copies.posts.batch import Batch
from streamer.copies.search import look_up
from streamer.copies.settings import DEFAULT_MODEL, DEFAULT_WINDOW, Model, TraceSettings
from streamer.copies.watchlist import Watchlist
from streamer.errors import UsageError
from streamer.events import CopyEvent, Match
from streamer.records import MAX_TEXT_CHARACTERS, Record
from streamer.store.backlog import ROWS_PER_COMMIT, Chore, Task
from streamer.store.keys import digest
from streamer.store.line import Ticket
from streamer.store.rows import PostRow
from streamer.store.store import Store
from streamer.store.timeline import unpack
from streamer.store.view import Transaction, View
from streamer.text.words import Words

Result = TypeVar("Result")

_CHUNKS_PER_SWEEP = 20
_END_OF_TIME = 1 << 61


class Tracer:
    """Any number of tracers, in any processes and threads, may work on one store."""

    def __init__(self, store: Store, settings: TraceSettings | None = None, *, binding: bool = True) -> None:
        """A tracer that will add no posts is not `binding`: it leaves a new store's settings for the next to choose."""
        settings = settings or TraceSettings()
        self.store = store
        defaults: dict[str, object] = {"model": DEFAULT_MODEL, "window": DEFAULT_WINDOW, "ignore": []}
        wanted = {"model": settings.model, "window": settings.window, "ignore": settings.ignored_phrases()}
        agreed = store.agree(wanted, defaults if binding else {})
        self.settings = {name: agreed[name] or default for name, default in defaults.items()}
        self._method = Method(MODELS.index(cast(Model, self.settings["model"])), cast(int, self.settings["window"]))
        self.reader = TextReader(cast(list[str], self.settings["ignore"]))
        self._matcher = Matcher(store.window_index, self.reader, self._method)
        self._newest = 0
        self.watchlist = Watchlist(store, self.reader, self._method)

    def process(
        self,
        records: Sequence[Record],
        watermark: int | None = None,
        offsets: Mapping[str, int] | None = None,
        patience_seconds: float = math.inf,
    ) -> Outcome:
        """Takes effect whole or not at all, and is safe to repeat.

        `watermark` is the stream's present time, by which `sweep` expires posts. `offsets` are saved in the same
        commit. What the batch leaves in the backlog is done too, for as long as the caller has patience.
        """
        outcome = self.trace(self.batch(records), self.store.line.take(), watermark, offsets)
        deadline = time.monotonic() + patience_seconds
        while outcome.left_tasks and time.monotonic() < deadline and (step := self.step()):
            outcome.extend(step)
        return outcome

    def batch(self, records: Sequence[Record]) -> Batch:
        """For `trace`. Batches must be made in the order of their tickets."""
        batch = Batch(records, self.reader, self._newest)
        if None in batch.own_times and (stored := self.store.state().newest or 0) > self._newest:
            batch = Batch(records, self.reader, stored)
        self._newest = max(self._newest, batch.newest or 0)
        return batch

    def trace(
        self,
        batch: Batch,
        ticket: Ticket,
        watermark: int | None = None,
        offsets: Mapping[str, int] | None = None,
        tasks: Sequence[Task] = (),
    ) -> Outcome:
        """A batch's way through the store. Batches take turns at steps 3 and 5, and do the rest side by side."""
        store, matcher = self.store, self._matcher
        chore, owners = tasks[0].chore if tasks else None, [task.owner for task in tasks]

        def commit(transaction: Transaction) -> tuple[Change, Admission, Outcome]:
            ticket.renew()
            known = precedents(transaction, transaction.state, batch)
            holds = known == foreseen.known and not foreseen.is_spent
            holds = holds and (not islands or islands.are_apart(transaction))
            admission = foreseen if holds else Admission(store, transaction.state, batch, known)
            change = Change(store, transaction, self.reader, list(tasks))
            if holds and islands:
                cascade_events = islands.bring(change, batch)
            else:
                cascade_events = change.bring(batch, admission, admission.newcomers, findings)
            change.tidy_window_index(matcher, void)
            self.watchlist.forget(transaction, change.gone(), change.ended())
            cascade_events += self.watchlist.record(transaction, hits, batch.keys, admission.positions)
            revised = self._revise(change)
            change.write_posts()
            transaction.events = [*revised, *cascade_events]
            transaction.copied += change.placement.linked_posts()
            _note_progress(store, transaction, watermark, offsets)
            return change, admission, Outcome.of(transaction, revised, cascade_events, len(admission.too_old))

        with ticket:
            # 1. Admit: decide which posts are new, and make their writes ready.
            state = store.state()
            foreseen = Admission(store, state, batch, precedents(store.view(), state, batch))
            hits = self.watchlist.find(state, batch.posts, batch.read)

            # 2. Draft: show later batches these wordings, and see those of the earlier ones.
            earlier = ticket.exchange_drafts(foreseen.draft(batch), brings_posts=bool(foreseen.posts))
            view = store.view()  # a batch whose draft has gone is in the store, but perhaps not in what was read before

            # 3. Index the new wordings, and 4. match them with those that share their keys.
            if chore == Chore.MATCH:
                ticket.pass_index()
                findings = matcher.match(view, matcher.stored_wordings(view, owners), earlier)
            elif chore == Chore.INDEX:
                findings = matcher.index_and_match(
                    view, matcher.stored_wordings(view, owners), earlier, ticket, again=True
                )
            else:
                findings = matcher.index_and_match(view, foreseen.new_wordings(view, batch, earlier), earlier, ticket)

            # 5. Commit: place the posts, link them into cascades, and count. Islands need no turn for that.
            is_large = len(foreseen.posts) >= FEWEST_POSTS
            islands = Islands(store, self.reader, state, foreseen, findings) if is_large else None
            with ticket.turn_to_commit() as void:
                change, admission, outcome = store.transact(commit)

        # 6. Report.
        outcome.copies = self._own_events(batch, change, admission, outcome, view)
        return outcome

    def step(self) -> Outcome | None:
        """Does a bounded part of the backlog. None if there is none."""
        if tasks := self.store.view().backlog.upcoming(ROWS_PER_COMMIT // 2):
            return self.trace(self.batch([]), self.store.line.take(), tasks=tasks)
        return None

    def catch_up(self) -> bool:
        """A `step` whose events go out by the outbox and the feed. True if there may be more."""
        return self.step() is not None

    def sweep(self, watermark: int | None = None, horizon: int | None = None) -> bool:
        """Expires some of what is older than the retention, or than `horizon`. True if there may be more."""
        store = self.store
        if horizon is None:
            clock = max((time for time in (watermark, store.state().clock) if time is not None), default=None)
            if store.retention is None or clock is None:
                return False
            horizon = clock - store.retention
        if not store.timeline.older_than(horizon, 1) and not store.deletions.older_than(horizon, 1):
            return False

        def expire(change: Change) -> bool:
            keys, more = [], False
            for timeline in store.timeline, store.deletions:
                if chunks := timeline.older_than(horizon, _CHUNKS_PER_SWEEP):
                    keys += unpack(chunks)["key"].tolist()
                    change.transaction.other_writes.append(timeline.removal(chunks))
                    more |= len(chunks) == _CHUNKS_PER_SWEEP
            change.expire(keys, horizon)
            _note_progress(store, change.transaction, watermark, None)
            return more

        return self.amend(expire)

    def set_clock(self, watermark: int) -> None:
        """For a stream that has moved on since its last batch."""
        self.store.transact(lambda transaction: _note_progress(self.store, transaction, watermark, None))

    def amend(self, work: Callable[[Change], Result]) -> Result:
        """Commits a change that brings no post and gives no event, with all that follows from it."""

        def commit(transaction: Transaction) -> Result:
            change = Change(self.store, transaction, self.reader, [])
            result = work(change)
            change.link(Findings())
            change.count()
            change.tidy_window_index(self._matcher, [])
            self.watchlist.forget(transaction, change.gone(), change.ended())
            change.write_posts()
            return result

        return self.store.transact(commit)

    def search(self, text: str) -> list[Match]:
        """Where each passage of this text was seen first. Nothing is stored."""
        if len(text) > MAX_TEXT_CHARACTERS:
            raise UsageError(f"a text takes up to {MAX_TEXT_CHARACTERS:,} characters")
        events = self._look_up(self.store.view(), [PostRow("", text, _END_OF_TIME, b"", timed=False)])
        return events[0].matches if events else []

    def events(self, view: View, posts: Iterable[PostRow]) -> list[CopyEvent]:
        """The present events of those of these stored posts that copy something."""
        return events_of(view, claims_of(view, posts, self._method.window), self.reader)

    def passages(self, view: View, posts: Mapping[bytes, PostRow]) -> dict[bytes, str]:
        """For each cascade, the part of a post of it that is the cascade's passage."""
        return passages_of(view, posts, self.reader)

    def words(self, texts: Sequence[str]) -> Words:
        """Cut as the tracer cuts them, without the ignored phrases."""
        return self.reader.words(texts)

    def _look_up(self, view: View, posts: list[PostRow]) -> list[CopyEvent]:
        return look_up(view, self._matcher, self.reader, self._method.window, posts)

    def _revise(self, change: Change) -> list[CopyEvent]:
        revised = revisions.revise(change.placement)
        events = self.events(change.transaction, revised.values())
        return _above_floor(events + revisions.withdrawals(change.placement, revised, events), change.transaction)

    def _own_events(
        self, batch: Batch, change: Change, admission: Admission, outcome: Outcome, matched_in: View
    ) -> list[CopyEvent]:
        """From the rows as the commit left them, which its transaction remembers."""
        transaction = change.transaction
        for key, row in matched_in.posts.rows.items():
            if row and key not in transaction.posts.rows:
                transaction.posts.rows[key] = row
        linked = {key: admission.positions[key] for key in transaction.copied if key in admission.positions}
        places, revised = admission.redelivered | linked, {digest(event.post_id) for event in outcome.revisions}
        own = transaction.load_posts(sorted(places.keys() - revised, key=places.__getitem__))
        cut = CutTexts({batch.posts[place].text: place for place in places.values()}, batch.read.words)
        events = events_of(transaction, claims_of(transaction, own.values(), self._method.window), self.reader, cut)
        events += self._look_up(transaction, admission.too_old)
        return _above_floor(events, transaction)


def _above_floor(events: list[CopyEvent], transaction: Transaction) -> list[CopyEvent]:
    for event in events if transaction.state.revision_floor else ():
        event.revision += transaction.state.revision_floor
    return events


def _note_progress(
    store: Store, transaction: Transaction, watermark: int | None, offsets: Mapping[str, int] | None
) -> None:
    state = transaction.state
    if watermark is not None:
        state.clock = watermark if state.clock is None else max(state.clock, watermark)
    if offsets:
        fields = [part for name, offset in offsets.items() for part in (name, str(offset))]
        transaction.other_writes.append((0, ("HSET", store.keys.offsets, *fields)))
