"""How much time a store really holds, and changing how much it should."""

from datetime import datetime
from typing import TYPE_CHECKING

from msgspec import Struct

from streamer.errors import UsageError
from streamer.store.settings import UNLIMITED, StoreSettings
from streamer.times import DAY, HOUR, MINUTE, SECOND, format_duration, parse_duration, to_datetime

if TYPE_CHECKING:
    from streamer.store.store import Store

SHED = b"shed"  # the time before which posts went for lack of memory; one number
_SAMPLED_POSTS = 10_000


class Holding(Struct):
    retention_seconds: float | None
    """Null where it is unlimited."""
    held_seconds: float | None
    """Less than the retention, while `shed_before` is set."""
    shed_before: datetime | None
    """Posts from before this time were within the retention, but went because Redis was nearly full."""
    note: str | None
    """The same in words, to show beside any result."""


def holding(store: "Store") -> Holding:
    retention, state = store.retention, store.state()
    now = state.newest if state.clock is None else state.clock
    shed = store.connection.call("GET", store.keys.derived(SHED))
    promised = retention and retention / SECOND
    if shed is None or now is None or (retention and int(shed) <= now - retention):
        return Holding(promised, promised, None, None)
    held, kept = max(0, now - int(shed)), f"the retention of {format_duration(retention)}" if retention else "all posts"
    note = f"Redis ran short of memory, so the store holds only the last {roughly(held)}, not {kept}."
    return Holding(promised, held / SECOND, to_datetime(int(shed)), note)


def apply_retention(store: "Store", settings: StoreSettings) -> None:
    """Gives the store the retention that was asked for, if any was."""
    if settings.retention is None:
        return
    wanted = None if settings.retention == UNLIMITED else parse_duration(settings.retention)
    if wanted == (present := store.retention):
        return
    if wanted is not None and (present is None or wanted < present) and not settings.confirm_retention:
        raise UsageError(
            f"--retention {settings.retention} is shorter than this store's"
            f" ({format_duration(present) if present else UNLIMITED}): {_loss(store, wanted)}."
            " Add --confirm-retention to go ahead, or leave --retention out to keep the store's."
        )
    store.set_retention(format_duration(wanted) if wanted else UNLIMITED)


def roughly(length: int) -> str:
    unit, name = next(((u, n) for u, n in ((DAY, "days"), (HOUR, "hours")) if length >= 2 * u), (MINUTE, "minutes"))
    return f"{length / unit:.1f} {name}"


def _loss(store: "Store", retention: int) -> str:
    state, posts = store.state(), store.counts().get("posts", 0)
    if (now := state.newest if state.clock is None else state.clock) is None:
        return "no post would go at once"
    entries, share = store.timeline.between(None, now - retention, most=_SAMPLED_POSTS)
    going, horizon = min(posts, round(len(entries) / share)), to_datetime(now - retention)
    return f"about {going:,} of its {posts:,} posts, those from before {horizon:%Y-%m-%d %H:%M} UTC, would go for good"
