"""A topic while it is followed, with all its members."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from streamer.topics.arrays import Ints
from streamer.topics.live.rolls import in_time_order, tally
from streamer.topics.live.schema import MEMBER, Followed, Roll, TopicRow

Change = Literal["emerged", "updated", "merged", "split", "faded"]

_MEMBER = struct.Struct("<QqQIIe")


@dataclass(frozen=True, slots=True)
class Notice:
    """An event whose example posts are still keys. The row is as it was at the time."""

    change: Change
    at: int
    row: TopicRow
    related: list[bytes] = field(default_factory=list)


class Story:
    def __init__(self, row: TopicRow, followed: Followed, members: bytes = b"") -> None:
        self.row, self.followed, self.profile = row, followed, followed.profile
        self.members = bytearray(members)
        self.stored = len(members)
        """How much of `members` is the same in the store."""
        self._is_counted = True

    @property
    def size(self) -> int:
        return len(self.members) // MEMBER.itemsize

    @property
    def roll(self) -> Roll:
        return np.frombuffer(bytes(self.members), MEMBER)

    @property
    def seen_at(self) -> int:
        """The time of its latest post, without the sorting that a count takes."""
        return int(np.frombuffer(self.members, MEMBER)["time"].max()) if self.members else 0

    def admit(self, facts: Sequence[Any], score: float) -> None:
        key, time, wording, text, author, _ = facts
        self.members += _MEMBER.pack(key, time, wording, text & 0xFFFFFFFF, author, min(score, 1))
        self._is_counted = False

    def release(self, keys: Ints) -> None:
        roll = self.roll
        if (leaving := np.isin(roll["key"], keys)).any():
            self.members, self.stored, self._is_counted = bytearray(roll[~leaving].tobytes()), 0, False

    def counted(self) -> TopicRow:
        """Its row, brought up to date."""
        if not self._is_counted:
            self.row.tally, self._is_counted = tally(in_time_order(self.roll)), True
        return self.row
