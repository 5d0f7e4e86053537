"""What is stored about topics. The only text in it is each topic's words: posts and authors are named by hash."""

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

MEMBER = np.dtype(
    [("key", "<u8"), ("time", "<i8"), ("wording", "<u8"), ("text", "<u4"), ("author", "<u4"), ("score", "<f2")]
)
"""A post of a topic. Copies share a `text`, an unknown `author` is 0, and `score` is its commonality when it joined."""

Roll = NDArray[np.void]
"""Entries of `MEMBER`."""
Mark = tuple[int, int]
"""A place in the store's deletions: a time, and how many chunks have that time."""


class _Row(Struct, array_like=True, omit_defaults=True):
    """A MessagePack array, so fields may only be added at the end, with a default."""


class Word(_Row):
    text: str
    witness: bytes
    """A member that spells it so. When the last such member is deleted, the word goes."""


class Tally(_Row):
    """All that is counted from a topic's members."""

    posts: int = 0
    texts: int = 0
    authors: int = 0
    first: bytes = b""
    first_at: int = 0
    tied_first: int = 0
    """The accounts that posted at the instant of its first post."""
    seen_at: int = 0
    sizes: list[int] = []
    """Its posts in each of some equal parts of its life."""
    examples: list[bytes] = []


class TopicRow(_Row):
    """What lists show."""

    key: bytes
    emerged_at: int
    timed: bool
    burst: float
    name: list[Word]
    """From the posts that it had when it emerged."""
    latest: list[Word]
    tally: Tally
    parent: bytes | None = None
    children: list[bytes] = []
    merged_into: bytes | None = None
    live: bool = True
    lost_posts: bool = False
    """Whether a member has been deleted, so that its past events must be counted again."""


class Profile(_Row):
    """What the texts of a live topic have in common."""

    lead: int
    """The term whose burst began it."""
    core: dict[int, float]
    """The terms that mark the story, each with the share of texts that held it before.

    Only texts that hold one of them teach the topic, so that it cannot drift to another story.
    """
    opens_at: int
    """No earlier post can join it."""
    born: int
    """The position of its first text. A position counts the stream's texts."""
    texts: int = 0
    frequencies: dict[int, int] = {}
    """U: how many of those `texts` hold each term."""
    recent: list[int] = []
    """The positions of the last few of them."""
    strays: int = 0
    """Rises with each text that joins without the lead, and falls with each that has it."""
    straying: int = 0
    """The texts that have joined since `strays` was last 0."""
    weighed: int = 0
    """How many `texts` it had when the weights were last worked out."""
    weights: dict[int, tuple[float, float]] = {}
    """For each term, what it adds to a text's commonality and to its log odds."""
    anchors: list[int] = []
    """A member must hold one of these."""
    parent_pace: float | None = None
    """For a turn in another topic, the other's texts in a unit of time just before."""


class Followed(_Row):
    """Beside the row of a topic that is live, or that has ended and still has posts in the window."""

    profile: Profile
    reported: int = 0
    """Its posts at its last event."""
    named: int = 0
    """Its posts when its latest words were chosen."""


class MonitorState(_Row):
    version: int = 0
    """Rises with each commit."""
    read_until: int | None = None
    ran_at: int | None = None
    window_start: int | None = None
    """The baseline has counted the posts up to this time."""
    texts: int = 0
    """The position that the stream has reached."""
    background: list[int] = []
    """The terms by which the posts were collected."""
    followed: list[bytes] = []
    """The oldest first."""
    purged: Mark | None = None
    """The stored topics hold nothing of the posts deleted up to here."""
