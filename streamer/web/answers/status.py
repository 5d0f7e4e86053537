"""How much the store holds, and whether the stream is keeping up."""

import time
from datetime import datetime
from typing import Literal

from msgspec import Struct

from streamer.copies.cascades.reading import Cascades
from streamer.copies.tracer import Tracer
from streamer.jobs.upkeep import troubles
from streamer.store.retention import Holding, holding
from streamer.times import SECOND, to_datetime

_LIVE_WITHIN_SECONDS = 60
_IDLE_AFTER_SECONDS = 15

Stream = Literal["empty", "live", "behind", "idle"]


class Totals(Struct):
    """What the store holds. `newest_at` is null where its posts have no times."""

    posts: int
    copies: int
    reposts: int
    cascades: int
    newest_at: datetime | None


class Status(Struct):
    """`behind` means that posts are arriving but are old, as in a replay. `version` changes whenever the store does."""

    stream: Stream
    lag_seconds: float | None
    version: str
    totals: Totals
    counts: dict[str, int]
    clock_at: datetime | None
    """The stream's present time, by which posts expire."""
    expired: int
    too_old: int
    """Posts that came older than the retention, and were not kept."""
    backlog: int
    """Tasks left of a large deletion or change. Until it is 0, counts and links may lag."""
    holding: Holding
    troubles: list[str]
    """What makes /healthz answer 503."""


def totals(tracer: Tracer) -> Totals:
    counts, state = tracer.store.counts(), tracer.store.state()
    newest_at = to_datetime(state.newest) if state.timed and state.newest is not None else None
    posts, copies, reposts = (counts.get(name, 0) for name in ("posts", "copies", "reposts"))
    return Totals(posts, copies, reposts, Cascades(tracer).count(), newest_at)


class Pulse:
    """Remembers when posts were last seen to arrive, whichever process took them in."""

    def __init__(self, tracer: Tracer) -> None:
        self._tracer = tracer
        self._received = tracer.store.counts().get("received", 0)
        self._arrived_at = float("-inf")

    def status(self) -> Status:
        state, counts, held = self._tracer.store.state(), self._tracer.store.counts(), totals(self._tracer)
        if counts.get("received", 0) != self._received:
            self._received, self._arrived_at = counts.get("received", 0), time.monotonic()
        lag = round(max(0, time.time() - state.newest / SECOND), 1) if state.timed and state.newest else None
        return Status(
            stream=self._stream(held, lag),
            lag_seconds=lag,
            version=f"{state.birth}-{state.commits}",
            totals=held,
            counts=counts,
            clock_at=None if state.clock is None else to_datetime(state.clock),
            expired=counts.get("expired", 0),
            too_old=counts.get("too_old", 0),
            backlog=len(self._tracer.store.view().backlog),
            holding=holding(self._tracer.store),
            troubles=list(troubles(self._tracer.store).values()),
        )

    def _stream(self, held: Totals, lag: float | None) -> Stream:
        if not held.posts:
            return "empty"
        if lag is not None and lag < _LIVE_WITHIN_SECONDS:
            return "live"
        return "behind" if time.monotonic() - self._arrived_at < _IDLE_AFTER_SECONDS else "idle"
