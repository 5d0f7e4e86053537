"""What one commit does under the lock. The tracer calls its parts in order."""

from collections import Counter, defaultdict

from streamer.arrays import are_among
from streamer.copies.cascades.counts import count
from streamer.copies.cascades.labels import Labels
from streamer.copies.cascades.members import find_moves
from streamer.copies.cascades.relinking import queue_orphans, queue_unmatched, standing_links
from streamer.copies.cascades.voices import Minutes
from streamer.copies.matching.matcher import Findings, Matcher
from streamer.copies.matching.texts import TextReader
from streamer.copies.posts.admission import Admission
from streamer.copies.posts.arrivals import Newcomers, minutes_of_posts, storing
from streamer.copies.posts.batch import Batch
from streamer.copies.posts.deletion import Eraser, record_aliases
from streamer.copies.posts.placement import Placement
from streamer.copies.watermark import latest_plausible
from streamer.events import CascadeEvent
from streamer.store import activity
from streamer.store.backlog import Chore, Task
from streamer.store.keys import as_numbers
from streamer.store.line import Draft
from streamer.store.rows import PostRow, Tombstone, rank_times
from streamer.store.store import Store
from streamer.store.view import Transaction
from streamer.times import MINUTE


class Change:
    def __init__(self, store: Store, transaction: Transaction, reader: TextReader, tasks: list[Task]) -> None:
        """`tasks` come from the backlog, and are all of one chore."""
        self.transaction = transaction
        self.placement = Placement(transaction, reader)
        self.labels = Labels(self.placement)
        self._store = store
        self._eraser = Eraser(store, self.placement)
        self._tasks = tasks
        self._admission: Admission | None = None
        self._findings = Findings()
        self._expired: set[bytes] = set()
        self.minutes: Minutes = defaultdict(Counter)
        for task in tasks:
            transaction.backlog.remove(task)

    def bring(self, batch: Batch, admission: Admission, newcomers: Newcomers, findings: Findings) -> list[CascadeEvent]:
        """Of the admission's newcomers, it takes those given."""
        self._place(batch, admission, newcomers)
        self.link(findings)
        return self.count()

    def expire(self, keys: list[bytes], horizon: int) -> None:
        table = self.transaction.posts
        posts = {key: post for key, post in self.transaction.held_posts(keys).items() if post.time < horizon}
        self._expired.update(post.wording for post in posts.values())
        self.placement.remove(posts)
        self.placement.move_reposts([Task(Chore.PLACE_REPOSTS, key) for key, post in posts.items() if post.reposts])
        for key in keys:
            if isinstance(row := table.rows[key], Tombstone) and row.time < horizon:
                table.put(key, None)
        self.transaction.counts["expired"] += len(posts)

    def link(self, findings: Findings) -> None:
        """Takes the links that still hold, leaves the rest to the backlog, and decides each link's cascade."""
        placement, matched, lost = self.placement, self._due(Chore.MATCH), defaultdict(list)
        self._findings = findings
        placement.drop_empty_wordings()
        queue_orphans(placement, self._due(Chore.FIND_ORPHANS), self._expired, self._eraser.authors)
        queue_unmatched(placement, findings, self._expired)
        for task in matched:
            lost[task.owner].append(task.detail)
        self.labels.settle(standing_links(placement, findings, matched), lost, self._due(Chore.LABEL_CHILDREN))
        self.transaction.counts.update(findings.caps)

    def count(self) -> list[CascadeEvent]:
        moves = find_moves(self.placement, self._due(Chore.MOVE_POSTS))
        return count(self.placement, moves, self.labels.rooted, self.minutes)

    def gone(self) -> dict[bytes, PostRow]:
        """Posts that were deleted, edited, blanked or expired, as they were."""
        placed = self.placement.placed
        return {
            key: post
            for key, post in self.placement.departed.items()
            if key not in placed or (placed[key].text, placed[key].time) != (post.text, post.time)
        }

    def ended(self) -> list[bytes]:
        """Wordings that have lost their last post of their own."""
        return [wording for wording in self.placement.former_firsts if self.placement.first(wording) is None]

    def tidy_window_index(self, matcher: Matcher, void: list[Draft]) -> None:
        """Takes out the entries of wordings that have ended, or that a batch indexed and then did not bring."""
        transaction, index, firsts = self.transaction, self._store.window_index, self.placement.former_firsts
        if ended := self.ended():
            latest = max(transaction.state.newest or 0, *(firsts[wording].time for wording in ended))
            entries = matcher.entries_of(ended, [firsts[wording].text for wording in ended], latest)
            transaction.other_writes += index.removal(entries)
        for draft in void:
            drafted = draft.firsts_of(as_numbers([draft.wordings]))
            transaction.wordings.load(drafted)
            texts = {wording: text for wording, (_, text) in drafted.items() if not self.placement.first(wording)}
            latest = int(rank_times([rank for rank, _ in drafted.values()]).max(initial=0))
            entries = matcher.entries_of(list(texts), list(texts.values()), latest)
            transaction.other_writes += index.removal(entries)
        findings = self._findings
        unborn = [
            wording for wording in findings.ranks.keys() - self.placement.created if not self.placement.first(wording)
        ]
        if unborn and findings.added:
            transaction.other_writes += index.removal(
                findings.added.at(are_among(findings.added.wordings, as_numbers(unborn)))
            )

    def write_posts(self) -> None:
        """Last, since every part may change a post's row. The settled new posts have their writes already."""
        store, transaction, placement = self._store, self.transaction, self.placement
        arrivals = self._admission.arrivals if self._admission else None
        settled = self._admission.newcomers.posts if self._admission else {}
        placed = {key: post for key, post in placement.placed.items() if key not in settled}
        placed = dict(sorted(placed.items(), key=lambda item: item[1].rank))
        new = {key: placed[key] for key in (self._admission.unsettled if self._admission else ()) if key in placed}
        for key in new:
            del transaction.posts.changed[key]
        transaction.other_writes += store.author_index.removal(placement.departed)
        transaction.other_writes += store.author_index.addition({key: placed[key] for key in placed.keys() - new})
        transaction.other_writes += storing(store, new)

        for minutes in minutes_of_posts(placed.values()), arrivals.minutes if arrivals else {}:
            for series, gained in minutes.items():
                self.minutes[series].update(gained)
        for series, lost in minutes_of_posts(placement.departed.values()).items():
            self.minutes[series].subtract(lost)
        activity.record(transaction, self.minutes)

    def _place(self, batch: Batch, admission: Admission, newcomers: Newcomers) -> None:
        """Deletions, then edits, then new posts, each into its wording."""
        transaction, placement, state = self.transaction, self.placement, self.transaction.state
        self._admission, admission.is_spent = admission, True
        self._eraser.delete(batch, admission.known.deletions.posts)
        self._eraser.resume(self._tasks)
        placement.move_reposts(self._due(Chore.PLACE_REPOSTS))

        # An author's deletion may just have taken a post that the batch edits.
        unsettled = {
            key: post for key, post in admission.unsettled.items() if type(transaction.posts.rows[key]) is not Tombstone
        }
        placement.remove(transaction.held_posts(unsettled))
        placement.place_new(newcomers)
        placement.place(unsettled)
        record_aliases(transaction, batch)
        transaction.prepared += admission.arrivals.steps

        present = max(latest_plausible(), (state.clock or 0) + MINUTE)  # a feed may run ahead of this machine's clock
        times = [state.newest, *(post.time for post in unsettled.values()), admission.arrivals.newest_until(present)]
        state.newest = max((time for time in times if time is not None and time <= present), default=state.newest)
        state.timed |= batch.timed
        transaction.counts.update(received=len(admission.posts), too_old=len(admission.too_old))

    def _due(self, chore: Chore) -> list[Task]:
        return self._tasks if self._tasks and self._tasks[0].chore == chore else []
