"""Questions about the topics in a store. Nothing of a deleted post is in an answer, even before the store is purged."""

import re
from collections.abc import Iterator
from datetime import datetime
from itertools import islice

from msgspec import Struct, structs

from streamer.events import TopicEvent
from streamer.store.rows import PostRow
from streamer.store.store import Store
from streamer.store.tables import in_parts
from streamer.store.view import View
from streamer.times import to_datetime
from streamer.topics.live.deletions import Deletions
from streamer.topics.live.rolls import as_bytes, members_of
from streamer.topics.live.schema import NO_PORTRAIT, Portrait, Step, TopicRow
from streamer.topics.live.storage import Order, TopicStorage, run_time


class TopicSummary(Struct):
    """A live topic is described as it is now, and a faded one as it was at its peak."""

    topic_id: str
    terms: list[str]
    live: bool
    emerged_at: datetime | None
    seen_at: datetime | None
    posts: int
    """All that have joined it."""
    size: int
    """Its posts in one window."""
    distinct_texts: int
    distinct_authors: int
    burst: float
    """When it emerged."""
    sizes: list[int]
    """In its last runs, from 0 before the first."""
    example_ids: list[str]
    parent_id: str | None
    """The topic that it split from, or is a new turn of."""
    merged_into: str | None


class Point(Struct):
    at: datetime | None
    size: int
    distinct_texts: int


class History(Struct):
    summary: TopicSummary
    timeline: list[Point]
    members: list[bytes]
    """The keys of the posts that were in it in any run, in the order in which they joined."""


def list_topics(
    store: Store,
    *,
    order: Order = "latest",
    live: bool | None = None,
    since: int | None = None,
    until: int | None = None,
    min_size: int = 0,
    offset: int = 0,
    limit: int | None = 50,
) -> list[TopicSummary]:
    """The topics that lived at some time from `since` to before `until`, and that at least `min_size` posts joined."""
    storage = TopicStorage(store)
    deletions = Deletions(store, storage.purged())

    def wanted(row: TopicRow) -> bool:
        in_time = (since is None or row.seen_at >= since) and (until is None or row.emerged_at < until)
        return in_time and live in (None, row.live) and row.posts >= min_size

    stored = storage.live_rows(order) if live else storage.ordered_rows(order, min_size if order == "size" else since)
    rows: Iterator[TopicRow] = filter(wanted, stored)
    if deletions:
        revised = (deletions.from_topic(row, storage.steps(row.key))[0] for row in rows)
        rows = filter(wanted, filter(None, revised))
    page, view = list(islice(rows, offset, None if limit is None else offset + limit)), store.view()
    view.posts.load(key for row in page for key in _portrait(row).examples)
    return [_summary(view, row) for row in page]


def count_topics(store: Store) -> int:
    return int(store.connection.call("HLEN", store.keys.topics))


def topic_history(store: Store, topic_id: str) -> History | None:
    storage = TopicStorage(store)
    row, steps = _standing(storage, Deletions(store, storage.purged()), topic_id)
    if row is None:
        return None
    timeline = [Point(_moment(row, step.run_at), step.portrait.size, step.portrait.distinct_texts) for step in steps]
    return History(_summary(store.view(), row), timeline, as_bytes(members_of(steps)))


def topic_members(store: Store, topic_id: str) -> Iterator[PostRow]:
    """Every stored post that was in the topic in some run, in the order in which they joined."""
    if history := topic_history(store, topic_id):
        for part in in_parts(history.members):
            yield from store.view().load_posts(part).values()


def as_it_stands(store: Store, event: TopicEvent) -> TopicEvent | None:
    """A past event without the words and counts of deleted posts. Of a topic that is gone, only `faded` is left."""
    storage = TopicStorage(store)
    if (deletions := Deletions(store, storage.purged())).mark is None:
        return event
    if not (steps := _standing(storage, deletions, event.topic_id)[1]) and event.event != "faded":
        return None
    until_then = [step for step in steps if step.run_at <= run_time(event)] or steps[:1]
    seen = until_then[-1].portrait if steps else NO_PORTRAIT
    return structs.replace(
        event,
        terms=seen.words,
        size=seen.size,
        distinct_texts=seen.distinct_texts,
        distinct_authors=seen.distinct_authors,
    )


def _standing(storage: TopicStorage, deletions: Deletions, topic_id: str) -> tuple[TopicRow | None, list[Step]]:
    rows = storage.rows([bytes.fromhex(topic_id)]) if re.fullmatch(r"[0-9a-f]{16}", topic_id) else []
    return deletions.from_topic(rows[0], storage.steps(rows[0].key)) if rows else (None, [])


def _portrait(row: TopicRow) -> Portrait:
    return row.latest if row.live else row.peak


def _moment(row: TopicRow, time: int) -> datetime | None:
    return to_datetime(time) if row.timed else None


def _summary(view: View, row: TopicRow) -> TopicSummary:
    portrait = _portrait(row)
    return TopicSummary(
        topic_id=row.key.hex(),
        terms=portrait.words,
        live=row.live,
        emerged_at=_moment(row, row.emerged_at),
        seen_at=_moment(row, row.seen_at),
        posts=row.posts,
        size=portrait.size,
        distinct_texts=portrait.distinct_texts,
        distinct_authors=portrait.distinct_authors,
        burst=row.burst,
        sizes=row.sizes,
        example_ids=[post.id for post in view.load_posts(portrait.examples).values()],
        parent_id=row.parent.hex() if row.parent else None,
        merged_into=row.merged_into.hex() if row.merged_into else None,
    )
