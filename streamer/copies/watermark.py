"""What time it is in a stream, by its posts' own times."""

import time
from collections import deque
from collections.abc import Iterable

from streamer.times import MINUTE, SECOND

_CLOCK_SKEW = 2 * MINUTE
_RECENT_POSTS = 9


def latest_plausible() -> int:
    return round(time.time() * SECOND) + _CLOCK_SKEW


class Watermark:
    """Never moves back, and moves on only where two recent posts agree: one wrong date cannot expire the index."""

    def __init__(self, time: int | None = None) -> None:
        self.time = time
        self._recent: deque[int] = deque(maxlen=_RECENT_POSTS)

    def observe(self, times: Iterable[int | None]) -> int | None:
        present = latest_plausible()
        self._recent.extend(time for time in times if time is not None and time <= present)
        if len(self._recent) > 1:
            second_latest = sorted(self._recent)[-2]
            self.time = second_latest if self.time is None else max(self.time, second_latest)
        return self.time
