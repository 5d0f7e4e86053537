"""How far back a run looks, and when the next one is due."""

import numpy as np

from streamer.arrays import distinct
from streamer.times import HOUR, MINUTE, parse_duration
from streamer.topics.arrays import Floats, Ints, first_places, row_numbers
from streamer.topics.live.baseline import Baseline, burst_score
from streamer.topics.live.recent import Posts
from streamer.topics.live.schema import MonitorState
from streamer.topics.settings import TopicSettings

WINDOW_POSTS = 10_000
SHORTEST_WINDOW = 5 * MINUTE
LONGEST_WINDOW = 12 * HOUR
MIN_FRESH_SHARE = 1 / 8
"""No burst brings a run forward until this share of the window is new, which bounds how often a post is clustered."""


class Schedule:
    """By default a window is the last `WINDOW_POSTS` posts, within two limits, and a run is due when half are new."""

    def __init__(self, settings: TopicSettings) -> None:
        self._burst, self._most = settings.topic_burst, max(WINDOW_POSTS, settings.topic_max_posts)
        interval = parse_duration(settings.topic_interval) if settings.topic_interval else 0
        if settings.topic_window:
            self.shortest = self.longest = parse_duration(settings.topic_window)
        else:
            self.shortest, self.longest = max(SHORTEST_WINDOW, interval), max(LONGEST_WINDOW, interval)
        self.soonest, self.latest = interval or self.shortest // 2 or 1, interval or self.longest // 2 or 1

    def window_start(self, now: int, times: Ints, weights: Floats) -> int:
        """Given the times of the posts up to now, or of a sample of them."""
        recent = int(weights[::-1].cumsum(dtype=float).searchsorted(WINDOW_POSTS))
        enough = int(times[-1 - recent]) - 1 if recent < len(times) else now - self.longest
        return max(now - self.longest, min(now - self.shortest, enough))

    def due(self, state: MonitorState, baseline: Baseline, since: int, posts: Posts) -> int:
        """When the run after the one at `since` is due, going by the posts that have come after it so far."""
        fresh = posts.between(since, since + self.latest, self._most)
        times, arrived = fresh.facts["time"], fresh.facts["weight"].cumsum(dtype=float)
        due = since + self.latest
        if (half := arrived.searchsorted(WINDOW_POSTS / 2)) < len(fresh):
            due = min(due, max(since + self.soonest, int(times[half])))
        earliest = int(arrived.searchsorted(state.window_posts * MIN_FRESH_SHARE))
        if earliest < len(fresh) and (burst := self._first_burst(state, baseline, fresh)) is not None:
            due = min(due, max(since + self.soonest // 8, int(times[max(burst, earliest)])))
        return due

    def _first_burst(self, state: MonitorState, baseline: Baseline, fresh: Posts) -> int | None:
        """The first post by which some term is bursting, counting each wording once."""
        originals = first_places(fresh.facts["wording"])
        written = fresh.terms.take(originals)
        uses = distinct((written.terms.astype(np.int64) << 31 | row_numbers(written.bounds))[~written.is_filler])
        terms, texts = uses >> 31, uses & (2**31 - 1)
        so_far = np.arange(1, len(uses) + 1) - terms.searchsorted(terms)
        likely = np.flatnonzero(burst_score(so_far, np.zeros(1), texts) >= self._burst)
        shares = np.maximum(baseline.familiar(terms[likely]), baseline.lately(terms[likely]))
        bursts = likely[burst_score(so_far[likely], shares, texts[likely] + 1) >= self._burst]
        bursts = bursts[~np.isin(terms[bursts], [term for topic in state.live for term in topic.keywords])]
        return int(originals[texts[bursts].min()]) if len(bursts) else None
