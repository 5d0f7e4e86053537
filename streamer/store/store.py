"""One namespace on one Redis: opening it, reading it, and changing it in transactions."""

import math
import time
import uuid
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import TypeVar

from msgspec import json, msgpack

from streamer.errors import StoreDamagedError, StoreMismatchError, StoreOutdatedError, StoreUnavailableError
from streamer.store.authors import AuthorIndex
from streamer.store.blocks import Unpacked
from streamer.store.connection import Connection, even_when_full
from streamer.store.journal import STATE_FIELD, Journal, State, Step, decode_state, in_steps
from streamer.store.keys import FORMAT_VERSION, Keys
from streamer.store.line import Line
from streamer.store.outbox import Feed, Outbox
from streamer.store.postings import Postings
from streamer.store.retention import apply_retention
from streamer.store.settings import UNLIMITED, StoreSettings
from streamer.store.tables import in_parts
from streamer.store.timeline import Timeline
from streamer.store.view import Transaction, View
from streamer.times import format_duration, parse_duration

Result = TypeVar("Result")

LIVE_RETENTION = "7d"
UPGRADING_FIELD = "format 1 state"  # among the store's settings, until its upgrade is finished
_DEFAULT_SHARDS = 12  # divides evenly among 2, 3, 4, 6 or 12 nodes
_LEASE_SECONDS = 5.0
_RETENTION_READ_SECONDS = 0.5


class StartOver(Exception):
    """Raised by a transaction's work, to be run again on a new one."""


class Store:
    """Safe to share between threads. With no `default_retention`, the choice is left to whoever first adds posts."""

    def __init__(
        self,
        url: str,
        settings: StoreSettings,
        default_retention: str | None = LIVE_RETENTION,
        *,
        upgrading: bool = False,
    ) -> None:
        self.namespace = settings.namespace
        self.connection = Connection(url)
        self.keeps_feed = True
        self.keeps_authors = True
        """Whether new posts are listed by author, which only a later `delete_author` needs."""
        self._refuse_eviction()
        self.keys = Keys(settings.namespace)
        if not upgrading and needs_upgrade(self.connection, settings.namespace):
            self.connection.close()
            raise StoreOutdatedError(f"the store at {self.connection.address} has format 1, and must first be upgraded")
        self._agreed: dict[str, object] = {}
        retention = settings.retention or default_retention
        agreed = self.agree(
            {"format": FORMAT_VERSION, "shards": settings.shards, "retention": None},
            {"shards": _DEFAULT_SHARDS, "retention": retention and _spelt(_length(retention))},
        )
        self.keys = Keys(settings.namespace, int(str(agreed["shards"])))
        self._retention_read_at = -math.inf
        self._longest_retention: object = None
        connection, keys = self.connection, self.keys
        self._unpacked = Unpacked()
        self.line = Line(connection, keys)
        self.window_index = Postings(connection, keys)
        self.author_index = AuthorIndex(connection, keys)
        self.timeline = Timeline(connection, keys.timeline, self._retentions)
        self.deletions = Timeline(connection, keys.deletions, self._retentions)
        self.outbox = Outbox(connection, keys)
        self.feed = Feed(connection, keys)
        self._begin_life()
        apply_retention(self, settings)

    @property
    def url(self) -> str:
        return self.connection.url

    @property
    def retention(self) -> int | None:
        """None where it is unlimited. Another process may change it."""
        return self._retentions()[0]

    def set_retention(self, retention: str) -> None:
        wanted, held = _length(retention), self._retentions()[1]
        longest = _spelt(wanted and held and max(wanted, held))
        fields = "retention", json.encode(retention), "longest_retention", json.encode(longest)
        self.transact(lambda transaction: transaction.other_writes.append((0, ("HSET", self.keys.meta, *fields))))
        self._retention_read_at = -math.inf

    def agree(self, wanted: Mapping[str, object], defaults: Mapping[str, object]) -> dict[str, object]:
        """Settings that belong to the store. The first process fixes them; None accepts what it chose."""
        meta = self.keys.meta
        offers = {name: defaults.get(name) if value is None else value for name, value in wanted.items()}
        offers = {name: value for name, value in offers.items() if value is not None}
        *_, stored = self.connection.run(
            [
                *(even_when_full("HSETNX", meta, name, json.encode(value)) for name, value in offers.items()),
                ("HMGET", meta, *wanted),
            ]
        )
        agreed = {name: json.decode(value or "null") for name, value in zip(wanted, stored, strict=True)}
        for name, value in wanted.items():
            if value is not None and value != agreed[name]:
                raise StoreMismatchError(_disagreement(name, agreed[name], value))
        self._agreed |= agreed
        return agreed

    def view(self) -> View:
        return View(self.connection, self.keys, self._unpacked)

    def blank_transaction(self, state: State) -> Transaction:
        """One that sees an empty store, needs no lock and is never committed: its writes are for a real one to take."""
        transaction = Transaction(self.connection, self.keys, self._unpacked, state)
        transaction.posts.is_blank = transaction.wordings.is_blank = transaction.cascades.is_blank = True
        return transaction

    def state(self) -> State:
        if (stored := self.connection.call("HGET", self.keys.meta, STATE_FIELD)) is None:
            raise StoreDamagedError(f"Redis at {self.connection.address} has lost the store: it is empty")
        return decode_state(stored)

    def is_applied(self, state: State) -> bool:
        """Whether this state's commit has reached every shard, so that what is read now is no older than it."""
        return not self.connection.call("HEXISTS", self.keys.journal(state.commits), state.journal)

    def counts(self) -> dict[str, int]:
        return {name.decode(): int(count) for name, count in self.connection.call("HGETALL", self.keys.counts).items()}

    def offsets(self) -> dict[str, int]:
        """What callers have recorded of their progress, in the same commits as its effects."""
        return {name.decode(): int(at) for name, at in self.connection.call("HGETALL", self.keys.offsets).items()}

    def transact(self, work: Callable[[Transaction], Result]) -> Result:
        """Runs `work` under the lock and commits what it changed. It may run again, on a new transaction."""
        lease = _LEASE_SECONDS
        while True:
            journal = Journal(self.connection, self.keys)
            try:
                basis = journal.lock(lease)
                transaction = Transaction(self.connection, self.keys, self._unpacked, decode_state(basis))
                result = work(transaction)
                if journal.commit(basis, transaction.state, self._steps(transaction)):
                    return result
            except StartOver:
                journal.release()
            except BaseException as error:
                with suppress(StoreUnavailableError):
                    journal.release()
                # A row goes from under a writer whose lease has run out.
                if not isinstance(error, LookupError) or self.state() == decode_state(basis):
                    raise
            lease *= 2

    def keep_outbox(self) -> None:
        """From now on, every writer leaves its events in the outbox. Whoever asks for this must deliver them."""
        if not self.state().keeps_outbox:
            self.transact(lambda transaction: setattr(transaction.state, "keeps_outbox", True))

    def raise_revisions(self) -> None:
        """After lost writes, revisions must pass all that were sent. None grows by a thousand a second."""

        def work(transaction: Transaction) -> None:
            transaction.state.revision_floor = max(transaction.state.revision_floor + 1, time.time_ns() // 1_000_000)

        self.transact(work)

    def clear(self) -> None:
        """Empties the store, but for its settings and what users have entered."""
        self.connection.call("HDEL", self.keys.meta, STATE_FIELD)
        spared = (self.keys.meta, self.keys.kept(b""))
        for part in in_parts([key for key in self.connection.scan(self.keys.everything) if not key.startswith(spared)]):
            self.connection.run([("UNLINK", key) for key in part])
        self.agree(dict.fromkeys(self._agreed), self._agreed)
        self._begin_life()
        self.raise_revisions()

    def used_memory(self) -> int:
        return sum(report["used_memory"] for report in self.connection.memory_reports())

    def free_memory(self) -> int:
        """Up to each server's limit, or without one its machine's memory."""
        reports = self.connection.memory_reports()
        return sum(
            (one.get("maxmemory") or one.get("total_system_memory") or 1 << 50) - one["used_memory"] for one in reports
        )

    def close(self) -> None:
        self.line.close()
        self.connection.close()

    def _retentions(self) -> tuple[int | None, int | None]:
        """The present one, and the longest that the store has had."""
        if time.monotonic() - self._retention_read_at > _RETENTION_READ_SECONDS:
            with suppress(StoreUnavailableError):
                present, longest = self.connection.call("HMGET", self.keys.meta, "retention", "longest_retention")
                if present:
                    self._agreed["retention"], self._longest_retention = map(json.decode, (present, longest or present))
            self._retention_read_at = time.monotonic()
        return _length(self._agreed["retention"]), _length(self._longest_retention)

    def _steps(self, transaction: Transaction) -> list[Step]:
        writes = list(transaction.writes())
        if transaction.events and transaction.state.keeps_outbox:
            writes.append(self.outbox.addition(transaction.commit_number, transaction.events))
        if (transaction.events or transaction.copied) and self.keeps_feed:
            writes += self.feed.addition(transaction.copied, transaction.events)
        return transaction.prepared + in_steps(writes)

    def _begin_life(self) -> None:
        state = State([0] * len(self.keys.steps), uuid.uuid4().hex)
        self.connection.run([even_when_full("HSETNX", self.keys.meta, STATE_FIELD, msgpack.encode(state))])

    def _refuse_eviction(self) -> None:
        # The volatile policies take only keys that expire anyway, and the store can lose those.
        for report in self.connection.memory_reports():
            if str(policy := report.get("maxmemory_policy")).startswith("allkeys"):
                raise StoreMismatchError(
                    f"Redis at {self.connection.address} has maxmemory-policy {policy}, and would silently drop parts"
                    " of the index when full: set it to noeviction"
                )


def needs_upgrade(connection: Connection, namespace: str) -> bool:
    version, unfinished = connection.call("HMGET", Keys(namespace).meta, "format", UPGRADING_FIELD)
    return version == b"1" or unfinished is not None


def _length(retention: object) -> int | None:
    return None if retention in (None, UNLIMITED) else parse_duration(str(retention))


def _spelt(retention: int | None) -> str:
    return format_duration(retention) if retention else UNLIMITED


def _disagreement(name: str, stored: object, wanted: object) -> str:
    if name == "format":
        return f"this store has format {stored}, and this version of Streamer reads format {wanted}: upgrade Streamer"
    made = "another --ignore list" if name == "ignore" else f"--{name} {stored}, not {wanted}"
    return f"this store was made with {made}: leave the setting out to use the store's, or choose another --namespace"
