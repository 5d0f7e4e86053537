"""Which posts a figure counts."""

from collections.abc import Iterable
from dataclasses import dataclass

from streamer.errors import UsageError


@dataclass(frozen=True)
class Scope:
    """The posts with since <= time < until, and with these values in these kept columns."""

    since: int | None = None
    until: int | None = None
    where: tuple[tuple[str, str], ...] = ()

    def __post_init__(self) -> None:
        if self.since is not None and self.until is not None and self.since > self.until:
            raise UsageError("the time range ends before it begins")


EVERYTHING = Scope()


def conditions(written: Iterable[str]) -> tuple[tuple[str, str], ...]:
    """From `language=Russian`. With nothing after the sign, the posts that have no value."""
    parts = [condition.partition("=") for condition in written]
    if not all(sign for _, sign, _ in parts):
        raise UsageError("write a condition as COLUMN=VALUE")
    return tuple(sorted((name, value) for name, _, value in parts))
