"""What is stored about alerts. Posts and accounts are named by hash, so no deletion has anything to remove here."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

Kind = Literal["cascade", "watchlist", "topic", "group"]
Status = Literal["open", "confirmed", "dismissed"]

_PACE_WEIGHT = 3


class _Row(Struct, array_like=True, omit_defaults=True, frozen=True, gc=False):
    """A MessagePack array, so fields may only be added at the end, with a default."""


class Subject(_Row, frozen=True):
    """What an alert is about, as it was last measured."""

    kind: Kind
    id: str
    posts: int
    accounts: int
    recent: int
    """Its posts in the stream's last hour."""
    first: int
    latest: int
    anchors: bytes
    """The keys of its first few posts or accounts, by which it is known again under another id."""
    examples: bytes
    """The keys of the posts to show."""
    is_muted: bool = False
    is_template: bool = False

    @property
    def priority(self) -> float:
        """Its reach, times up to four for its pace. Where no post names an account, each counts as one."""
        return (self.accounts or self.posts) * (1 + _PACE_WEIGHT * self.recent / max(self.posts, self.recent, 1))


class Raised(_Row, frozen=True):
    subject: Subject
    at: int
    """By the wall clock."""
    is_announced: bool = False
    absorbed: tuple[str, ...] = ()
    """Alerts whose subjects have merged into this one's."""


class Decision(_Row, frozen=True):
    raised: Raised
    """As it stood when it was decided on. This is all that outlasts its posts."""
    status: Status
    note: str
    assignee: str | None
    by: str
    at: datetime
    revision: int
