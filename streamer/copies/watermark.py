"""What time it is in a stream, by its posts' own times."""

import math
import time
from collections import deque
from collections.abc import Iterable, Sequence
from statistics import median_low

from streamer.store.store import Store
from streamer.times import DAY, HOUR, MINUTE, SECOND

FEW_POSTS = 20
_RECENT_POSTS = 250
_MOST_OF_THEM = _RECENT_POSTS // 2 + 1
_LATEST_POSTS = 9
_CLOCK_SKEW = 2 * MINUTE
_FURTHEST_ZONE = 14 * HOUR  # local times that name no zone are read as UTC
_LEAP_WITHOUT_RETENTION = 7 * DAY
_CHECKS_PER_RETENTION = 100


def latest_plausible() -> int:
    return round(time.time() * SECOND) + _CLOCK_SKEW


class Watermark:
    """One source's time. It moves on where two of the latest posts agree.

    To leap past the retention, or to run ahead of this machine's clock, it needs most of the recent posts.
    """

    def __init__(self, time: int | None = None, retention: int | None = None) -> None:
        self.time = time
        self._leap = retention or _LEAP_WITHOUT_RETENTION
        self._latest: deque[int] = deque(maxlen=_LATEST_POSTS)
        self._recent: deque[int] = deque(maxlen=_RECENT_POSTS)
        self._were_early: deque[bool] = deque(maxlen=_RECENT_POSTS)
        self._far_behind: deque[int] = deque(maxlen=_RECENT_POSTS)
        self._support = 0 if time is None else _MOST_OF_THEM

    def observe(self, times: Iterable[int | None]) -> int | None:
        believed = self._believed(times)
        self._recent.extend(believed)
        if self.time is None:
            return self._leap_to(believed, median_low(self._recent)) if len(self._recent) > 1 else None
        self._far_behind.extend(moment for moment in believed if moment < self.time - self._leap)
        now = self._advance(believed, self.time)
        ahead = [moment for moment in self._recent if moment > now + self._leap]
        if len(ahead) > max(1, len(self._recent) / 2):
            return self._leap_to(ahead, median_low(ahead))
        # A time that few posts have given, such as two sent as a trial, yields to an archive that follows.
        if self._support < min(_MOST_OF_THEM, len(self._far_behind)):
            return self._leap_to(list(self._far_behind), median_low(self._far_behind))
        return now

    def _believed(self, times: Iterable[int | None]) -> list[int]:
        present = latest_plausible()
        possible = [moment for moment in times if moment is not None and moment <= present + _FURTHEST_ZONE]
        self._were_early.extend(moment > present for moment in possible[-_RECENT_POSTS:])
        runs_ahead = sum(self._were_early) > max(FEW_POSTS, len(self._were_early) / 2)
        return possible if runs_ahead else [moment for moment in possible if moment <= present]

    def _advance(self, times: list[int], now: int) -> int:
        """As far as the times lead with no leap between two of them."""
        reach = max([now, *self._latest])
        for moment in sorted(times):
            if reach < moment <= reach + self._leap:
                reach = moment
        near = [moment for moment in times if now - self._leap <= moment <= reach]
        self._support += len(near)
        self._latest.extend(near)
        self.time = max([now, *sorted(self._latest)[-2:-1]])
        return self.time

    def _leap_to(self, times: list[int], middle: int) -> int:
        self._support = 0
        self._latest.clear()
        self._far_behind.clear()
        self._recent = deque(times, _RECENT_POSTS)
        return self._advance(times, middle)


class Clock:
    """A store's time, for a process that feeds it directly."""

    def __init__(self, store: Store) -> None:
        self._watermark = Watermark(store.state().clock, store.retention)
        self._guard = ClockGuard(store)

    def observe(self, times: Iterable[int | None]) -> int | None:
        """The watermark to process these posts with."""
        arriving = [time for time in times if time is not None]
        now = self._watermark.observe(arriving)
        return now if now is not None and self._guard.allows(now, arriving) else None


class ClockGuard:
    """Refuses a time at which only a few of the store's posts would stay. It asks the store, so a restart, a new
    partition or a series of smaller leaps cannot get round it."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._allowed_until = -math.inf

    def allows(self, time: int, arriving: Sequence[int] = ()) -> bool:
        if (retention := self._store.retention) is None or time <= self._allowed_until:
            return True
        if allowed := self._check(time, retention, arriving):
            self._allowed_until = time + retention / _CHECKS_PER_RETENTION
        return allowed

    def _check(self, time: int, retention: int, arriving: Sequence[int]) -> bool:
        store, present = self._store, latest_plausible()
        clock, is_live = store.state().clock, present - time < HOUR
        if clock is None and is_live:  # a trial must not shut out the archive that follows it
            if store.counts().get("posts", 0) + len(arriving) < FEW_POSTS:
                return False
        elif clock is not None and (time <= clock or (is_live and time - clock <= retention)):
            return True  # a live stream that has dwindled must still expire what came when it was busy
        horizon = time - retention
        staying = self._held(horizon, max(time, present)) + sum(moment > horizon for moment in arriving)
        return staying >= _MOST_OF_THEM or staying >= self._held(None, horizon)

    def _held(self, start: int | None, end: int) -> float:
        entries, share = self._store.timeline.between(start, end, most=4 * _RECENT_POSTS)
        return len(entries) / share
