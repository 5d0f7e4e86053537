"""Counts a topic from its members: when a run finds it, and again when some of them are deleted."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from streamer.arrays import distinct
from streamer.topics.arrays import Ints, first_places
from streamer.topics.live.schema import Portrait, Roll, Step


def portray(roll: Roll, weight: float, words: list[str], burst: float, examples: list[bytes]) -> tuple[Portrait, bytes]:
    """A portrait without the words that no member holds, and the roll to store with it. Each member has `weight`."""
    holds = roll["words"][:, None] >> np.arange(len(words)) & 1
    held, roll = holds.any(axis=0), roll.copy()
    roll["words"] = holds[:, held] @ (1 << np.arange(held.sum()))
    texts, authors = len(distinct(roll["text"])), int(np.count_nonzero(distinct(roll["author"])))
    portrait = Portrait(list(compress(words, held)), round(weight * len(roll)), texts, authors, burst, examples)
    return portrait, roll.tobytes()


def members_of(steps: Sequence[Step]) -> Ints:
    """The keys of the posts that were in a topic in any run, in the order in which they joined."""
    keys = np.concatenate([np.zeros(0, "<u8"), *(step.roll["key"] for step in steps)])
    return keys[first_places(keys)]


def as_bytes(keys: Ints) -> list[bytes]:
    """Keys as the store takes them."""
    return list(keys.astype("<u8").view("V8").tolist())
