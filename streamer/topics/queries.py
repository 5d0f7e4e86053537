"""Questions about the topics in a store. Ids and texts are looked up when asked for, so deleted posts never show."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from itertools import count, islice
from typing import Literal

from msgspec import Struct

from streamer.records import Post
from streamer.store.rows import PostRow
from streamer.store.store import Store
from streamer.store.tables import in_parts
from streamer.store.view import View
from streamer.times import to_datetime
from streamer.topics.finder import find_subtopics
from streamer.topics.schema import Step, TopicRow
from streamer.topics.settings import TopicSettings
from streamer.topics.storage import TopicStorage, split_keys

Order = Literal["latest", "size"]

STUDIED_POSTS = 1_000
"""A topic's sub-topics and cascades are found among this many of its posts, spread evenly over its life."""
MAX_CASCADES = 20
_PAGE = 200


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
    """In its last runs."""
    example_ids: list[str]
    parent_id: str | None
    """The topic that it split from, or is a new turn of."""
    merged_into: str | None


class Point(Struct):
    at: datetime | None
    size: int
    distinct_texts: int


class TypicalPost(Struct):
    id: str
    text: str
    author: str | None
    created_at: datetime | None
    url: str | None


class Subtopic(Struct):
    terms: list[str]
    share: float
    """Of the topic's posts."""
    examples: list[TypicalPost]


class CascadeShare(Struct):
    cascade_id: str
    size: int
    """The whole cascade's posts."""
    share: float
    """Of the topic's posts."""
    example: TypicalPost


class TopicDetail(Struct):
    topic: TopicSummary
    timeline: list[Point]
    examples: list[TypicalPost]
    subtopics: list[Subtopic]
    cascades: list[CascadeShare]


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
    """The topics that lived at some time from `since` to `until`, and that at least `min_size` posts joined."""
    rows = (
        row
        for row in (_live_rows(store, order) if live else _ordered_rows(store, order, since, min_size))
        if live in (None, row.live)
        and row.posts >= min_size
        and (since is None or row.seen_at >= since)
        and (until is None or row.emerged_at <= until)
    )
    page, view = list(islice(rows, offset, None if limit is None else offset + limit)), store.view()
    view.posts.load(key for row in page for key in _examples(row))
    return [_summary(view, row) for row in page]


def count_topics(store: Store) -> int:
    return int(store.connection.call("HLEN", store.keys.topics))


def topic_detail(store: Store, topic_id: str, settings: TopicSettings | None = None) -> TopicDetail | None:
    storage, view = TopicStorage(store), store.view()
    rows = storage.rows(_keys_of(topic_id))
    if not rows:
        return None
    row, steps = rows[0], storage.steps(rows[0].key)
    members = _members(steps)
    studied = list(view.load_posts(members[:: 1 + len(members) // STUDIED_POSTS]).values())
    return TopicDetail(
        topic=_summary(view, row),
        timeline=[Point(_moment(row, step.at), step.size, step.distinct_texts) for step in steps],
        examples=[_typical(post) for post in view.load_posts(_examples(row)).values()],
        subtopics=_subtopics(studied, settings),
        cascades=_cascades(view, studied),
    )


def topic_members(store: Store, topic_id: str) -> Iterator[PostRow]:
    """Every stored post that was in the topic in some run, in the order in which they joined."""
    for key in _keys_of(topic_id):
        for part in in_parts(_members(TopicStorage(store).steps(key))):
            yield from store.view().load_posts(part).values()


def _keys_of(topic_id: str) -> list[bytes]:
    """None for what cannot be a topic's id."""
    return [bytes.fromhex(topic_id)] if re.fullmatch(r"[0-9a-f]{16}", topic_id) else []


def _members(steps: list[Step]) -> list[bytes]:
    return list(dict.fromkeys(split_keys(b"".join(step.joined for step in steps))))


def _live_rows(store: Store, order: Order) -> list[TopicRow]:
    storage = TopicStorage(store)
    rows = storage.rows(storage.live_keys())
    return sorted(rows, key=lambda row: (row.posts if order == "size" else row.seen_at, row.key), reverse=True)


def _ordered_rows(store: Store, order: Order, since: int | None, min_size: int) -> Iterator[TopicRow]:
    name, least = (store.keys.topics_by_size, min_size) if order == "size" else (store.keys.topics_by_latest, since)
    for skip in count(0, _PAGE):
        keys = store.connection.call(
            "ZREVRANGEBYSCORE", name, "+inf", "-inf" if least is None else least, "LIMIT", skip, _PAGE
        )
        yield from TopicStorage(store).rows(keys)
        if len(keys) < _PAGE:
            return


def _examples(row: TopicRow) -> list[bytes]:
    return (row.latest if row.live else row.peak).examples


def _moment(row: TopicRow, time: int) -> datetime | None:
    return to_datetime(time) if row.timed else None


def _summary(view: View, row: TopicRow) -> TopicSummary:
    portrait = row.latest if row.live else row.peak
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


def _typical(post: PostRow) -> TypicalPost:
    return TypicalPost(post.id, post.text, post.author, post.moment, post.url)


def _subtopics(posts: list[PostRow], settings: TopicSettings | None) -> list[Subtopic]:
    by_id = {post.id: post for post in posts}
    return [
        Subtopic(part.terms, round(part.size / len(posts), 3), [_typical(by_id[name]) for name in part.example_ids])
        for part in find_subtopics([Post(post.id, post.text) for post in posts], settings)
    ]


def _cascades(view: View, posts: list[PostRow]) -> list[CascadeShare]:
    view.variants.load(post.variant for post in posts)
    inside: defaultdict[bytes, list[PostRow]] = defaultdict(list)
    for post in posts:
        if variant := view.variants.get(post.variant):
            for cascade in sorted({link.cascade for link in variant.links} | {root.cascade for root in variant.roots}):
                inside[cascade].append(post)
    largest = sorted(inside, key=lambda cascade: -len(inside[cascade]))[:MAX_CASCADES]
    view.cascades.load(largest)
    return [
        CascadeShare(key.hex(), row.posts, round(len(inside[key]) / len(posts), 3), _typical(inside[key][0]))
        for key in largest
        if (row := view.cascade(key))
    ]
