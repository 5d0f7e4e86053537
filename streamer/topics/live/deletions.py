"""Takes deleted posts out of topics: a monitor does so in the store, and until it has, every reader does for itself."""

from functools import cached_property

import numpy as np
from msgspec.structs import replace

from streamer.store.store import Store
from streamer.store.timeline import unpack
from streamer.topics.arrays import Ints, Mask, is_among
from streamer.topics.live.rolls import as_bytes, members_of, portray
from streamer.topics.live.schema import Mark, Step, TopicRow


class Deletions:
    """Those that came after a mark. False if there are none."""

    def __init__(self, store: Store, after: Mark | None) -> None:
        self._store, self._after = store, after
        self.mark = _last_mark(store) or after

    def __bool__(self) -> bool:
        return self.mark != self._after

    def spare(self, keys: Ints) -> Mask:
        """Which of these posts stand."""
        return ~is_among(keys, self._keys)

    def from_topic(self, row: TopicRow, steps: list[Step]) -> tuple[TopicRow | None, list[Step]]:
        """The same objects if it has no deleted post, and no row if it has no other."""
        left = [kept for step in steps if (kept := self._from_step(step))]
        if left == steps:
            return row, steps
        if not left:
            return None, []
        row = replace(row, peak=left[0].portrait, sizes=[0], posts=len(members_of(left)))
        for step in left:
            row.note(step)
        return row, left

    def _from_step(self, step: Step) -> Step | None:
        """The same object if it has no deleted post, and None if it has no other."""
        roll, seen = step.roll, step.portrait
        if (standing := self.spare(roll["key"])).all():
            return step
        if not standing.any():
            return None
        examples = np.frombuffer(b"".join(seen.examples), "<u8")
        portrait, members = portray(
            roll[standing], seen.size / len(roll), seen.words, seen.burst, as_bytes(examples[self.spare(examples)])
        )
        return replace(step, portrait=portrait, members=members)

    @cached_property
    def _keys(self) -> Ints:
        if self.mark is None or not self:
            return np.zeros(0, "<u8")
        entries, _ = self._store.deletions.between(self._after[0] - 1 if self._after else None, self.mark[0])
        return np.sort(entries["key"].view("<u8"))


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
