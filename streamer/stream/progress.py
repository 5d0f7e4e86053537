"""How far the store has come in each partition. It is saved in the same commits as the posts, so it cannot be ahead.

Kafka's committed offsets say where a worker starts to fetch. These say what Redis really has.
"""

from collections.abc import Mapping

from streamer.stream.kafka.messages import Partition

NOTHING_UNSENT = -1


def unsent_name(partition: Partition) -> str:
    """Where the replayed batch starts whose events may not have reached Kafka, which will not redeliver it."""
    return f"{partition}/unsent"


def time_name(partition: Partition) -> str:
    return f"{partition}/time"


class Progress:
    def __init__(self, saved: Mapping[str, int]) -> None:
        self._saved = saved

    def done(self, partition: Partition) -> int:
        """The offset from which a replay must start."""
        stored, unsent = self._saved.get(str(partition), 0), self._saved.get(unsent_name(partition), NOTHING_UNSENT)
        return stored if unsent == NOTHING_UNSENT else min(stored, unsent)

    def time(self, partition: Partition) -> int | None:
        return self._saved.get(time_name(partition))
