"""The keys of the watchlist and of the sentence model's results, and what ends each."""

from streamer.store.keys import Keys

ENTRIES = b"watchlist"

Place = tuple[int, bytes]
"""A shard, and a key in it."""


class LeadKeys:
    def __init__(self, keys: Keys) -> None:
        self._keys = keys
        self.entries = keys.kept(ENTRIES)  # kept until the user removes an entry
        self.entry_changes = keys.derived(b"watch:changes")  # trimmed to the last thousand
        self.pending = keys.derived(b"watch:pending")  # an entry goes once the stored posts are up to date with it
        self.progress = keys.derived(b"watch:progress")  # expires seconds after the search stops
        self.hits = keys.derived(b"watch:hits")  # a hit goes with its post or its entry
        self.hit_counts = keys.derived(b"watch:counts")  # a count goes with its last hit
        self.entry_vectors = keys.derived(b"meaning:entries")  # a vector goes with its entry
        self.model = keys.derived(b"meaning:model")  # fixed size
        self.unlinked = keys.derived(b"meaning:unlinked")  # a wording goes once its echoes have been looked for
        self.vector_changes = keys.derived(b"meaning:changes")  # trimmed to the last thousand

    def hits_of(self, watch_id: bytes) -> Place:
        """Goes with the entry's last hit."""
        return self._place(b"watch:hits:" + watch_id, watch_id)

    def vectors(self, wording: bytes) -> Place:
        """A vector goes with its wording."""
        return self._place(b"meaning:vectors", wording)

    def echoes(self, wording: bytes) -> Place:
        """A row goes with its wording."""
        return self._place(b"meaning:echoes", wording)

    def _place(self, name: bytes, owner: bytes) -> Place:
        shard = self._keys.shard_of[owner[0]]
        return shard, self._keys.derived(name, shard)
