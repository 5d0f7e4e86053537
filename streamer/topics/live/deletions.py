"""Takes deleted posts out of topics: a monitor does so in the store, and until it has, every reader does for itself."""

from functools import cached_property

import numpy as np
from msgspec.structs import replace

from streamer.arrays import Flags
from streamer.store.store import Store
from streamer.store.tables import in_parts
from streamer.store.timeline import unpack
from streamer.topics.arrays import Ints, is_among
from streamer.topics.live.rolls import as_bytes, in_time_order, tally
from streamer.topics.live.schema import Mark, Roll, TopicRow, Word

_MOST_POSTS_SEARCHED = 2_000
_POSTS_PER_SEARCH = 100


class Deletions:
    """Those that came after a mark. False if there are none."""

    def __init__(self, store: Store, after: Mark | None) -> None:
        self._store, self._after = store, after
        self.mark = _last_mark(store) or after

    def __bool__(self) -> bool:
        return self.mark != self._after

    def spare(self, keys: Ints) -> Flags:
        """Which of these posts stand."""
        return ~is_among(keys, self.keys)

    def from_topic(self, row: TopicRow, roll: Roll) -> tuple[TopicRow, Roll]:
        """The same objects if it has no deleted post. With no post left, it has no words either."""
        witnesses = np.frombuffer(b"".join(word.witness for word in row.name + row.latest), "<u8")
        if (standing := self.spare(roll["key"])).all() and self.spare(witnesses).all():
            return row, roll
        left = in_time_order(roll[standing])
        name, latest = self._attested(row.name, left["key"]), self._attested(row.latest, left["key"][::-1])
        return replace(row, name=name, latest=latest, tally=tally(left), lost_posts=True), roll[standing]

    @cached_property
    def keys(self) -> Ints:
        """In ascending order."""
        if self.mark is None or not self:
            return np.zeros(0, "<u8")
        entries, _ = self._store.deletions.between(self._after[0] - 1 if self._after else None, self.mark[0])
        return np.sort(entries["key"].view("<u8"))

    def _attested(self, words: list[Word], members: Ints) -> list[Word]:
        """The words that some member still has."""
        standing = self.spare(np.frombuffer(b"".join(word.witness for word in words), "<u8"))
        lost = [word.text for word, stands in zip(words, standing, strict=True) if not stands or not len(members)]
        found = find_witnesses(self._store, lost, members)
        return [found.get(word.text, word) for word in words if word.text in found or word.text not in lost]


def find_witnesses(store: Store, words: list[str], members: Ints) -> dict[str, Word]:
    """For each word, the first post that has it, if one of the first few thousand does."""
    found: dict[str, Word] = {}
    for part in in_parts(as_bytes(members[:_MOST_POSTS_SEARCHED]), _POSTS_PER_SEARCH):
        if len(found) == len(words):
            break
        for key, post in store.view().load_posts(part).items():
            found |= {word: Word(word, key) for word in words if word not in found and word in post.text}
    return found


def _last_mark(store: Store) -> Mark | None:
    """A deletion bears the time of the newest post, so later ones never have an earlier time.

    Those from before the first post bear the wall clock's, which may lie ahead. They can be in no topic.
    """
    if (newest := store.state().newest) is None:
        return None
    name, call = store.keys.deletions, store.connection.call
    if not (last := call("ZREVRANGEBYSCORE", name, newest, "-inf", "LIMIT", 0, 1)):
        return None
    time = int(unpack(last)["time"][-1])
    return time, call("ZCOUNT", name, time, time)
