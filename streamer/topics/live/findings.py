"""What runs and purges have changed, and that is not yet committed."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal

from streamer.topics.live.schema import Portrait, Step, TopicRow

Change = Literal["emerged", "updated", "merged", "split", "faded"]


@dataclass(frozen=True, slots=True)
class Notice:
    """An event whose example posts are still keys."""

    change: Change
    at: int | None
    run_at: int
    topic: bytes
    portrait: Portrait
    related: list[bytes]


@dataclass
class Findings:
    """A row or a step that is None is to be removed."""

    notices: list[Notice] = field(default_factory=list)
    rows: dict[bytes, TopicRow | None] = field(default_factory=dict)
    steps: dict[tuple[bytes, int], Step | None] = field(default_factory=dict)
    """By topic and the time of the run."""
    counts: Counter[str] = field(default_factory=Counter)
