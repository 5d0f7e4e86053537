"""The Redis keys of topics, and what ends each."""

from streamer.store.keys import Keys


class TopicKeys:
    def __init__(self, keys: Keys) -> None:
        self._keys = keys
        self.monitor = keys.derived(b"topics:monitor")  # a baseline of bounded size, and a field for each live topic
        self.rows = keys.derived(b"topics")  # a topic goes one retention period after its last post
        self.by_latest = keys.derived(b"topics:by-latest")  # an entry goes with its topic
        self.by_size = keys.derived(b"topics:by-size")  # an entry goes with its topic

    def shard(self, topic: bytes) -> int:
        return self._keys.shard_of[topic[0]]

    def roll(self, topic: bytes) -> bytes:
        """A string of members, as they joined. It goes with its topic."""
        return self._keys.derived(b"roll:" + topic, self.shard(topic))
