"""What is spreading now. "Now" is the time of the newest post, so an archive ends where its posts do."""

from datetime import datetime
from functools import lru_cache
from typing import Literal, NamedTuple, get_args

from msgspec import Struct

from streamer.copies.cascades.reading import Cascade, Cascades
from streamer.copies.tracer import Tracer
from streamer.review.mutes import originator, plain_name
from streamer.review.silenced import NOTHING, Silenced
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
_SPARE_FOR_MUTED_ACCOUNTS = 40
SHOWN = 8


class Activity(Struct):
    """Counts in each step from `start`. The last is still filling, and also has the posts dated `ahead` of it."""

    start: datetime
    step_seconds: int
    posts: list[int]
    copies: list[int]
    reposts: list[int]
    repeats: list[int]
    ahead: int = 0


class Growing(Struct):
    """`gained` counts the posts that joined in the span, and `sizes` are at even times across its life in the span."""

    cascade: Cascade
    gained: int
    sizes: list[int]


class Overview(Struct):
    """`activity` is null where the posts have no times. `since` is where the span starts, and null for all time."""

    span: Span
    since: datetime | None
    newest_at: datetime | None
    activity: Activity | None
    cascades: int
    """How many have a post in the span."""
    growing: list[Growing]
    topics: list[TopicSummary]
    hits: list[Hit]


class Steps(NamedTuple):
    start: int
    length: int
    number: int


def overview(tracer: Tracer, span: Span, muted: Silenced = NOTHING) -> Overview:
    store = tracer.store
    state = store.state()
    version = (state.birth, state.commits) if store.is_applied(state) else object()  # half a commit is no version
    extent = store.timeline.extent()
    if extent is None:
        return Overview(span, None, None, None, 0, [], [], [])
    now = extent[1] if state.newest is None else state.newest
    span = span if state.timed else "all"
    steps = steps_over(min(now, extent[0] if span == "all" else max(extent[0], now - parse_duration(span))), now)
    since, reader = steps.start, Cascades(tracer)
    return Overview(
        span,
        None if span == "all" else to_datetime(since),
        to_datetime(now) if state.timed else None,
        _activity(store, version, steps, extent[1]) if state.timed else None,
        reader.count(since),
        _growing(reader, since, extent[1] if span == "all" else now, muted),
        list_topics(store, order="size" if span == "all" else "latest", since=since, without=muted.topics, limit=SHOWN),
        hit_page(tracer, since, SHOWN).hits,
    )


def steps_over(since: int, now: int) -> Steps:
    shortest = (now - since) // _MOST_STEPS
    length = next((step for step in _STEPS if step > shortest), (shortest // _STEPS[-1] + 1) * _STEPS[-1])
    return Steps(since // length * length, length, now // length - since // length + 1)


@lru_cache(maxsize=len(get_args(Span)))
def _activity(store: Store, version: object, steps: Steps, last: int) -> Activity:
    """Kept while the store stays at one version, since an archive's counts may cover years."""
    view, end = store.view(), steps.start + steps.length * steps.number
    series, ahead = activity.per_step(view, *steps), 0
    if last >= end:
        later = activity.per_step(view, end, (last - end) // MINUTE * MINUTE + MINUTE, 1)
        for name, (count,) in later.items():
            series[name][-1] += count
        ahead = later[activity.POSTS][0]
    return Activity(to_datetime(steps.start), steps.length // SECOND, ahead=ahead, **series)


def _growing(reader: Cascades, since: int, now: int, muted: Silenced) -> list[Growing]:
    spare = 0 if muted == NOTHING else len(muted.cascades) + _SPARE_FOR_MUTED_ACCOUNTS
    heard = [
        (cascade, gained)
        for cascade, gained in reader.growing(since, SHOWN + spare)
        if cascade.cascade_id not in muted.cascades and plain_name(originator(cascade) or "") not in muted.accounts
    ]
    return [Growing(brief(cascade), gained, _spark(reader, cascade, since, now)) for cascade, gained in heard[:SHOWN]]


def _spark(reader: Cascades, cascade: Cascade, start: int, end: int) -> list[int]:
    if cascade.first_at and cascade.last_at:
        start, end = max(start, from_datetime(cascade.first_at)), min(end, from_datetime(cascade.last_at))
    times = [start + (end + 1 - start) * point // _SPARK_POINTS for point in range(_SPARK_POINTS + 1)]
    return reader.sizes_at([cascade.cascade_id], times)[cascade.cascade_id]
