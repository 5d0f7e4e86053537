"""The stream's present time: that of its slowest partition, whichever worker has it."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from streamer.stream.kafka.history import Extent
from streamer.stream.kafka.messages import Partition
from streamer.stream.offsets import Offsets


@dataclass
class _Course:
    """What has been seen of one partition. `_at` and `_since` are by the monotonic clock."""

    end: int
    done: int
    time: int | None
    active_at: float
    awaited: int
    """Its end at `awaited_since`."""
    awaited_since: float
    timeless_since: float | None = None
    """From when its messages have not moved its time, as deletions do not."""
    is_believed: bool = True

    def holds_back(self, now: float, idle_seconds: float) -> bool:
        is_timeless = self.timeless_since is not None and now - self.timeless_since >= idle_seconds
        has_backlog = now - self.awaited_since >= idle_seconds
        return self.is_active(now, idle_seconds) and (has_backlog or not is_timeless)

    def is_active(self, now: float, idle_seconds: float) -> bool:
        return now - self.active_at < idle_seconds


class StreamClock:
    def __init__(self) -> None:
        self._courses: dict[Partition, _Course] = {}
        # Silence is measured to the last look, so that an outage of Kafka or Redis does not pass for it.
        self._observed = 0.0

    def observe(
        self, extents: Mapping[Partition, Extent], progress: Offsets, allows: Callable[[int], bool] = lambda _: True
    ) -> None:
        """Read `progress` first. Read second, it could hold the time of messages that the extents do not show yet."""
        now, courses = time.monotonic(), {}
        for partition, extent in extents.items():
            done, moment = progress.done(partition), progress.time(partition)
            last = self._courses.get(partition) or _Course(extent.end, done, moment, now, extent.end, now)
            courses[partition] = course = replace(last, end=extent.end, done=done, time=moment)
            if extent.end != last.end or extent.lag or done < extent.end:
                course.active_at = now
            if done >= last.awaited:
                course.awaited, course.awaited_since = extent.end, now
            if moment != last.time:
                course.timeless_since = None
            elif done > last.done and last.timeless_since is None:
                course.timeless_since = now
            course.is_believed = moment is None or allows(moment)
        self._courses, self._observed = courses, now

    def present(self, idle_seconds: float) -> int | None:
        """None while an active partition has yet to tell its time."""
        believed = [course for course in self._courses.values() if course.is_believed]
        holding = [course.time for course in believed if course.holds_back(self._observed, idle_seconds)]
        known = [moment for moment in holding or (course.time for course in believed) if moment is not None]
        if not known or len(known) < len(holding):
            return None
        return min(known) if holding else max(known)

    def idle_partitions(self, idle_seconds: float) -> int:
        return sum(not course.holds_back(self._observed, idle_seconds) for course in self._courses.values())

    def is_quiet(self, idle_seconds: float) -> bool:
        return self.idle_partitions(idle_seconds) == len(self._courses)
