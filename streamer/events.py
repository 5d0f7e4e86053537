"""What comes out. Each event encodes to its public JSON form with `msgspec.json.encode`."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

Kind = Literal["exact", "near", "partial", "repost"]


class Match(Struct, gc=False):
    """One passage and where it came from. Offsets count code points, end exclusive."""

    source_id: str
    source_author: str | None
    origin_id: str
    cascade_id: str | None
    """None only in a search, for a passage that nobody has copied yet."""
    start: int
    end: int
    source_start: int
    source_end: int
    score: float
    lag_seconds: float | None
    same_author: bool
    source_is_repost: bool = False
    """Then the source only passed the words on, and gets no credit for them."""
    disputes: bool = False
    """A lead: the post's own words seem to deny, correct or negate the passage."""


class CopyEvent(Struct, gc=False):
    """Of several events for one post the highest revision holds, and empty `matches` withdraws it."""

    post_id: str
    author: str | None
    created_at: datetime | None
    revision: int
    kind: Kind
    coverage: float
    matches: list[Match]


class CascadeEvent(Struct, omit_defaults=True):
    """A cascade doubled or has a new origin, or a post is a hit of the watchlist."""

    event: Literal["grew", "rerooted", "watchlist"]
    event_id: str
    """The same in every delivery of this event."""
    at: datetime | None
    cascade_id: str | None
    origin_id: str | None
    size: int
    post_id: str | None = None
    watch_id: str | None = None
    label: str | None = None
    start: int | None = None
    end: int | None = None
    kind: Literal["copy", "claim"] | None = None
    score: float | None = None


class TopicEvent(Struct, omit_defaults=True):
    event: Literal["emerged", "updated", "merged", "split", "faded"]
    event_id: str
    """The same in every delivery of this event."""
    at: datetime | None
    """The time of the post at which this happened."""
    topic_id: str
    terms: list[str]
    """Its name: words that its posts had used when it emerged."""
    size: int
    """Its posts so far."""
    distinct_texts: int
    distinct_authors: int
    burst: float
    example_ids: list[str]
    related_ids: list[str] = []
    """The topic that this one came out of or merged into, or those that came out of it."""
    latest_terms: list[str] = []
    """The words of its latest posts."""


class GroupEvent(Struct):
    """Accounts were found to act together more than chance, and are no group that was known before."""

    event: Literal["group"]
    event_id: str
    """The same in every delivery of this event."""
    at: datetime
    """Their latest co-action."""
    group_id: str
    size: int
    accounts: list[str]
    """Up to 100 of the `size`, those with most co-actions first."""
    signals: list[str]
    observed: int
    expected: float
    first_at: datetime
    example_ids: list[str]


class ReviewEvent(Struct):
    """Something has entered the moderators' queue, or one of them has decided on it. It holds no text of a post."""

    event: Literal["alert", "decision"]
    event_id: str
    """The same in every delivery of this event."""
    at: datetime
    """By the wall clock."""
    alert_id: str
    kind: Literal["cascade", "watchlist", "topic", "group"]
    subject_id: str
    """The id of that cascade, entry of the watchlist, topic or group."""
    size: int
    """Its posts."""
    accounts: int
    status: Literal["open", "confirmed", "dismissed"] = "open"
    note: str = ""
    assignee: str | None = None
    by: str | None = None


Event = CopyEvent | CascadeEvent | TopicEvent | GroupEvent | ReviewEvent
