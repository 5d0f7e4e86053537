"""How far the store has come in each partition. It is saved in one step with the records, so it cannot be ahead.

Kafka's committed offsets say where a worker starts to fetch. These say what Redis really has.
"""

from collections.abc import Mapping

from streamer.stream.kafka.messages import Partition


def time_name(partition: Partition) -> str:
    return f"{partition}/time"


class Offsets:
    def __init__(self, saved: Mapping[str, int]) -> None:
        self._saved = saved

    def done(self, partition: Partition) -> int:
        """The offset from which a replay must start."""
        return self._saved.get(str(partition), 0)

    def time(self, partition: Partition) -> int | None:
        return self._saved.get(time_name(partition))
