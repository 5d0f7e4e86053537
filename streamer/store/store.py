"""One namespace on one Redis: opening it, reading it, and changing it in transactions."""

import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import TypeVar

from msgspec import json, msgpack

from streamer.errors import StoreBehindError, StoreDamagedError, StoreMismatchError, StoreUnavailableError
from streamer.store import keys as names
from streamer.store.authors import AuthorIndex
from streamer.store.connection import Connection
from streamer.store.embedded import EmbeddedServer
from streamer.store.journal import Journal, State, Step, decode_state
from streamer.store.keys import FORMAT_VERSION, Keys
from streamer.store.outbox import Feed, Outbox
from streamer.store.own_writes import OwnWrites
from streamer.store.postings import Postings
from streamer.store.settings import UNLIMITED, StoreSettings
from streamer.store.tables import in_parts
from streamer.store.timeline import Timeline
from streamer.store.view import Transaction, View
from streamer.times import format_duration, parse_duration

Result = TypeVar("Result")

LIVE_RETENTION = "7d"
_DEFAULT_SHARDS = 12  # divides evenly among 2, 3, 4, 6 or 12 nodes
_LEASE_SECONDS = 5.0


class Store:
    """Safe to share between threads. With no `default_retention`, the choice is left to whoever first adds posts."""

    def __init__(self, url: str, settings: StoreSettings, default_retention: str | None = LIVE_RETENTION) -> None:
        self.url = url
        self.namespace = settings.namespace
        self.connection = Connection(url)
        self.keeps_feed = True
        self._refuse_eviction()
        self.keys = Keys(settings.namespace)
        self._agreed: dict[str, object] = {}
        retention = settings.retention and _spelt_alike(settings.retention)
        agreed = self.agree(
            {"format": FORMAT_VERSION, "shards": settings.shards, "retention": retention},
            {"shards": _DEFAULT_SHARDS, "retention": default_retention},
        )
        self.retention = None if agreed["retention"] in (None, UNLIMITED) else parse_duration(str(agreed["retention"]))
        self.keys = Keys(settings.namespace, int(str(agreed["shards"])))
        self._begin_life()

    def agree(self, wanted: Mapping[str, object], defaults: Mapping[str, object]) -> dict[str, object]:
        """Settings that belong to the store. The first process fixes them; None accepts what it chose."""
        meta = self.keys.meta
        offers = {name: defaults.get(name) if value is None else value for name, value in wanted.items()}
        offers = {name: value for name, value in offers.items() if value is not None}
        *_, stored = self.connection.run(
            [*(("HSETNX", meta, name, json.encode(value)) for name, value in offers.items()), ("HMGET", meta, *wanted)]
        )
        agreed = {name: json.decode(value or "null") for name, value in zip(wanted, stored, strict=True)}
        for name, value in wanted.items():
            if value is not None and value != agreed[name]:
                raise StoreMismatchError(_disagreement(name, agreed[name], value))
        self._agreed |= agreed
        return agreed

    def view(self) -> View:
        return View(self.connection, self.keys)

    def state(self) -> State:
        return self.begin().state

    def counts(self) -> dict[str, int]:
        return {name.decode(): int(count) for name, count in self.connection.call("HGETALL", self.keys.counts).items()}

    def offsets(self) -> dict[str, int]:
        """What callers have recorded of their progress, in the same commits as its effects."""
        return {name.decode(): int(at) for name, at in self.connection.call("HGETALL", self.keys.offsets).items()}

    def require_offsets(self, least: Mapping[str, int]) -> None:
        saved = self.connection.call("HMGET", self.keys.offsets, *least)
        if any(int(at or 0) < wanted for at, wanted in zip(saved, least.values(), strict=True)):
            raise StoreBehindError(f"Redis at {self.connection.address} lacks records that came before these")

    def begin(self) -> Transaction:
        """A transaction to work in ahead of the lock. `transact` carries on with it if nothing else was committed."""
        state, unfinished = self.connection.run([("HGET", self.keys.meta, "state"), ("EXISTS", self.keys.journal)])
        if state is None:
            raise StoreDamagedError(f"Redis at {self.connection.address} has lost the store: it is empty")
        return self._transaction(state, settled=not unfinished)

    def transact(
        self,
        work: Callable[[Transaction], Result],
        ahead: Transaction | None = None,
        meanwhile: Callable[[Result], object] = lambda result: None,
    ) -> Result:
        """Runs `work` under the lock and commits what it changed. It may run again, on a new transaction.

        `meanwhile` is called with its result while Redis applies the commit.
        """
        lease = _LEASE_SECONDS
        while True:
            journal = Journal(self.connection, self.keys)
            try:
                basis = journal.lock(lease)
                if ahead is None or ahead.basis != basis:
                    ahead = self._transaction(basis)
                outcome = self._attempt(work, ahead, journal, basis)
                if outcome:
                    journal.apply(outcome[1], partial(meanwhile, outcome[0]))
            except BaseException:
                with suppress(StoreUnavailableError):
                    journal.release()
                raise
            journal.release(ahead.state if outcome else None)
            if outcome:
                return outcome[0]
            ahead, lease = None, lease * 2

    def keep_outbox(self) -> None:
        """From now on, every writer leaves its events in the outbox. Whoever asks for this must deliver them."""
        if not self.state().keeps_outbox:
            self.transact(lambda transaction: setattr(transaction.state, "keeps_outbox", True))

    def clear(self) -> None:
        """Empties the store, but for its settings and its watchlist."""
        self.connection.call("HDEL", self.keys.meta, "state")
        spared = (self.keys.meta, self.keys.watchlist, self.keys.kept(b""))
        for part in in_parts([key for key in self.connection.scan(self.keys.everything) if not key.startswith(spared)]):
            self.connection.run([("UNLINK", key) for key in part])
        self.agree(self._agreed, {})
        self._begin_life()

    def used_memory(self) -> int:
        return sum(report["used_memory"] for report in self.connection.memory_reports())

    def free_memory(self) -> int:
        """Up to each server's limit, or without one its machine's memory."""
        reports = self.connection.memory_reports()
        return sum(
            (one.get("maxmemory") or one.get("total_system_memory") or 1 << 50) - one["used_memory"] for one in reports
        )

    def close(self) -> None:
        self.connection.close()

    def _transaction(self, basis: bytes, *, settled: bool = True) -> Transaction:
        state, own = decode_state(basis), self._own_writes
        alone = state.birth == own.birth and not state.shared
        return Transaction(self.connection, self.keys, state, basis if settled else None, own if alone else None)

    def _attempt(
        self, work: Callable[[Transaction], Result], transaction: Transaction, journal: Journal, basis: bytes
    ) -> tuple[Result, list[Step]] | None:
        try:
            result = work(transaction)
        except KeyError:
            if self.begin().basis == basis:
                raise
            return None  # the lease ran out, and a row went from under it
        transaction.note_writer()
        writes = list(transaction.writes())
        if transaction.events and transaction.state.keeps_outbox:
            writes.append(self.outbox.addition(transaction.commit_number, transaction.events))
        if (transaction.events or transaction.copied) and self.keeps_feed:
            writes += self.feed.addition(transaction.copied, transaction.events)
        transaction.await_indexing()
        steps = journal.decide(basis, transaction.state, writes)
        return None if steps is None else (result, steps)

    def _begin_life(self) -> None:
        connection, keys = self.connection, self.keys
        self._own_writes = OwnWrites(birth := uuid.uuid4().hex)
        connection.call("HSETNX", keys.meta, "state", msgpack.encode(State([0] * len(keys.steps), birth)))
        self.window_index = Postings(connection, keys, names.WINDOW_INDEX)
        self.author_index = AuthorIndex(Postings(connection, keys, names.AUTHOR_INDEX))
        self.timeline = Timeline(connection, keys.timeline, self.retention)
        self.deletions = Timeline(connection, keys.deletions, self.retention)
        self.outbox = Outbox(connection, keys)
        self.feed = Feed(connection, keys)

    def _refuse_eviction(self) -> None:
        # The volatile policies take only keys that expire anyway, and the store can lose those.
        for report in self.connection.memory_reports():
            if str(policy := report.get("maxmemory_policy")).startswith("allkeys"):
                raise StoreMismatchError(
                    f"Redis at {self.connection.address} has maxmemory-policy {policy}, and would silently drop parts"
                    " of the index when full: set it to noeviction"
                )


@contextmanager
def open_store(settings: StoreSettings, default_retention: str | None = LIVE_RETENTION) -> Iterator[Store]:
    """The store that the settings name, on a private server if they name none."""
    with ExitStack() as stack:
        url = settings.redis
        if not url:
            server = EmbeddedServer(settings.data)
            stack.callback(server.stop)
            url = server.wait()
        store = Store(url, settings, default_retention)
        stack.callback(store.close)
        yield store


def _spelt_alike(retention: str) -> str:
    return retention if retention == UNLIMITED else format_duration(parse_duration(retention))


def _disagreement(name: str, stored: object, wanted: object) -> str:
    if name == "format":
        return f"this store has format {stored}, and this version of Streamer reads format {wanted}: upgrade Streamer"
    made = "another --ignore list" if name == "ignore" else f"--{name} {stored}, not {wanted}"
    return f"this store was made with {made}: leave the setting out to use the store's, or choose another --namespace"
