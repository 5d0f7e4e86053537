"""Takes a stream's posts in, and makes each run when its time has come."""

from collections import Counter

import numpy as np

from streamer.topics.arrays import Ints
from streamer.topics.live import survey
from streamer.topics.live.recent import Posts
from streamer.topics.live.schedule import LONGEST_WINDOW, Schedule
from streamer.topics.live.tracking import Tracking
from streamer.topics.method.collection import collection_terms, still_defines
from streamer.topics.method.terms import TermLists

FIRST_COLLECTION_POSTS = 10_000
"""A collection's standing subjects share few words. Its first window is long, to find them before they are normal."""


class Timekeeper:
    def __init__(self, tracking: Tracking, retention: int | None, counts: Counter[str]) -> None:
        self._tracking, self._retention, self._schedule = tracking, retention, Schedule(tracking.settings)
        self._counts = counts

    def follow(self, posts: Posts, until: int) -> None:
        """The posts are in time order, and no more are expected up to `until`."""
        if len(posts) and not self._tracking.window.baseline.texts:
            self._note_background(posts)
        tracking, times, done = self._tracking, np.ascontiguousarray(posts.facts["time"]), 0
        while (due := self._due(times[done:])) is not None and due <= until:
            if (end := int(times.searchsorted(due, side="right"))) > done:
                tracking.follow(posts.take(np.arange(done, end)))
                done = end
            self.run(due)
        if done < len(posts):
            tracking.follow(posts.take(np.arange(done, len(posts))))

    def run(self, now: int) -> None:
        state, times = self._tracking.state, np.sort(self._tracking.window.posts.facts["time"])
        start = self._schedule.window_start(now, times[times <= now])
        if state.background and not self._tracking.window.baseline.texts and len(times) < FIRST_COLLECTION_POSTS:
            start = min(start, now - LONGEST_WINDOW)
        if self._retention is not None:
            start = max(start, now - self._retention)
        if state.window_start is not None:
            start = max(start, state.window_start)
        sampled = survey.run(self._tracking, now, start, self._retention)
        self._counts.update(topic_runs=1, topic_runs_sampled=int(sampled))

    def _note_background(self, coming: Posts) -> None:
        """A query's words are there from the start, so it is settled in the first window, by all the posts at hand.

        A story that fills a known stream is news.
        """
        window, state = self._tracking.window, self._tracking.state
        written = TermLists.join([window.posts.terms, coming.terms])
        found = collection_terms(written).tolist()
        if found or not still_defines(state.background, written):
            state.background = found
            window.reindex()

    def _due(self, coming: Ints) -> int | None:
        """None while there is nothing to look at. A silence in which no topic is live costs no runs."""
        window, since = self._tracking.window, self._tracking.state.ran_at
        times = np.sort(np.concatenate([window.posts.facts["time"], coming[: self._tracking.settings.topic_max_posts]]))
        fresh = times if since is None else times[times > since]
        if since is None or not self._tracking.live:
            if not len(fresh):
                return None
            since = int(fresh[0]) - 1
        is_new = not window.baseline.texts
        return self._schedule.due(since, fresh, len(times) - len(fresh) if is_new else None)
