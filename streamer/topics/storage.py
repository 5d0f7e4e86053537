"""Reads and writes topics in Redis."""

from collections.abc import Iterator, Sequence

from msgspec import msgpack

from streamer.events import TopicEvent
from streamer.store.keys import TOPIC_STEPS
from streamer.store.store import Store
from streamer.store.tables import Write, in_parts
from streamer.store.view import Transaction, View
from streamer.times import to_datetime
from streamer.topics.schema import MonitorState, Step, TopicRow
from streamer.topics.tracking import Findings, Notice

_PRUNED_PER_COMMIT = 1_000

_decode_row = msgpack.Decoder(TopicRow).decode
_decode_step = msgpack.Decoder(Step).decode


class TopicStorage:
    def __init__(self, store: Store) -> None:
        self._store, self._keys, self._call = store, store.keys, store.connection.call

    def runs(self) -> int:
        return int(self._call("HGET", self._keys.monitor, "runs") or 0)

    def state(self) -> MonitorState:
        stored = self._call("HGET", self._keys.monitor, "state")
        return msgpack.decode(stored, type=MonitorState) if stored else MonitorState()

    def live_keys(self) -> list[bytes]:
        return split_keys(self._call("HGET", self._keys.monitor, "live") or b"")

    def rows(self, keys: Sequence[bytes]) -> list[TopicRow]:
        replies = self._store.connection.run([("HMGET", self._keys.topics, *part) for part in in_parts(list(keys))])
        return [_decode_row(row) for reply in replies for row in reply if row]

    def steps(self, key: bytes) -> list[Step]:
        return list(map(_decode_step, self._call("ZRANGE", self._keys.group(TOPIC_STEPS, key), 0, -1)))

    def commit(self, after_runs: int, state: MonitorState, findings: Findings) -> list[TopicEvent] | None:
        """Saves some runs and their events in one step. None if another monitor has committed since `after_runs`."""
        writes = [*self._state_writes(state), *self._topic_writes(findings), *self._expiry(state, findings)]

        def work(transaction: Transaction) -> list[TopicEvent] | None:
            if self.runs() != after_runs:
                return None
            events = _events(transaction, findings.notices)
            transaction.other_writes += writes
            transaction.events += events
            transaction.counts.update(findings.counts)
            return events

        return self._store.transact(work)

    def _state_writes(self, state: MonitorState) -> Iterator[Write]:
        live = b"".join(topic.row.key for topic in state.live)
        yield 0, ("HSET", self._keys.monitor, "runs", state.runs, "live", live, "state", msgpack.encode(state))

    def _topic_writes(self, findings: Findings) -> Iterator[Write]:
        keys = self._keys
        for key, row in findings.rows.items():
            yield 0, ("HSET", keys.topics, key, msgpack.encode(row))
            yield 0, ("ZADD", keys.topics_by_latest, str(row.seen_at), key)
            yield 0, ("ZADD", keys.topics_by_size, row.posts, key)
        for key, step in findings.steps:
            yield self._on_steps("ZADD", key, str(step.at), msgpack.encode(step))

    def _expiry(self, state: MonitorState, findings: Findings) -> Iterator[Write]:
        if self._store.retention is None or state.ran_at is None:
            return
        keys, horizon = self._keys, state.ran_at - self._store.retention
        for key in findings.rows:
            yield self._on_steps("ZREMRANGEBYSCORE", key, "-inf", f"({horizon}")
        old = self._call("ZRANGEBYSCORE", keys.topics_by_latest, "-inf", f"({horizon}", "LIMIT", 0, _PRUNED_PER_COMMIT)
        for key in old:
            if key not in findings.rows:
                yield self._on_steps("UNLINK", key)
                yield 0, ("HDEL", keys.topics, key)
                yield 0, ("ZREM", keys.topics_by_latest, key)
                yield 0, ("ZREM", keys.topics_by_size, key)

    def _on_steps(self, command: str, key: bytes, *arguments: str | bytes) -> Write:
        return self._keys.shard_of[key[0]], (command, self._keys.group(TOPIC_STEPS, key), *arguments)


def split_keys(joined: bytes) -> list[bytes]:
    return [joined[start : start + 8] for start in range(0, len(joined), 8)]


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
