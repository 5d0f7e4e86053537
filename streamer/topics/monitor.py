"""Clusters a stream's recent posts again and again, and commits the topics and their events."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from streamer.events import TopicEvent
from streamer.store.store import Store
from streamer.topics.live.baseline import Baseline
from streamer.topics.live.deletions import Deletions
from streamer.topics.live.findings import Findings
from streamer.topics.live.purge import purge
from streamer.topics.live.recent import PostReader, Posts
from streamer.topics.live.schedule import Schedule
from streamer.topics.live.storage import TopicStorage
from streamer.topics.live.survey import Survey
from streamer.topics.live.tracking import Tracking
from streamer.topics.settings import TopicSettings

_POSTS_PER_LOOK = 2_000
_LOOKS_PER_INTERVAL = 30
_MAX_TOKENS = 1_000_000
_SECONDS_BETWEEN_PURGES = 30


class TopicMonitor:
    """Holds nothing that it cannot lose. Of several monitors on one store, only one commits each run."""

    def __init__(self, store: Store, settings: TopicSettings | None = None) -> None:
        self._store, self._settings = store, settings or TopicSettings()
        self._storage, self._schedule = TopicStorage(store), Schedule(self._settings)
        self._next_purge = time.monotonic()
        self._resume()

    def advance(self, now: int) -> list[TopicEvent]:
        """For a live stream: if a run is due, makes one on the window that ends now. Missed runs are skipped."""
        with self._in_step():
            self._holds_window = False
            if not self._is_due(now):
                return self._purge() if time.monotonic() >= self._next_purge else []
            events = self._purge()
            self._run(now, *self._read_window(now))
            self._posts = self._reader.nothing()
            return events + self._commit()

    def catch_up(self, now: int) -> list[TopicEvent]:
        """For a replay: makes every run that is due before now, in order. Each post is read once."""
        with self._in_step():
            events = self._purge()
            self._replay(now - 1)  # more posts may yet come with the time `now`
            return events + self._commit()

    def finish(self) -> list[TopicEvent]:
        """Ends a replay with the runs still due, and one more for the last posts."""
        if (newest := self._store.state().newest) is None:
            return []
        with self._in_step():
            events = self._purge()
            self._replay(newest)
            if self._posts.position_after(self._state.ran_at) < len(self._posts):
                self._run(newest, *self._held_window(newest))
            return events + self._commit()

    def _resume(self) -> None:
        self._state = self._storage.state()
        self._committed: int | None = self._state.version
        """The version in the store. None once that is in doubt."""
        self._baseline = Baseline.decode(*self._state.baseline)
        self._findings = Findings()
        self._reader = PostReader(self._store)
        self._posts = self._reader.nothing()
        self._read_until: int | None = None
        self._holds_window = True
        """False on a live stream, where only a sample of the posts since the last run is held."""

    @contextmanager
    def _in_step(self) -> Iterator[None]:
        """Starts from the store's state if another monitor has moved it on, or if the last call failed halfway."""
        if self._storage.version() != self._committed or len(self._reader.vocabulary) > _MAX_TOKENS:
            self._resume()
        try:
            yield
        except BaseException:
            self._committed = None
            raise

    def _purge(self) -> list[TopicEvent]:
        """Comes before every run. Its commit waits for any deletion that is half applied, so no run reads that post."""
        if not (deletions := Deletions(self._store, self._state.purged)):
            return []
        self._posts = self._posts.take(np.flatnonzero(deletions.spare(self._posts.facts["key"])))
        purge(self._storage, deletions, self._state, self._findings)
        self._next_purge = time.monotonic() + _SECONDS_BETWEEN_PURGES
        return self._commit()

    def _is_due(self, now: int) -> bool:
        if self._read_until is not None and now - self._read_until < self._schedule.soonest / _LOOKS_PER_INTERVAL:
            return False
        self._read(now, self._state.ran_at, _POSTS_PER_LOOK)
        return (due := self._due()) is not None and due <= now

    def _read(self, until: int, first_start: int | None, most: int | None = None) -> None:
        start = first_start if self._read_until is None else self._read_until
        if start is None or start < until:
            self._posts = Posts.join([self._posts, self._reader.read(start, until, most)])
            self._read_until = until

    def _replay(self, until: int) -> None:
        if not self._holds_window:
            self._resume()
        ran_at, longest = self._state.ran_at, self._schedule.longest
        self._read(until, None if ran_at is None else ran_at - longest)
        while (due := self._due(skip_silence=True)) is not None and due <= until:
            self._run(due, *self._held_window(due))
        if (ran_at := self._state.ran_at) is not None:
            self._posts = self._posts.between(min(ran_at, self._window_start(ran_at, self._posts)), until)

    def _due(self, skip_silence: bool = False) -> int | None:
        since, posts = self._state.ran_at, self._posts
        if since is None or (skip_silence and not self._state.live):
            if (first := posts.position_after(since)) == len(posts):
                return None
            first_time = int(posts.facts["time"][first])
            if since is None or first_time > since + self._schedule.latest:
                since = first_time - 1
        return self._schedule.due(self._state, self._baseline, since, posts)

    def _window_start(self, now: int, posts: Posts) -> int:
        facts = posts.facts[posts.position_after(now - self._schedule.longest) : posts.position_after(now)]
        return self._schedule.window_start(now, facts["time"], facts["weight"])

    def _held_window(self, now: int) -> tuple[int, Posts]:
        start = self._window_start(now, self._posts)
        return start, self._posts.between(start, now)

    def _read_window(self, now: int) -> tuple[int, Posts]:
        """Read afresh, so that it has the posts that came late and lacks those that were deleted."""
        most = self._settings.topic_max_posts
        entries, share = self._store.timeline.between(now - self._schedule.longest, now, most)
        start = self._schedule.window_start(now, entries["time"], np.full(len(entries), 1 / share))
        return start, self._reader.read(start, now, most)

    def _run(self, now: int, start: int, posts: Posts) -> None:
        state, middle = self._state, (start + now) // 2
        posts = posts.sample(self._settings.topic_max_posts)
        survey = Survey(posts, self._reader.vocabulary.spellings, self._baseline.aged(now), self._settings)
        state.live = Tracking(survey, state.live, now, now - middle, self._findings).live
        # The newer half of the window is left for later, so that a story is judged before it is part of the normal.
        shown = [term for topic in state.live for term in topic.keywords]
        self._baseline = survey.taught_baseline(state.taught_until, middle, shown)
        state.taught_until = middle if state.taught_until is None else max(state.taught_until, middle)
        state.ran_at, state.window_posts = now, round(float(posts.facts["weight"].sum()))
        state.version += 1
        self._findings.counts.update(topic_runs=1, topic_runs_sampled=int(state.window_posts > len(posts)))

    def _commit(self) -> list[TopicEvent]:
        if self._committed is None or self._committed == self._state.version:
            return []
        self._state.baseline = self._baseline.encode()
        events = self._storage.commit(self._committed, self._state, self._findings)
        self._committed, self._findings = None if events is None else self._state.version, Findings()
        return events or []
