"""Counts a topic from its members: as it grows, and again when some of them are deleted."""

import numpy as np

from streamer.arrays import distinct, first_places, run_starts
from streamer.topics.arrays import Ints, first_equal
from streamer.topics.live.schema import Roll, Tally
from streamer.topics.method.window import EXAMPLES

SPARKLINE_PARTS = 24


def in_time_order(roll: Roll) -> Roll:
    """Each post once: one that is edited may join again."""
    if len(distinct(roll["key"])) < len(roll):
        roll = roll.take(first_places(roll["key"]))
    times = np.ascontiguousarray(roll["time"])
    # Taking records is several times as fast as indexing them.
    return roll if (times[1:] >= times[:-1]).all() else roll.take(np.argsort(times, kind="stable"))


def tally(roll: Roll) -> Tally:
    """Of a roll in time order."""
    if not len(roll):
        return Tally()
    times, texts = roll["time"], first_of_each_text(roll)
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


def first_of_each_text(roll: Roll) -> Ints:
    """As `first_places`. A text has only 32 bits, so it sorts with its place, which is several times as fast."""
    ordered = np.sort(roll["text"].astype(np.int64) << 31 | np.arange(len(roll)))
    return np.sort(ordered[run_starts(ordered >> 31)] & (2**31 - 1))


def as_bytes(keys: Ints) -> list[bytes]:
    """Keys as the store takes them."""
    return list(keys.astype("<u8").view("V8").tolist())


def _accounts(roll: Roll) -> int:
    return int(np.count_nonzero(distinct(roll["author"])))
