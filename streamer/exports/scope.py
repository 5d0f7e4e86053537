"""Which posts a folder of results describes."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from streamer.errors import StreamerError
from streamer.exports.described import Described
from streamer.store.retention import holding
from streamer.times import format_duration, to_datetime


class ResultScope(Struct):
    of: Literal["input", "store"]
    since: datetime | None
    until: datetime | None
    first_at: datetime | None
    last_at: datetime | None
    description: str


def coverage_of(described: Described, read: tuple[int | None, int | None] | None = None) -> ResultScope:
    """`read` is the time range of the input, where the store holds nothing else."""
    posts, scope, retention = described.study.posts, described.scope, described.tracer.store.retention
    since, until = (None if bound is None else to_datetime(bound) for bound in read or (scope.since, scope.until))
    times = posts.times[described.chosen & posts.is_timed]
    if len(posts) and not described.chosen.any():
        ends = [f"{to_datetime(int(end())):%Y-%m-%d %H:%M}" for end in (posts.times.min, posts.times.max)]
        held = f"are from {ends[0]} to {ends[1]} UTC" if posts.is_timed.any() else "have no times"
        raise StreamerError(f"no post is in this time range: the store's posts {held}")
    first_at, last_at = (to_datetime(int(end())) if len(times) else None for end in (times.min, times.max))
    bounds = ("from", since), ("until before" if since else "before", until)
    period = "".join(f" {word} {bound:%Y-%m-%d %H:%M:%S} UTC" for word, bound in bounds if bound)
    whose = "of the input" if read else "in the store"
    held = f" that the retention of {format_duration(retention)} has kept" if retention else ""
    description = f"These results describe the posts {whose}{period}{held}: {described.chosen.sum():,} in all."
    if period and not read:
        description += " Their sources and origins may be earlier posts."
    if retention and read:
        description += " The copies and the event files also have the expired ones."
    if shed := holding(described.tracer.store).note:
        description += f" {shed}"
    return ResultScope("input" if read else "store", since, until, first_at, last_at, description)
