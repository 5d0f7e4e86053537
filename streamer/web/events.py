"""The store's feed as server-sent events. An event's id is its place in the feed, so a client can resume from it."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Collection, Iterator
from itertools import islice
from typing import Literal

from msgspec import json, structs
from starlette.concurrency import run_in_threadpool

from streamer.copies.cascades.events import withdrawal
from streamer.copies.tracer import Tracer
from streamer.errors import StreamerError
from streamer.events import Event, GroupEvent
from streamer.groups.reading import Groups
from streamer.store.outbox import News
from streamer.store.view import View
from streamer.topics.queries import as_it_stands
from streamer.web.guard import caller

EventType = Literal["copy", "cascade", "topic", "group", "alert", "decision"]

EVENT_ID = r"^\d{1,18}-\d{1,18}(\.\d{1,9})?$"
"""A feed entry, and how many of its events were sent, if not all."""

_FEED_START = "0-0"
_POLL_SECONDS = 0.2
_HEARTBEAT_SECONDS = 10
_ENTRIES_PER_READ = 10
_ACCOUNTS_IN_EVENT = 100


class Subscription:
    def __init__(self, tracer: Tracer, types: Collection[EventType], last_event_id: str | None) -> None:
        self._tracer = tracer
        self._feed = tracer.store.feed
        self._types = types
        self._is_admitted = caller.get().is_still_admitted
        self._place, _, sent = (last_event_id or self._feed.position()).partition(".")
        self._opening = b"retry: 1000\n" + _frame("open", last_event_id or self._place, {})
        if last_event_id and self._place != _FEED_START:
            self._opening += self._rest_of_entry(int(sent) if sent else None)

    async def frames(self, stopping: Callable[[], bool]) -> AsyncIterator[bytes]:
        yield self._opening
        sent_at = time.monotonic()
        while not stopping():
            try:
                frames = await run_in_threadpool(self._read)
            except StreamerError as error:
                yield b"event: unavailable\ndata: %b\n\n" % json.encode({"detail": str(error)})
                return
            if frames is None:
                return
            if frames or time.monotonic() - sent_at > _HEARTBEAT_SECONDS:
                yield frames or b":\n\n"
                sent_at = time.monotonic()
            else:
                await asyncio.sleep(_POLL_SECONDS)

    def _rest_of_entry(self, sent: int | None) -> bytes:
        found = self._feed.after(_just_before(self._place), 1)
        if not found or found[0][0] != self._place:
            self._place = _FEED_START
            return _frame("gap", _FEED_START, {"detail": "The feed no longer goes back that far: read the lists anew."})
        return b"" if sent is None else self._frames(*found[0], sent)

    def _read(self) -> bytes | None:
        """None once the caller's token has been removed."""
        entries = self._feed.after(self._place, _ENTRIES_PER_READ)
        if not self._is_admitted():
            return None
        self._place = entries[-1][0] if entries else self._place
        return b"".join(self._frames(place, news) for place, news in entries)

    def _frames(self, place: str, news: News, sent: int = 0) -> bytes:
        numbered = islice(enumerate(events_of(self._tracer, news, self._types), 1), sent, None)
        frames = [_frame(name, f"{place}.{n}", event) for n, (name, event) in numbered if event and name in self._types]
        # An id alone moves the client's place on, past what it did not ask for.
        return b"".join(frames) or b"id: %b\n\n" % place.encode()


def events_of(tracer: Tracer, news: News, types: Collection[EventType]) -> Iterator[tuple[EventType, Event | None]]:
    """As they stand now. One whose post has gone is None, so that the others keep their numbers."""
    view = tracer.store.view()
    posts = view.load_posts(news.copies if "copy" in types else ())
    copies = {event.post_id: event for event in tracer.events(view, posts.values())}
    for key in news.copies:
        post = posts.get(key)
        yield "copy", (copies.get(post.id) or (withdrawal(post) if post.revision else None)) if post else None
    named = [name for event in news.cascades for name in (event.origin_id, event.post_id) if name]
    view.posts.load(map(bytes.fromhex, named + [name for event in news.topics for name in event.example_ids]))
    for cascade in news.cascades:
        unmasked = structs.replace(
            cascade, origin_id=_post_id(view, cascade.origin_id), post_id=_post_id(view, cascade.post_id)
        )
        yield "cascade", None if cascade.post_id and not unmasked.post_id else unmasked
    for topic in news.topics if "topic" in types else ():
        examples = [post_id for name in topic.example_ids if (post_id := _post_id(view, name))]
        yield "topic", as_it_stands(tracer.store, structs.replace(topic, example_ids=examples))
    for group in news.groups if "group" in types else ():
        yield "group", _with_names(Groups(tracer.store), group)
    for review in news.reviews:
        yield review.event, review


def _with_names(groups: Groups, event: GroupEvent) -> GroupEvent | None:
    if not (group := groups.find(event.group_id)) or not (case := groups.case(group.group_id)):
        return None
    members = case.members(range(min(group.accounts, _ACCOUNTS_IN_EVENT))).values()
    return structs.replace(event, accounts=[member.author for member in members], example_ids=group.example_ids)


def _post_id(view: View, masked: str | None) -> str | None:
    post = view.post(bytes.fromhex(masked)) if masked else None
    return post.id if post else None


def _just_before(place: str) -> str:
    milliseconds, sequence = map(int, place.split("-"))
    return f"{milliseconds}-{sequence - 1}" if sequence else f"{max(0, milliseconds - 1)}-{2**63}"


def _frame(name: str, event_id: str, data: object) -> bytes:
    return b"event: %b\nid: %b\ndata: %b\n\n" % (name.encode(), event_id.encode(), json.encode(data))
