"""Counts a topic from its members: as it grows, and again when some of them are deleted."""

import numpy as np

from streamer.arrays import distinct, first_places
from streamer.topics.arrays import Ints, first_equal
from streamer.topics.live.schema import Roll, Tally
from streamer.topics.method.window import EXAMPLES

SPARKLINE_PARTS = 24


def in_time_order(roll: Roll) -> Roll:
    """Each post once: one that is edited may join again."""
    if len(distinct(roll["key"])) < len(roll):
        roll = roll.take(first_places(roll["key"]))
    return roll.take(np.argsort(roll["time"], kind="stable"))  # several times as fast as indexing records


def tally(roll: Roll) -> Tally:
    """Of a roll in time order."""
    if not len(roll):
        return Tally()
    times, texts = roll["time"], first_places(roll["text"])
    first_at, seen_at = int(times[0]), int(times[-1])
    typical = texts[np.argsort(~roll["score"].view("<u2")[texts], kind="stable")]  # scores sort as their bits do
    authors = roll["author"][typical]
    typical = typical[(authors == 0) | (first_equal(authors) == np.arange(len(typical)))]
    parts = min(SPARKLINE_PARTS, 1 + len(roll) // 4)
    return Tally(
        posts=len(roll),
        texts=len(texts),
        authors=_accounts(roll),
        first=as_bytes(roll["key"][:1])[0],
        first_at=first_at,
        tied_first=_accounts(roll[: times.searchsorted(first_at, "right")]),
        seen_at=seen_at,
        sizes=[0, *np.bincount((times - first_at) * parts // (seen_at - first_at + 1), minlength=parts).tolist()],
        examples=as_bytes(roll["key"][typical[:EXAMPLES]]),
    )


def as_bytes(keys: Ints) -> list[bytes]:
    """Keys as the store takes them."""
    return list(keys.astype("<u8").view("V8").tolist())


def _accounts(roll: Roll) -> int:
    return int(np.count_nonzero(distinct(roll["author"])))
