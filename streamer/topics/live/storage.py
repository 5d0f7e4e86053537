"""Reads and writes topics in Redis."""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import Literal

import numpy as np
from msgspec import msgpack

from streamer.events import TopicEvent
from streamer.store.store import Store
from streamer.store.tables import Write, in_parts
from streamer.store.view import Transaction, View
from streamer.times import to_datetime
from streamer.topics.live.baseline import Baseline
from streamer.topics.live.keys import TopicKeys
from streamer.topics.live.schema import MEMBER, Followed, Mark, MonitorState, Roll, TopicRow
from streamer.topics.live.story import Notice, Story

Order = Literal["latest", "size"]

_PRUNED_PER_COMMIT = 1_000
_ROWS_PER_READ = 200
_ROLL_BYTES_PER_READ = 20_000 * MEMBER.itemsize

_decode_row = msgpack.Decoder(TopicRow).decode


class TopicStorage:
    """Its `*_writes` methods only prepare what `commit` saves."""

    def __init__(self, store: Store) -> None:
        self._store, self._keys, self._call = store, TopicKeys(store.keys), store.connection.call

    def version(self) -> int:
        return int(self._field(b"version") or 0)

    def state(self) -> MonitorState:
        return msgpack.decode(stored, type=MonitorState) if (stored := self._field(b"state")) else MonitorState()

    def purged(self) -> Mark | None:
        return self.state().purged

    def baseline(self) -> Baseline:
        return Baseline.decode(stored) if (stored := self._field(b"baseline")) else Baseline()

    def stories(self, keys: list[bytes]) -> list[Story]:
        return [
            Story(row, msgpack.decode(stored, type=Followed), self.roll(row.key).tobytes())
            for row in self.rows(keys)
            if (stored := self._field(b"topic:" + row.key))
        ]

    def count(self) -> int:
        return int(self._call("HLEN", self._keys.rows))

    def rows(self, keys: Sequence[bytes]) -> list[TopicRow]:
        replies = self._store.connection.run([("HMGET", self._keys.rows, *part) for part in in_parts(list(keys))])
        return [_decode_row(row) for reply in replies for row in reply if row]

    def live_rows(self, order: Order) -> list[TopicRow]:
        rows = [row for row in self.rows(self.state().followed) if row.live]
        return sorted(rows, key=lambda row: (_score(row, order), row.key), reverse=True)

    def ordered_rows(self, order: Order, least: int | None = None) -> Iterator[TopicRow]:
        """The largest or the last seen first, down to the size or the time `least`."""
        for skip in count(0, _ROWS_PER_READ):
            page = "LIMIT", skip, _ROWS_PER_READ
            keys = self._call("ZREVRANGEBYSCORE", self._list(order), "+inf", "-inf" if least is None else least, *page)
            yield from self.rows(keys)
            if len(keys) < _ROWS_PER_READ:
                return

    def roll(self, key: bytes) -> Roll:
        """In parts, so that a giant one does not hold the server."""
        name, parts = self._keys.roll(key), list[bytes]()
        for start in count(0, _ROLL_BYTES_PER_READ):
            parts.append(self._call("GETRANGE", name, start, start + _ROLL_BYTES_PER_READ - 1))
            if len(parts[-1]) < _ROLL_BYTES_PER_READ:
                break
        return np.frombuffer(b"".join(parts), MEMBER)

    def last_seen_before(self, time: int) -> list[bytes]:
        return list(
            self._call("ZRANGEBYSCORE", self._keys.by_latest, "-inf", f"({time}", "LIMIT", 0, _PRUNED_PER_COMMIT)
        )

    def commit(
        self, state: MonitorState, writes: list[Write], notices: list[Notice], counts: dict[str, int]
    ) -> list[TopicEvent] | None:
        """Saves a state with its writes and events, in one step. None if another monitor has saved this version."""
        own: Write = 0, ("HSET", self._keys.monitor, "version", state.version, "state", msgpack.encode(state))
        events = _events(self._store.view(), notices)

        def work(transaction: Transaction) -> list[TopicEvent] | None:
            if self.version() != state.version - 1:
                return None
            transaction.other_writes += [own, *writes]
            transaction.events += events
            transaction.counts.update(counts)
            return events

        return self._store.transact(work)

    def baseline_writes(self, baseline: Baseline) -> Iterator[Write]:
        yield 0, ("HSET", self._keys.monitor, "baseline", baseline.encode())

    def story_writes(self, story: Story) -> Iterator[Write]:
        """A live topic's new members are appended. An ended one's are written anew, which frees their spare room."""
        row, key = story.counted(), story.row.key
        yield 0, ("HSET", self._keys.monitor, b"topic:" + key, msgpack.encode(story.followed))
        if story.stored and row.live:
            fresh = bytes(story.members[story.stored :])
            yield self._keys.shard(key), ("SETRANGE", self._keys.roll(key), story.stored, fresh)
            yield from self._row_writes(row)
        else:
            yield from self.topic_writes(row, story.roll)

    def topic_writes(self, row: TopicRow, roll: Roll) -> Iterator[Write]:
        if len(roll):
            yield self._keys.shard(row.key), ("SET", self._keys.roll(row.key), roll.tobytes())
            yield from self._row_writes(row)
        else:
            yield from self.removal_writes(row.key)

    def unfollowing_writes(self, key: bytes) -> Iterator[Write]:
        yield 0, ("HDEL", self._keys.monitor, b"topic:" + key)

    def removal_writes(self, key: bytes) -> Iterator[Write]:
        yield self._keys.shard(key), ("UNLINK", self._keys.roll(key))
        yield 0, ("HDEL", self._keys.rows, key)
        yield 0, ("ZREM", self._keys.by_latest, key)
        yield 0, ("ZREM", self._keys.by_size, key)

    def _row_writes(self, row: TopicRow) -> Iterator[Write]:
        yield 0, ("HSET", self._keys.rows, row.key, msgpack.encode(row))
        yield 0, ("ZADD", self._keys.by_latest, str(row.tally.seen_at), row.key)
        yield 0, ("ZADD", self._keys.by_size, row.tally.posts, row.key)

    def _list(self, order: Order) -> bytes:
        return self._keys.by_size if order == "size" else self._keys.by_latest

    def _field(self, name: bytes) -> bytes | None:
        stored: bytes | None = self._call("HGET", self._keys.monitor, name)
        return stored


def event_time(event: TopicEvent) -> int:
    """Also where the posts have no times of their own."""
    return int(event.event_id.removeprefix(f"{event.topic_id}-").rsplit("-", 2)[0])


def _score(row: TopicRow, order: Order) -> int:
    return row.tally.posts if order == "size" else row.tally.seen_at


def _events(view: View, notices: list[Notice]) -> list[TopicEvent]:
    posts = view.load_posts(key for notice in notices for key in notice.row.tally.examples)
    return [_event(notice, [posts[key].id for key in notice.row.tally.examples if key in posts]) for notice in notices]


def _event(notice: Notice, example_ids: list[str]) -> TopicEvent:
    row, tally = notice.row, notice.row.tally
    return TopicEvent(
        event=notice.change,
        event_id=f"{row.key.hex()}-{notice.at}-{tally.posts}.{len(row.children)}-{notice.change}",
        at=to_datetime(notice.at) if row.timed else None,
        topic_id=row.key.hex(),
        terms=[word.text for word in row.name],
        size=tally.posts,
        distinct_texts=tally.texts,
        distinct_authors=tally.authors,
        burst=row.burst,
        example_ids=example_ids,
        related_ids=[key.hex() for key in notice.related],
        latest_terms=[word.text for word in row.latest],
    )
