"""What is stored about topics. Posts are named only by their 8-byte keys, so a deleted post leaves nothing readable."""

from msgspec import Struct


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
    """In its last few runs, for a sparkline."""
    posts: int = 0
    parent: bytes | None = None
    """The topic that this one split from, or that it is a new turn of."""
    merged_into: bytes | None = None
    live: bool = True


class Step(_Row):
    """One run in a topic's history. It goes with its topic, or after one retention period."""

    at: int
    size: int
    distinct_texts: int
    joined: bytes
    """The keys of the posts that were not members in the run before."""


class Tracked(_Row):
    """A live topic, with what the next run needs in order to know it again."""

    row: TopicRow
    signature: dict[int, float]
    """Terms and their weights, a unit vector."""
    keywords: list[int]
    """The terms that have been announced, and that cannot be news again while the topic lives."""
    members: bytes
    reported: Portrait
    """As in its last event."""
    turn_terms: list[int] = []
    """For a new turn in a story, the terms that mark its posts."""
    missed: int = 0
    """Runs in a row that did not find it."""
    absorbed_by: bytes | None = None
    """The topic whose cluster held it in the last run."""


class MonitorState(_Row):
    runs: int = 0
    ran_at: int | None = None
    window_posts: int = 0
    taught_until: int | None = None
    """The baseline has counted the posts up to this time."""
    baseline: tuple[int, float, bytes, bytes] = (0, 0.0, b"", b"")
    live: list[Tracked] = []
