"""What a store needs besides its batches: expiry, room in Redis, and word of what has gone or is wrong."""

import logging
import math
import time
from typing import Literal, get_args

from streamer.copies.tracer import Tracer
from streamer.copies.watermark import FEW_POSTS
from streamer.store.connection import even_when_full
from streamer.store.journal import State
from streamer.store.retention import SHED, holding
from streamer.store.store import Store
from streamer.times import format_duration, to_datetime

log = logging.getLogger(__name__)

STANDSTILL_SECONDS = 60.0

_START_SHEDDING, _STOP_SHEDDING = 0.85, 0.8  # shares of Redis's memory
_FULL = 0.99
_LEAST_SHED = 0.02  # of the posts
_SAMPLED_POSTS = 25_000
_NEVER_SHED = 1000  # with so few posts, something else has filled Redis
_LOOK_SECONDS = 0.25
_REPORT_SECONDS = 60
_SHOWN_SECONDS = 15

Subject = Literal["clock", "shards"]


def fullness(store: Store) -> float:
    """The fullest primary's share of its `maxmemory`, or without one of its machine's memory."""
    return float(
        max(
            (one["used_memory"] - one.get("mem_not_counted_for_evict", 0))
            / (one.get("maxmemory") or one.get("total_system_memory") or math.inf)
            for one in store.connection.memory_reports()
        )
    )


def show_trouble(store: Store, subject: Subject, cause: str) -> None:
    """As a lease, so that every process can tell, and it lapses by itself."""
    store.connection.run([even_when_full("SET", store.keys.lease(subject), cause, "EX", _SHOWN_SECONDS)])


def troubles(store: Store) -> dict[str, str]:
    """What makes a store that answers unhealthy. No address or post is named."""
    shown = store.connection.run([("GET", store.keys.lease(subject)) for subject in get_args(Subject)])
    found = {subject: cause.decode() for subject, cause in zip(get_args(Subject), shown, strict=True) if cause}
    if store.retention is None and fullness(store) > _FULL:
        found["memory"] = (
            "Redis is full, and a store with unlimited retention drops no post, so it takes none:"
            " raise maxmemory, or give a --retention"
        )
    return found


class Upkeep:
    def __init__(self, tracer: Tracer, standstill_seconds: float = STANDSTILL_SECONDS) -> None:
        self.tracer, self._store = tracer, tracer.store
        self._standstill = _Standstill(standstill_seconds)
        self._reported = tracer.store.counts()
        self._reported_at = dict.fromkeys(("expired", "too_old", "shed", "clock"), -math.inf)
        self._looked_at = -math.inf
        self._commits: int | None = None
        self._refusals = tracer.store.connection.refusals
        self._shedding_to: int | None = None

    def step(self, watermark: int | None = None) -> bool:
        """A bounded piece of work. True if there is more."""
        more = self.tracer.sweep(watermark, self._shedding_to)
        if time.monotonic() - self._looked_at > _LOOK_SECONDS or (self._shedding_to is not None and not more):
            self._looked_at, counts = time.monotonic(), self._store.counts()
            if not more:
                self._make_room(counts.get("posts", 0))
            state = self._store.state()
            self._report(counts, state.clock)
            self._keep_time(state, watermark)
        return more or self._shedding_to is not None

    def _keep_time(self, state: State, watermark: int | None) -> None:
        """Batches move the store's clock, but the time of the last ones is known only after them."""
        is_idle, self._commits = state.commits == self._commits, state.commits
        if is_idle and watermark is not None and (state.clock is None or state.clock < watermark):
            self.tracer.set_clock(watermark)

    def _make_room(self, posts: int) -> None:
        store, last = self._store, self._shedding_to
        self._shedding_to = None
        if store.retention is None or posts <= _NEVER_SHED:
            return
        # A batch that is large beside Redis's memory is refused, and leaves it looking less than full.
        was_refused, self._refusals = store.connection.refusals > self._refusals, store.connection.refusals
        used = 1.0 if was_refused else fullness(store)
        if used > (_START_SHEDDING if last is None else _STOP_SHEDDING):
            entries, _ = store.timeline.between(None, None, most=_SAMPLED_POSTS)
            times = entries["time"] if last is None else entries["time"][entries["time"] >= last]
            share = max(_LEAST_SHED, (min(used, 1) - _STOP_SHEDDING) / 2)
            if len(times):
                self._shedding_to = horizon = int(times[int(len(times) * share)]) + 1
                self._note_shed(horizon)
        elif last is not None and (note := holding(store).note) and self._is_due("shed"):
            log.warning("%s Raise maxmemory to hold more.", note)

    def _note_shed(self, horizon: int) -> None:
        store, name = self._store, self._store.keys.derived(SHED)
        noted = max(horizon, int(store.connection.call("GET", name) or horizon))
        store.transact(lambda transaction: transaction.other_writes.append((0, ("SET", name, str(noted)))))

    def _report(self, counts: dict[str, int], clock: int | None) -> None:
        store = self._store
        now = "not set" if clock is None else f"{to_datetime(clock):%Y-%m-%d %H:%M:%S} UTC"
        rule = f"the clock is {now}, and the retention {format_duration(store.retention or 1)}"
        if expired := self._news(counts, "expired"):
            log.info("posts expired: %s (%s)", f"{expired:,}", rule)
        if too_old := self._news(counts, "too_old"):
            log.warning("posts that came too old to be kept: %s (%s)", f"{too_old:,}", rule)
        if self._standstill.observe(clock, counts.get("received", 0) + counts.get("too_old", 0)):
            cause = f"posts arrive, but the clock is still {now}, so nothing expires or is clustered: check their times"
            show_trouble(store, "clock", cause)
            if self._is_due("clock"):
                log.warning("%s", cause)

    def _news(self, counts: dict[str, int], name: str) -> int:
        count = counts.get(name, 0)
        if count == self._reported.get(name, 0) or not self._is_due(name):
            return 0
        news, self._reported[name] = max(0, count - self._reported.get(name, 0)), count
        return news

    def _is_due(self, subject: str) -> bool:
        if due := time.monotonic() - self._reported_at[subject] > _REPORT_SECONDS:
            self._reported_at[subject] = time.monotonic()
        return due


class _Standstill:
    def __init__(self, patience_seconds: float) -> None:
        self._patience_seconds = patience_seconds
        self._clock: int | None = None
        self._arrived: int | None = None
        self._first: tuple[float, int] | None = None
        """When posts first came without moving the clock, and how many had come before."""
        self._last_at = 0.0

    def observe(self, clock: int | None, arrived: int) -> bool:
        """True if posts have kept coming for some time, and the clock has not moved."""
        now = time.monotonic()
        if clock != self._clock or now - self._last_at > self._patience_seconds:
            self._first = None
        if clock == self._clock and self._arrived is not None and arrived > self._arrived:
            self._first, self._last_at = self._first or (now, self._arrived), now
        self._clock, self._arrived = clock, arrived
        if self._first is None:
            return False
        return self._last_at - self._first[0] > self._patience_seconds and arrived - self._first[1] > FEW_POSTS
