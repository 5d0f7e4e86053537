"""Events on their way out: the outbox, which holds them until Kafka has, and the feed, which dashboards follow."""

import time
from collections.abc import Iterator, Sequence

import zstandard
from msgspec import Struct, field, msgpack, structs

from streamer.events import CascadeEvent, CopyEvent, Event, GroupEvent, ReviewEvent, TopicEvent
from streamer.store.connection import Connection
from streamer.store.keys import Keys, digest
from streamer.store.tables import Write

FEED_SECONDS = 15 * 60
_FEED_ENTRIES = 10_000


class Parcel(Struct, array_like=True):
    """The events of one commit that a redelivery would not bring back."""

    sent_at: float
    copies: list[CopyEvent]
    cascades: list[CascadeEvent]
    topics: list[TopicEvent]
    groups: list[GroupEvent] = field(default_factory=list)
    reviews: list[ReviewEvent] = field(default_factory=list)

    @property
    def events(self) -> list[Event]:
        return [*self.copies, *self.cascades, *self.topics, *self.groups, *self.reviews]


class News(Struct, array_like=True):
    """All the events of one commit. Posts are named by key, in hex within events, so a deletion needs no rewriting."""

    copies: list[bytes]
    cascades: list[CascadeEvent]
    topics: list[TopicEvent]
    groups: list[GroupEvent] = field(default_factory=list)
    reviews: list[ReviewEvent] = field(default_factory=list)


class Outbox:
    def __init__(self, connection: Connection, keys: Keys) -> None:
        self._connection = connection
        self._name = keys.outbox

    def addition(self, commit: int, events: Sequence[Event]) -> Write:
        parcel = Parcel(
            time.time(),
            [event for event in events if isinstance(event, CopyEvent)],
            [event for event in events if isinstance(event, CascadeEvent)],
            [event for event in events if isinstance(event, TopicEvent)],
            [event for event in events if isinstance(event, GroupEvent)],
            [event for event in events if isinstance(event, ReviewEvent)],
        )
        return 0, ("HSET", self._name, commit, msgpack.encode(parcel))

    def pending(self, older_than_seconds: float = 0) -> dict[int, list[Event]]:
        """Undelivered events by their receipt, oldest first. Leave young ones to the process that made them."""
        receipts = sorted(map(int, self._connection.call("HKEYS", self._name)))
        found = self._connection.run([("HGET", self._name, receipt) for receipt in receipts])
        parcels = {
            receipt: msgpack.decode(raw, type=Parcel) for receipt, raw in zip(receipts, found, strict=True) if raw
        }
        due = time.time() - older_than_seconds
        return {
            key: parcel.events for key, parcel in parcels.items() if not older_than_seconds or parcel.sent_at <= due
        }

    def oldest(self) -> float | None:
        """When the longest waiting events were made."""
        first = min(map(int, self._connection.call("HKEYS", self._name)), default=None)
        raw = None if first is None else self._connection.call("HGET", self._name, first)
        return msgpack.decode(raw, type=Parcel).sent_at if raw else None

    def removal(self) -> Write:
        return 0, ("UNLINK", self._name)

    def delivered(self, *receipts: int) -> None:
        if receipts:
            self._connection.call("HDEL", self._name, *receipts)


class Feed:
    def __init__(self, connection: Connection, keys: Keys) -> None:
        self._connection = connection
        self._name = keys.feed

    def addition(self, copies: list[bytes], events: Sequence[Event]) -> Iterator[Write]:
        news = News(
            copies + [digest(event.post_id) for event in events if isinstance(event, CopyEvent)],
            [
                structs.replace(event, origin_id=_masked(event.origin_id), post_id=_masked(event.post_id))
                for event in events
                if isinstance(event, CascadeEvent)
            ],
            [
                structs.replace(event, example_ids=[digest(example).hex() for example in event.example_ids])
                for event in events
                if isinstance(event, TopicEvent)
            ],
            [structs.replace(event, accounts=[], example_ids=[]) for event in events if isinstance(event, GroupEvent)],
            [event for event in events if isinstance(event, ReviewEvent)],
        )
        packed = zstandard.compress(msgpack.encode(news), 1)
        yield 0, ("XADD", self._name, "MAXLEN", "~", _FEED_ENTRIES, "*", "news", packed)
        yield 0, ("XTRIM", self._name, "MINID", round((time.time() - FEED_SECONDS) * 1000))
        yield 0, ("EXPIRE", self._name, FEED_SECONDS)

    def position(self) -> str:
        """Where to start reading to get only what comes next."""
        last = self._connection.call("XREVRANGE", self._name, "+", "-", "COUNT", 1)
        return str(last[0][0].decode()) if last else "0-0"

    def after(self, position: str, most: int = 50) -> list[tuple[str, News]]:
        entries = self._connection.call("XRANGE", self._name, f"({position}", "+", "COUNT", most)
        return [(place.decode(), _unpacked(fields[b"news"])) for place, fields in entries]


def _unpacked(news: bytes) -> News:
    return msgpack.decode(zstandard.decompress(news), type=News)


def _masked(post_id: str | None) -> str | None:
    return None if post_id is None else digest(post_id).hex()
