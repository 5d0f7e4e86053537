"""What is spreading now. "Now" is the time of the newest post, so an archive ends where its posts do."""

from datetime import datetime
from functools import lru_cache
from typing import Literal, NamedTuple, get_args

from msgspec import Struct

from streamer.copies.cascades.reading import Cascade, Cascades
from streamer.copies.tracer import Tracer
from streamer.store import activity
from streamer.store.store import Store
from streamer.times import DAY, HOUR, MINUTE, SECOND, from_datetime, parse_duration, to_datetime
from streamer.topics.queries import TopicSummary, list_topics
from streamer.web.answers.posts import brief
from streamer.web.answers.watched import Hit, hit_page

Span = Literal["1h", "24h", "7d", "all"]

_STEPS = *(n * MINUTE for n in (1, 2, 5, 10, 15, 30)), *(n * HOUR for n in (1, 3, 6, 12)), DAY, 7 * DAY
_MOST_STEPS = 200
_SPARK_POINTS = 16
SHOWN = 8


class Activity(Struct):
    """Counts in each step from `start`. The last step is still filling."""

    start: datetime
    step_seconds: int
    posts: list[int]
    copies: list[int]
    reposts: list[int]


class Growing(Struct):
    """`gained` counts the posts that joined in the span, and `sizes` are at even times across its life in the span."""

    cascade: Cascade
    gained: int
    sizes: list[int]


class Overview(Struct):
    """`activity` is null where the posts have no times. `since` is where the span starts, and null for all time."""

    span: Span
    since: datetime | None
    activity: Activity | None
    growing: list[Growing]
    topics: list[TopicSummary]
    hits: list[Hit]


class _Steps(NamedTuple):
    start: int
    length: int
    number: int


def overview(tracer: Tracer, span: Span) -> Overview:
    store = tracer.store
    reading, extent = store.begin(), store.timeline.extent()
    state, version = reading.state, reading.basis or object()  # half a commit is no version
    if extent is None:
        return Overview(span, None, None, [], [], [])
    now = extent[1] if state.newest is None else state.newest
    span = span if state.timed else "all"
    since = min(now, extent[0] if span == "all" else max(extent[0], now - parse_duration(span)))
    return Overview(
        span,
        None if span == "all" else to_datetime(since),
        _activity(store, version, _steps(since, now)) if state.timed else None,
        _growing(Cascades(tracer), since, now),
        list_topics(store, order="size" if span == "all" else "latest", since=since, limit=SHOWN),
        hit_page(tracer, since, SHOWN).hits,
    )


def _steps(since: int, now: int) -> _Steps:
    shortest = (now - since) // _MOST_STEPS
    length = next((step for step in _STEPS if step > shortest), (shortest // _STEPS[-1] + 1) * _STEPS[-1])
    return _Steps(since // length * length, length, now // length - since // length + 1)


@lru_cache(maxsize=len(get_args(Span)))
def _activity(store: Store, version: object, steps: _Steps) -> Activity:
    """Kept while the store stays at one version, since an archive's counts may cover years."""
    series = activity.per_step(store.view(), *steps)
    return Activity(to_datetime(steps.start), steps.length // SECOND, **series)


def _growing(reader: Cascades, since: int, now: int) -> list[Growing]:
    return [
        Growing(brief(cascade), gained, _spark(reader, cascade, since, now))
        for cascade, gained in reader.growing(since, SHOWN)
    ]


def _spark(reader: Cascades, cascade: Cascade, start: int, end: int) -> list[int]:
    if cascade.first_at and cascade.last_at:
        start, end = max(start, from_datetime(cascade.first_at)), min(end, from_datetime(cascade.last_at))
    times = [start + (end + 1 - start) * point // _SPARK_POINTS for point in range(_SPARK_POINTS + 1)]
    return reader.sizes_at([cascade.cascade_id], times)[cascade.cascade_id]
