"""What one commit does under the lock. The tracer calls its parts in order."""

from collections import Counter, defaultdict

import numpy as np

from streamer.copies.cascades.counts import count
from streamer.copies.cascades.labels import Labels
from streamer.copies.cascades.lineage import is_live
from streamer.copies.cascades.members import find_moves
from streamer.copies.cascades.voices import Minutes
from streamer.copies.matching.matcher import Findings, Matcher
from streamer.copies.matching.texts import TextReader
from streamer.copies.posts.admission import Admission
from streamer.copies.posts.arrivals import minutes_of_posts, storing
from streamer.copies.posts.batch import Batch
from streamer.copies.posts.deletion import Eraser, record_aliases
from streamer.copies.posts.placement import Placement
from streamer.copies.watermark import latest_plausible
from streamer.events import CascadeEvent
from streamer.store import activity
from streamer.store.backlog import Chore, Task
from streamer.store.keys import as_numbers
from streamer.store.line import Draft
from streamer.store.rows import LEADERLESS, Link, PostRow, Tombstone, WordingRow, rank_is_repost, rank_times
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
        self._expired: set[bytes] = set()
        self._minutes: Minutes = defaultdict(Counter)
        for task in tasks:
            transaction.backlog.remove(task)

    def place(self, batch: Batch, admission: Admission) -> None:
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
        placement.ranks = admission.ranks
        placement.place_new(admission.arrivals.posts, admission.leaders, admission.founded)
        placement.place(unsettled)
        record_aliases(transaction, batch)
        transaction.prepared += admission.arrivals.steps

        present = max(latest_plausible(), (state.clock or 0) + MINUTE)  # a feed may run ahead of this machine's clock
        times = [state.newest, *(post.time for post in unsettled.values()), admission.arrivals.newest_until(present)]
        state.newest = max((time for time in times if time is not None and time <= present), default=state.newest)
        state.timed |= batch.timed
        transaction.counts.update(received=len(admission.posts), too_old=len(admission.too_old))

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
        self.placement.drop_empty_wordings()
        self._find_orphans()
        lost = defaultdict(list)
        for task in self._due(Chore.MATCH):
            lost[task.owner].append(task.detail)
        self.labels.settle(self._standing_links(findings), lost, self._due(Chore.LABEL_CHILDREN))
        self.transaction.counts.update(findings.caps)

    def count(self) -> list[CascadeEvent]:
        moves = find_moves(self.placement, self._due(Chore.MOVE_POSTS))
        return count(self.placement, moves, self.labels.rooted, self._minutes)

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
        return [wording for wording in self.placement.former_firsts if self._first(wording) is None]

    def tidy_window_index(self, matcher: Matcher, findings: Findings, void: list[Draft]) -> None:
        """Takes out the entries of wordings that have ended, or that a batch indexed and then did not bring."""
        transaction, index, firsts = self.transaction, self._store.window_index, self.placement.former_firsts
        if ended := self.ended():
            latest = max(transaction.state.newest or 0, *(firsts[wording].time for wording in ended))
            entries = matcher.entries_of(ended, [firsts[wording].text for wording in ended], latest)
            transaction.other_writes += index.removal(entries)
        for draft in void:
            transaction.wordings.load(draft.wordings)
            texts = {one: text for one, text in zip(draft.wordings, draft.texts, strict=True) if not self._first(one)}
            entries = matcher.entries_of(list(texts), list(texts.values()), int(rank_times(draft.ranks).max(initial=0)))
            transaction.other_writes += index.removal(entries)
        unborn = [wording for wording in findings.ranks.keys() - self.placement.created if not self._first(wording)]
        if unborn and findings.added:
            transaction.other_writes += index.removal(
                findings.added.at(np.isin(findings.added.wordings, as_numbers(unborn)))
            )

    def write_posts(self) -> None:
        """Last, since every part may change a post's row. The settled new posts have their writes already."""
        store, transaction, placement = self._store, self.transaction, self.placement
        arrivals = self._admission.arrivals if self._admission else None
        placed = {key: placement.placed[key] for key in placement.placed.keys() - (arrivals.posts if arrivals else ())}
        placed = dict(sorted(placed.items(), key=lambda item: item[1].rank))
        new = {key: placed[key] for key in (self._admission.unsettled if self._admission else ()) if key in placed}
        for key in new:
            del transaction.posts.changed[key]
        transaction.other_writes += store.author_index.removal(placement.departed)
        transaction.other_writes += store.author_index.addition({key: placed[key] for key in placed.keys() - new})
        transaction.other_writes += storing(store, new)

        for minutes in minutes_of_posts(placed.values()), arrivals.minutes if arrivals else {}:
            for series, gained in minutes.items():
                self._minutes[series].update(gained)
        for series, lost in minutes_of_posts(placement.departed.values()).items():
            self._minutes[series].subtract(lost)
        activity.record(transaction, self._minutes)

    def _due(self, chore: Chore) -> list[Task]:
        return self._tasks if self._tasks and self._tasks[0].chore == chore else []

    def _first(self, wording: bytes) -> bytes | None:
        row = self.transaction.wordings.get(wording)
        return row.first if row and row.first != LEADERLESS else None

    def _find_orphans(self) -> None:
        """What copied a post that was deleted or edited must be matched again. An expired source was still copied."""
        transaction, backlog, tasks = self.transaction, self.transaction.backlog, [*self._due(Chore.FIND_ORPHANS)]
        for wording in self.placement.former_firsts:
            old = self.placement.before[wording]
            if not old or not (old.links or old.roots) or self._first(wording) == old.first:
                continue
            if wording not in self._expired:
                tasks.append(Task(Chore.FIND_ORPHANS, wording, self._eraser.authors.get(wording, b"")))
            elif transaction.wordings.rows[wording] is None:
                transaction.wording_children.drop(wording)
        for task, orphans in backlog.pages(tasks, transaction.wording_children).items() if tasks else ():
            transaction.wordings.load(orphans)
            for orphan in orphans:
                if first := self._first(orphan):
                    backlog.add(Task(Chore.MATCH, orphan, task.owner, first))
                    if task.detail and rank_is_repost(first):  # it may be the deleted post, cut short
                        backlog.add(Task(Chore.BLANK_RELAYS, orphan, task.detail))

    def _standing_links(self, findings: Findings) -> dict[bytes, tuple[Link, ...]]:
        """A wording that has another first post than it was matched with, or whose source has, goes to the backlog."""
        backlog, wordings, created = self.transaction.backlog, self.transaction.wordings, self.placement.created
        matched = findings.ranks.keys() - created
        wordings.load([*matched, *findings.source_ranks])
        for wording, row in created.items():
            if row.words and findings.ranks.get(wording) != row.first:
                self._index_later(wording, row, None)
        for wording, old in self.placement.before.items():
            if old and (new := wordings.rows[wording]) and new.first != old.first and wording not in self._expired:
                self._index_later(wording, new, old)
        for follower, rank in findings.followers.items():
            backlog.add(Task(Chore.MATCH, follower, place=rank))

        moved = {source for source, rank in findings.source_ranks.items() if self._first(source) != rank}
        standing = {}
        for wording, links in (dict.fromkeys(matched, ()) | findings.links).items():
            if (first := self._first(wording)) is None:
                continue
            if first == findings.ranks[wording] and not (moved and any(link.source in moved for link in links)):
                standing[wording] = links
                continue
            backlog.add(Task(Chore.MATCH if first == findings.ranks[wording] else Chore.INDEX, wording, place=first))
            for task in self._tasks:
                if task.owner == wording and task.detail:
                    backlog.add(task)
        return standing

    def _index_later(self, wording: bytes, row: WordingRow, old: WordingRow | None) -> None:
        if row.words and row.first != LEADERLESS:
            self.transaction.backlog.add(Task(Chore.INDEX, wording, place=row.first))
            for link in old.links if old else ():
                source = self.transaction.wordings.get(link.source)
                if old and is_live(source, old) and not is_live(source, row):
                    self.transaction.backlog.add(Task(Chore.MATCH, wording, link.source, row.first))
