"""The stream's present time: that of its slowest partition, whichever worker has it."""

import time
from collections.abc import Mapping

from streamer.stream.kafka.history import Extent
from streamer.stream.kafka.messages import Partition
from streamer.stream.progress import Progress


class StreamClock:
    def __init__(self) -> None:
        self._ends: dict[Partition, int] = {}
        self._last_active: dict[Partition, float] = {}
        self._times: dict[Partition, int | None] = {}
        self._observed = 0.0

    def observe(self, extents: Mapping[Partition, Extent], progress: Progress) -> None:
        """Read `progress` first. Read second, it could hold the time of messages that the extents do not show yet."""
        self._observed = time.monotonic()
        for partition, extent in extents.items():
            if extent.end != self._ends.get(partition) or extent.lag or progress.done(partition) < extent.end:
                self._last_active[partition] = self._observed
            self._ends[partition] = extent.end
            self._times[partition] = progress.time(partition)

    def present(self, idle_seconds: float) -> int | None:
        """None while an active partition has yet to tell its time."""
        active = [self._times[partition] for partition in self._active(idle_seconds)]
        known = [moment for moment in active or self._times.values() if moment is not None]
        if not known or len(known) < len(active):
            return None
        return min(known) if active else max(known)

    def is_quiet(self, idle_seconds: float) -> bool:
        return not self._active(idle_seconds)

    def _active(self, idle_seconds: float) -> list[Partition]:
        # Measured to the last look, so that an outage of Kafka or Redis does not pass for silence.
        return [partition for partition, at in self._last_active.items() if self._observed - at < idle_seconds]
