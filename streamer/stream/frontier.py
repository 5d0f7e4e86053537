"""Up to what time the stream is whole, so that a round can be cut: no partition has earlier posts still to be read."""

import time
from collections.abc import Mapping

from streamer.store.rounds import BEGINNING, END
from streamer.stream.kafka.messages import Partition
from streamer.stream.offsets import Offsets

# A partition whose worker has died holds the others up for this long. Its posts then come late, and are revised in.
_PATIENCE_SECONDS = 8.0
_MARKER_SECONDS = 0.25  # one offset that nobody reads for this long is the end of a transaction


class Frontier:
    def __init__(self) -> None:
        self.time = BEGINNING
        self.slowest: Partition | None = None
        self._standing: dict[Partition, tuple[int, float]] = {}

    def advance(self, ends: Mapping[Partition, int], progress: Offsets, *, is_paused: bool) -> None:
        """A partition that is read to its end holds nothing back. None is blamed while the group `is_paused`."""
        now, standing, times = time.monotonic(), {}, {}
        for partition, end in ends.items():
            if (done := progress.done(partition)) < end:
                at, since = self._standing.get(partition, (done, now))
                standing[partition] = done, since if at == done and not is_paused else now
                patience = _MARKER_SECONDS if end - done == 1 and done else _PATIENCE_SECONDS
                if now - standing[partition][1] < patience:
                    times[partition] = _reached(progress, partition)
        self._standing = standing
        self.slowest = min(times, key=times.__getitem__, default=None)
        self.time = END if self.slowest is None else times[self.slowest]


def _reached(progress: Offsets, partition: Partition) -> int:
    """More posts of its latest instant may follow. One that has been read and has no time carries only deletions."""
    if (latest := progress.time(partition)) is not None:
        return latest - 1
    return END if progress.done(partition) else BEGINNING
