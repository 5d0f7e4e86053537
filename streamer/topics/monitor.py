"""Follows the posts of a store, and commits their topics and the events of those."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise

import numpy as np

from streamer.copies.watermark import latest_plausible
from streamer.events import TopicEvent
from streamer.store.store import Store
from streamer.store.tables import Write
from streamer.store.timeline import Moments
from streamer.topics.arrays import is_among
from streamer.topics.live.deletions import Deletions
from streamer.topics.live.recent import PostReader
from streamer.topics.live.schedule import LONGEST_WINDOW
from streamer.topics.live.storage import TopicStorage
from streamer.topics.live.timekeeping import Timekeeper
from streamer.topics.live.tracking import Tracking
from streamer.topics.live.window import RecentWindow
from streamer.topics.settings import TopicSettings

MOST_POSTS_BEHIND = 500_000
"""A live monitor that is further behind skips to the newest this many."""

_POSTS_PER_COMMIT = 25_000
_MAX_TOKENS = 1_000_000
_SECONDS_BETWEEN_PURGES = 30


class TopicMonitor:
    """Holds nothing that it cannot lose. Of several monitors on one store, only one commits each step."""

    def __init__(self, store: Store, settings: TopicSettings | None = None) -> None:
        self._store, self._settings, self._storage = store, settings or TopicSettings(), TopicStorage(store)
        self._next_purge = time.monotonic()
        self._committed: int | None = None
        """The version in the store. None while that is in doubt."""

    def advance(self, now: int) -> list[TopicEvent]:
        """For a live stream: takes in the posts up to now, late ones too, and makes the runs that are due."""
        with self._in_step():
            self._apply_deletions(everywhere=time.monotonic() >= self._next_purge)
            return self._follow(now, MOST_POSTS_BEHIND)

    def keep_up(self, now: int) -> list[TopicEvent]:
        """The same up to the newest post, which a stream's clock leaves out until another confirms its time."""
        newest = self._store.state().newest or now
        return self.advance(newest if now < newest <= min(now + LONGEST_WINDOW, latest_plausible()) else now)

    def catch_up(self, now: int) -> list[TopicEvent]:
        """For a replay: takes in every post before now, however many there are."""
        with self._in_step():
            self._apply_deletions(everywhere=True)
            return self._follow(now - 1)  # more posts may yet come with the time `now`

    def finish(self) -> list[TopicEvent]:
        """Ends a replay with its last posts, and one more run for those."""
        if (newest := self._store.state().newest) is None:
            return []
        with self._in_step():
            self._apply_deletions(everywhere=True)
            events = self._follow(newest)
            if self._committed is None or (self._state.ran_at is not None and self._state.ran_at >= newest):
                return events
            self._timekeeper.run(newest)
            return events + self._commit(newest)

    @contextmanager
    def _in_step(self) -> Iterator[None]:
        """Starts from the store's state if another monitor has moved it on, or if the last call failed halfway."""
        try:
            if self._storage.version() != self._committed or len(self._reader.vocabulary) > _MAX_TOKENS:
                self._resume()
            yield
        except BaseException:
            self._committed = None
            raise

    def _resume(self) -> None:
        self._state = state = self._storage.state()
        self._reader, stories = PostReader(self._store), self._storage.stories(state.followed)
        entries = self._store.timeline.between(state.window_start, state.read_until or 0)[0]
        posts = self._reader.read(entries if state.read_until is not None else entries[:0])
        window = RecentWindow(posts, state, self._storage.baseline(), stories)
        self._tracking = Tracking(state, window, stories, self._reader.vocabulary.spellings, self._settings)
        self._counts: Counter[str] = Counter()
        self._timekeeper = Timekeeper(self._tracking, self._store.retention, self._counts)
        self._purge_writes: list[Write] = []
        self._committed, self._deleted_until, self._saved_purge = state.version, state.purged, state.purged

    def _apply_deletions(self, everywhere: bool) -> None:
        """The followed topics lose deleted posts before each step. The others, which must all be read, less often."""
        if deletions := Deletions(self._store, self._deleted_until):
            self._tracking.forget(deletions)
            self._deleted_until = deletions.mark
        if everywhere and self._state.purged != self._deleted_until:
            deletions, followed = Deletions(self._store, self._state.purged), set(self._state.followed)
            for row in self._storage.ordered_rows("latest"):
                if row.key not in followed:
                    revised, roll = deletions.from_topic(row, self._storage.roll(row.key))
                    self._purge_writes += self._storage.topic_writes(revised, roll) if revised is not row else ()
            self._state.purged, self._next_purge = self._deleted_until, time.monotonic() + _SECONDS_BETWEEN_PURGES

    def _follow(self, now: int, most: int | None = None) -> list[TopicEvent]:
        entries, state, events = self._unread(now), self._state, list[TopicEvent]()
        if most is not None and len(entries) > most:
            self._counts["cap_topic_backlog"] += len(entries) - most
            entries, state.window_start = entries[-most:], int(entries["time"][-most]) - 1
        times = entries["time"]
        cuts = set(times.searchsorted(times[_POSTS_PER_COMMIT::_POSTS_PER_COMMIT]).tolist()) - {0}  # between instants
        saved = 0
        for start, end in pairwise([0, *sorted(cuts), len(entries)]):
            until = int(times[end]) - 1 if end < len(entries) else now
            self._timekeeper.follow(self._reader.read(entries[start:end]), until)
            state.read_until = until if state.read_until is None else max(state.read_until, until)
            # A commit counts every member of the topics that have changed, so giant ones make it wait.
            if end < len(entries) and sum(story.size for story in self._tracking.changed) > 4 * (end - saved):
                continue
            events, saved = events + self._commit(until), end
            if self._committed is None:
                break
        return events

    def _unread(self, now: int) -> Moments:
        """The whole window is looked at, since a post may have come late."""
        entries, _ = self._store.timeline.between(self._state.window_start, now)
        held = self._tracking.window.posts.facts
        moments = entries["key"].view("<i8") ^ entries["time"]
        return entries[~is_among(moments, np.sort(held["key"].view("<i8") ^ held["time"]))]

    def _commit(self, now: int) -> list[TopicEvent]:
        """Posts that changed no topic are not worth one: after a restart they are simply read again."""
        state, tracking = self._state, self._tracking
        writes = [*self._purge_writes, *self._writes(now)]
        if not writes and not self._counts and state.purged == self._saved_purge:
            return []
        state.version, state.followed = state.version + 1, [story.row.key for story in tracking.stories]
        events = self._storage.commit(state, writes, tracking.notices, self._counts)
        for story in tracking.changed:
            story.stored = len(story.members)
        for pending in (self._purge_writes, tracking.notices, tracking.changed, self._counts):
            pending.clear()
        self._committed, self._saved_purge = None if events is None else state.version, state.purged
        return events or []

    def _writes(self, now: int) -> Iterator[Write]:
        storage, tracking = self._storage, self._tracking
        changed, followed = {story.row.key for story in tracking.changed}, {story.row.key for story in tracking.stories}
        for story in tracking.changed:
            yield from storage.story_writes(story)
        for key in changed.union(self._state.followed) - followed:
            yield from storage.unfollowing_writes(key)
        if self._counts["topic_runs"]:
            yield from storage.baseline_writes(tracking.window.baseline)
        if (retention := self._store.retention) is not None:
            expired = {story.row.key for story in tracking.changed if story.row.tally.seen_at < now - retention}
            for key in expired.union(set(storage.last_seen_before(now - retention)) - changed) - followed:
                yield from storage.removal_writes(key)
