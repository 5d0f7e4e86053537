"""Questions about the topics in a store. Nothing of a deleted post is in an answer, even before the store is purged."""

import re
from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from msgspec import Struct, msgpack, structs

from streamer.events import TopicEvent
from streamer.store.rows import PostRow
from streamer.store.store import Store
from streamer.store.view import View
from streamer.times import to_datetime
from streamer.topics.live.deletions import Deletions
from streamer.topics.live.rolls import as_bytes, in_time_order, tally
from streamer.topics.live.schema import Roll, TopicRow
from streamer.topics.live.storage import Order, TopicStorage, event_time

_POSTS_PER_READ = 5_000
_MOST_POSTS_READ_AFRESH = 50_000


class TopicSummary(Struct):
    """Its counts are of its whole life."""

    topic_id: str
    terms: list[str]
    """Its name: words that its posts had used when it emerged."""
    latest_terms: list[str]
    live: bool
    emerged_at: datetime | None
    first_at: datetime | None
    seen_at: datetime | None
    """The time of its last post."""
    first_post_id: str | None
    """None once that post has expired."""
    first_author: str | None
    first_is_repost: bool
    """Then its author only passed the words on."""
    tied_first: int
    """The accounts that posted at the instant of its first post. Where there are several, none is known to be first."""
    posts: int
    size: int
    """The same as `posts`, under the name that events give it."""
    distinct_texts: int
    distinct_authors: int
    burst: float
    """When it emerged."""
    sizes: list[int]
    """Its posts in equal parts of its life, after a 0."""
    example_ids: list[str]
    parent_id: str | None
    """The topic that it came out of."""
    child_ids: list[str]
    merged_into: str | None


class TopicHistory(NamedTuple):
    summary: TopicSummary
    members: Roll
    """In time order."""


class Selection(Struct, frozen=True):
    """The topics that had posts from `since` to before `until`, by their first and last, and at least `min_size`."""

    live: bool | None = None
    since: int | None = None
    until: int | None = None
    min_size: int = 1
    without: frozenset[str] = frozenset()

    def __contains__(self, row: TopicRow) -> bool:
        if row.key.hex() in self.without:
            return False
        counted = row.tally
        is_recent = self.since is None or counted.seen_at >= self.since
        is_early = self.until is None or counted.first_at < self.until
        return is_recent and is_early and self.live in (None, row.live) and counted.posts >= max(1, self.min_size)


def list_topics(
    store: Store,
    *,
    order: Order = "latest",
    live: bool | None = None,
    since: int | None = None,
    until: int | None = None,
    min_size: int = 0,
    without: frozenset[str] = frozenset(),
    offset: int = 0,
    limit: int | None = 50,
) -> list[TopicSummary]:
    """The last seen or the largest first."""
    rows = _selected(store, order, Selection(live, since, until, min_size, without))
    page, view = list(islice(rows, offset, None if limit is None else offset + limit)), store.view()
    view.posts.load(key for row in page for key in [row.tally.first, *row.tally.examples])
    return [_summary(view, row) for row in page]


def count_topics(store: Store, selection: Selection | None = None) -> int:
    storage = TopicStorage(store)
    if selection in (None, Selection()) and not Deletions(store, storage.purged()):
        return storage.count()
    return sum(1 for _ in _selected(store, "latest", selection or Selection()))


def topic_history(store: Store, topic_id: str) -> TopicHistory | None:
    if (found := _standing(store, topic_id)) is None:
        return None
    row, members = found
    return TopicHistory(_summary(store.view(), row), members)


def topic_histories(store: Store, since: int | None = None, until: int | None = None) -> list[TopicHistory]:
    """Of every topic, the largest first, with only the members from `since` to before `until`, and counts of those.

    Its first post stays the one that began it.
    """
    storage, view, found = TopicStorage(store), store.view(), []
    deletions = Deletions(store, storage.purged())
    for stored in storage.ordered_rows("size"):
        row, roll = deletions.from_topic(stored, storage.roll(stored.key))
        whole = in_time_order(roll)
        start, end = (None if time is None else whole["time"].searchsorted(time) for time in (since, until))
        if len(members := whole[start:end]) < len(whole):
            beginning = {name: getattr(row.tally, name) for name in ("first", "first_at", "tied_first")}
            row = structs.replace(row, tally=structs.replace(tally(members), **beginning))
        found += [(row, members)] if len(members) else []
    view.posts.load(key for row, _ in found for key in [row.tally.first, *row.tally.examples])
    return sorted(
        (TopicHistory(_summary(view, row), members) for row, members in found), key=lambda one: -len(one.members)
    )


def member_posts(view: View, members: Roll) -> dict[bytes, PostRow]:
    """Those that are still stored, in the order given."""
    return view.load_posts(as_bytes(members["key"]))


def as_it_stands(store: Store, event: TopicEvent) -> TopicEvent | None:
    """A past event without the words and counts of deleted posts. Of a topic that is gone, only `faded` is left."""
    if (found := _standing(store, event.topic_id)) is None:
        nothing = structs.replace(event, terms=[], latest_terms=[], size=0, distinct_texts=0, distinct_authors=0)
        return nothing if event.event == "faded" else None
    row, members = found
    if not row.lost_posts:
        return event
    name, latest = [word.text for word in row.name], [word.text for word in row.latest]
    then = tally(members[members["time"] <= event_time(event)])
    return structs.replace(
        event,
        terms=name,
        latest_terms=[word for word in event.latest_terms if word in name + latest],
        size=then.posts,
        distinct_texts=then.texts,
        distinct_authors=then.authors,
    )


def _selected(store: Store, order: Order, selection: Selection) -> Iterator[TopicRow]:
    storage = TopicStorage(store)
    deletions = Deletions(store, storage.purged())
    least = selection.min_size if order == "size" else selection.since
    for row in storage.live_rows(order) if selection.live else storage.ordered_rows(order, least):
        if row in selection:
            revised = deletions.from_topic(row, storage.roll(row.key))[0] if deletions else row
            if revised in selection:
                yield revised


def _standing(store: Store, topic_id: str) -> tuple[TopicRow, Roll] | None:
    """With its members in time order."""
    storage = TopicStorage(store)
    deletions = Deletions(store, storage.purged())
    for stored in storage.rows([bytes.fromhex(topic_id)]) if re.fullmatch(r"[0-9a-f]{16}", topic_id) else []:
        if stored.tally.posts > _MOST_POSTS_READ_AFRESH and not deletions:
            if len(members := _members_of_giant(store, stored.key, msgpack.encode(stored))) == stored.tally.posts:
                return stored, members
            _members_of_giant.cache_clear()  # it met half a commit
        row, roll = deletions.from_topic(stored, storage.roll(stored.key))
        if len(roll):
            return row, in_time_order(roll)
    return None


@lru_cache(maxsize=2)
def _members_of_giant(store: Store, key: bytes, row: bytes) -> Roll:
    """Kept while its row stays the same, so that each of its pages need not read them all."""
    return in_time_order(TopicStorage(store).roll(key))


def _summary(view: View, row: TopicRow) -> TopicSummary:
    counted, first = row.tally, view.post(row.tally.first)
    emerged_at, first_at, seen_at = (
        to_datetime(time) if row.timed else None for time in (row.emerged_at, counted.first_at, counted.seen_at)
    )
    return TopicSummary(
        topic_id=row.key.hex(),
        terms=[word.text for word in row.name],
        latest_terms=[word.text for word in row.latest],
        live=row.live,
        emerged_at=emerged_at,
        first_at=first_at,
        seen_at=seen_at,
        first_post_id=first.id if first else None,
        first_author=first.author if first else None,
        first_is_repost=bool(first and first.role),
        tied_first=counted.tied_first,
        posts=counted.posts,
        size=counted.posts,
        distinct_texts=counted.texts,
        distinct_authors=counted.authors,
        burst=row.burst,
        sizes=counted.sizes,
        example_ids=[post.id for post in view.load_posts(counted.examples).values()],
        parent_id=row.parent.hex() if row.parent else None,
        child_ids=[key.hex() for key in row.children],
        merged_into=row.merged_into.hex() if row.merged_into else None,
    )
