"""Ends a worker that is alive but stuck. After some group errors Faust goes on running and consumes nothing."""

import time
from collections.abc import Mapping

from streamer.errors import StreamerError
from streamer.stream.kafka.history import Extent
from streamer.stream.kafka.messages import Partition


class Watchdog:
    def __init__(self, patience_seconds: float) -> None:
        self._patience_seconds = patience_seconds
        self._standing: dict[tuple[Partition, int], float] = {}

    def excuse(self) -> None:
        """For a worker that is waiting or replaying, and says so."""
        self._standing = {}

    def check(self, extents: Mapping[Partition, Extent]) -> None:
        now = time.monotonic()
        lagging = [(partition, extent.committed) for partition, extent in extents.items() if extent.lag]
        self._standing = {place: self._standing.get(place, now) for place in lagging}
        for (partition, offset), since in self._standing.items():
            if now - since > self._patience_seconds:
                raise StreamerError(
                    f"{partition} has messages, but has stood at offset {offset} for {now - since:.0f} s"
                )
