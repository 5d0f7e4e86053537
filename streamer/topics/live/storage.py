"""Reads and writes topics in Redis."""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import Literal

from msgspec import msgpack

from streamer.events import TopicEvent
from streamer.store.keys import TOPIC_STEPS
from streamer.store.store import Store
from streamer.store.tables import Write, in_parts
from streamer.store.view import Transaction, View
from streamer.times import to_datetime
from streamer.topics.live.findings import Findings, Notice
from streamer.topics.live.schema import Mark, MonitorState, Step, TopicRow

Order = Literal["latest", "size"]

_PRUNED_PER_COMMIT = 1_000
_ROWS_PER_READ = 200
_STEPS_PER_READ = 50

_decode_row = msgpack.Decoder(TopicRow).decode
_decode_step = msgpack.Decoder(Step).decode


class TopicStorage:
    """What readers need of the monitor's state is also kept beside it, since the whole is large."""

    def __init__(self, store: Store) -> None:
        self._store, self._keys, self._call = store, store.keys, store.connection.call

    def version(self) -> int:
        return int(self._field("version") or 0)

    def state(self) -> MonitorState:
        return msgpack.decode(stored, type=MonitorState) if (stored := self._field("state")) else MonitorState()

    def purged(self) -> Mark | None:
        mark: Mark | None = msgpack.decode(stored, type=Mark | None) if (stored := self._field("purged")) else None
        return mark

    def rows(self, keys: Sequence[bytes]) -> list[TopicRow]:
        replies = self._store.connection.run([("HMGET", self._keys.topics, *part) for part in in_parts(list(keys))])
        return [_decode_row(row) for reply in replies for row in reply if row]

    def live_rows(self, order: Order) -> list[TopicRow]:
        rows = self.rows(msgpack.decode(stored) if (stored := self._field("live")) else [])
        return sorted(rows, key=lambda row: (row.posts if order == "size" else row.seen_at, row.key), reverse=True)

    def ordered_rows(self, order: Order, least: int | None = None) -> Iterator[TopicRow]:
        """The largest or the last seen first, down to the size or the time `least`."""
        name = self._keys.topics_by_size if order == "size" else self._keys.topics_by_latest
        for skip in count(0, _ROWS_PER_READ):
            page = "LIMIT", skip, _ROWS_PER_READ
            keys = self._call("ZREVRANGEBYSCORE", name, "+inf", "-inf" if least is None else least, *page)
            yield from self.rows(keys)
            if len(keys) < _ROWS_PER_READ:
                return

    def steps(self, key: bytes) -> list[Step]:
        steps: list[Step] = []
        while True:
            after = f"({steps[-1].run_at}" if steps else "-inf"
            name = self._keys.group(TOPIC_STEPS, key)
            page = self._call("ZRANGEBYSCORE", name, after, "+inf", "LIMIT", 0, _STEPS_PER_READ)
            steps += map(_decode_step, page)
            if len(page) < _STEPS_PER_READ:
                return steps

    def commit(self, after_version: int, state: MonitorState, findings: Findings) -> list[TopicEvent] | None:
        """Saves findings and their events in one step. None if another monitor has committed since `after_version`."""
        writes = [self._state_write(state), *self._topic_writes(findings), *self._expiry(state, findings)]

        def work(transaction: Transaction) -> list[TopicEvent] | None:
            if self.version() != after_version:
                return None
            events = _events(transaction, findings.notices)
            transaction.other_writes += writes
            transaction.events += events
            transaction.counts.update(findings.counts)
            return events

        return self._store.transact(work)

    def _field(self, name: str) -> bytes | None:
        stored: bytes | None = self._call("HGET", self._keys.monitor, name)
        return stored

    def _state_write(self, state: MonitorState) -> Write:
        fields = {"state": state, "live": [topic.row.key for topic in state.live], "purged": state.purged}
        encoded = [part for name, value in fields.items() for part in (name.encode(), msgpack.encode(value))]
        return 0, ("HSET", self._keys.monitor, "version", state.version, *encoded)

    def _topic_writes(self, findings: Findings) -> Iterator[Write]:
        for (key, run_at), step in findings.steps.items():
            yield self._on_steps("ZREMRANGEBYSCORE", key, str(run_at), str(run_at))
            if step:
                yield self._on_steps("ZADD", key, str(run_at), msgpack.encode(step))
        for key, row in findings.rows.items():
            if row is None:
                yield from self._removal(key)
            else:
                yield 0, ("HSET", self._keys.topics, key, msgpack.encode(row))
                yield 0, ("ZADD", self._keys.topics_by_latest, str(row.seen_at), key)
                yield 0, ("ZADD", self._keys.topics_by_size, row.posts, key)

    def _expiry(self, state: MonitorState, findings: Findings) -> Iterator[Write]:
        if self._store.retention is None or state.ran_at is None:
            return
        too_old = "-inf", f"({state.ran_at - self._store.retention}"
        for key in findings.rows:
            yield self._on_steps("ZREMRANGEBYSCORE", key, *too_old)
        for key in self._call("ZRANGEBYSCORE", self._keys.topics_by_latest, *too_old, "LIMIT", 0, _PRUNED_PER_COMMIT):
            if key not in findings.rows:
                yield from self._removal(key)

    def _removal(self, key: bytes) -> Iterator[Write]:
        yield self._on_steps("UNLINK", key)
        yield 0, ("HDEL", self._keys.topics, key)
        yield 0, ("ZREM", self._keys.topics_by_latest, key)
        yield 0, ("ZREM", self._keys.topics_by_size, key)

    def _on_steps(self, command: str, key: bytes, *arguments: str | bytes) -> Write:
        return self._keys.shard_of[key[0]], (command, self._keys.group(TOPIC_STEPS, key), *arguments)


def run_time(event: TopicEvent) -> int:
    """Of the run that an event came from."""
    return int(event.event_id.removeprefix(f"{event.topic_id}-").removesuffix(f"-{event.event}"))


def _events(view: View, notices: list[Notice]) -> list[TopicEvent]:
    posts = view.load_posts(key for notice in notices for key in notice.portrait.examples)
    return [
        TopicEvent(
            event=notice.change,
            event_id=f"{notice.topic.hex()}-{notice.run_at}-{notice.change}",
            at=None if notice.at is None else to_datetime(notice.at),
            topic_id=notice.topic.hex(),
            terms=notice.portrait.words,
            size=notice.portrait.size,
            distinct_texts=notice.portrait.distinct_texts,
            distinct_authors=notice.portrait.distinct_authors,
            burst=notice.portrait.burst,
            example_ids=[posts[key].id for key in notice.portrait.examples if key in posts],
            related_ids=[key.hex() for key in notice.related],
        )
        for notice in notices
    ]
