"""What is stored about topics. The only text in it is each portrait's words: posts and authors are named by hash."""

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

MEMBER = np.dtype([("key", "<u8"), ("text", "<u4"), ("author", "<u4"), ("words", "<u2")])
"""A post of a topic: a number for its text, a hash of its author or 0, and a bit for each word that it holds."""
SPARKLINE_RUNS = 24

Roll = NDArray[np.void]
"""Entries of `MEMBER`."""
Mark = tuple[int, int]
"""A place in the store's deletions: a time, and how many chunks have that time."""


class _Row(Struct, array_like=True, omit_defaults=True):
    """A MessagePack array, so fields may only be added at the end, with a default."""


class Portrait(_Row):
    """A topic as one run saw it."""

    words: list[str]
    size: int
    """Posts in the window; an estimate where the window was sampled."""
    distinct_texts: int
    distinct_authors: int
    burst: float
    examples: list[bytes]


NO_PORTRAIT = Portrait([], 0, 0, 0, 0.0, [])


class Step(_Row):
    """One run in a topic's history. It goes with its topic, or after one retention period."""

    run_at: int
    at: int
    """The time of the window's newest post."""
    portrait: Portrait
    members: bytes
    """All that the portrait counts, so that it can be counted again without those that are deleted."""

    @property
    def roll(self) -> Roll:
        return np.frombuffer(self.members, MEMBER)


class TopicRow(_Row):
    """What lists show. It goes one retention period after the topic was last seen."""

    key: bytes
    emerged_at: int
    seen_at: int
    timed: bool
    burst: float
    """At its emergence."""
    latest: Portrait
    peak: Portrait
    sizes: list[int]
    """In its last few runs, for a sparkline. They begin with 0, for the time before it emerged."""
    posts: int = 0
    parent: bytes | None = None
    """The topic that this one split from, or that it is a new turn of."""
    merged_into: bytes | None = None
    live: bool = True

    def note(self, step: Step) -> None:
        self.seen_at, self.latest = step.at, step.portrait
        self.peak = max(self.peak, step.portrait, key=lambda seen: seen.size)
        self.sizes = [*self.sizes, step.portrait.size][-SPARKLINE_RUNS:]


class Tracked(_Row):
    """A live topic, with what the next run needs in order to know it again."""

    row: TopicRow
    signature: dict[int, float]
    """Terms and their weights, a unit vector."""
    keywords: list[int]
    """The terms that have been announced, and that cannot be news again while the topic lives."""
    turn_terms: list[int]
    """For a new turn in a story, the terms that mark its posts."""
    counted: bytes = b""
    """The keys of the posts in the last window that it has counted."""
    reported_size: int = 0
    reported_words: list[int] = []
    """Hashes of those in its last event."""
    missed: int = 0
    """Runs in a row that did not find it."""
    absorbed_by: bytes | None = None
    """The topic whose cluster held it in the last run."""


class MonitorState(_Row):
    version: int = 0
    """Rises with each run and each purge."""
    ran_at: int | None = None
    window_posts: int = 0
    taught_until: int | None = None
    """The baseline has counted the posts up to this time."""
    baseline: tuple[int, float, bytes, bytes] = (0, 0.0, b"", b"")
    live: list[Tracked] = []
    purged: Mark | None = None
    """The stored topics hold nothing of the posts deleted up to here."""
