"""What is stored. Rows are MessagePack arrays, so fields may only be added at the end, with a default."""

import struct
from datetime import datetime

import numpy as np
from msgspec import Struct

from streamer.compiled import Ints
from streamer.store.keys import digest_bytes
from streamer.times import to_datetime

# A post's role.
OWN = 0
RELAYED = 1  # a repost whose original is not here: it is traced by its text, if it has one
ATTACHED = 2  # a repost that follows its original, by id

# A link's marks.
DISPUTES = 1  # the copy's own words deny, correct or negate the passage
KEEPS_DENIAL = 2  # it has such words from its source, so it disputes if the source does
FILLS_IN = 4  # it differs from its source as two fillings of one form do

_RANK = struct.Struct(">QH")
_ID_START = _RANK.size
_TIME_SHIFT = 1 << 62


def rank(time: int, post_id: str) -> bytes:
    """Bytes that sort as posts do: by time, then by the shorter id, then by the smaller."""
    return _RANK.pack(time + _TIME_SHIFT, len(post_id)) + post_id.encode()


def rank_time(rank: bytes) -> int:
    return int.from_bytes(rank[:8]) - _TIME_SHIFT


def rank_times(ranks: list[bytes]) -> Ints:
    return np.array(ranks, "S8").view(">i8").astype(np.int64) - _TIME_SHIFT


def rank_id(rank: bytes) -> str:
    return rank[_ID_START:].decode()


def rank_key(rank: bytes) -> bytes:
    return digest_bytes(rank[_ID_START:])


class _Row(Struct, array_like=True, omit_defaults=True, gc=False):
    pass


class PostRow(_Row, tag=0):
    id: str
    text: str
    time: int
    wording: bytes
    author: str | None = None
    role: int = OWN
    repost_of: str | None = None
    reposts: int = 0
    """How many posts name this one as the post that they share."""
    url: str | None = None
    platform: str | None = None
    claimed_at: int | None = None
    """The post's `created_at`, where it is not `time`."""
    reply_to: str | None = None
    quote_of: str | None = None
    timed: bool = True
    """False where `time` only keeps the order of arrival."""
    revision: int = 0
    edited_at: int | None = None
    former_texts: tuple[bytes, ...] = ()
    """Digests, so that a redelivery of an earlier wording is not taken for an edit."""
    watched: tuple[bytes, ...] = ()
    aliases: tuple[bytes, ...] = ()
    """The keys of its `Alias` rows."""
    author_alias: str | None = None
    columns: dict[str, str] | None = None
    links: tuple[str, ...] = ()
    repost_author: str | None = None
    """Whose post this shares, by the record or by its `RT @name`."""

    @property
    def rank(self) -> bytes:
        return rank(self.time, self.id)

    @property
    def moment(self) -> datetime | None:
        return to_datetime(self.time) if self.timed else None


class Tombstone(_Row, tag=1):
    """A deleted post or author."""

    time: int


class Awaited(_Row, tag=2):
    """A post that is not here, but has been reposted."""

    reposts: int = 0


class Alias(_Row, tag=3):
    """Another id of a post, such as that of one of its edits."""

    post: bytes


class Link(_Row):
    """A passage of a variant and its source. Ranges count words, so they hold for every post of either variant."""

    source: bytes
    start: int
    end: int
    source_start: int
    source_end: int
    score: int
    """In tenths."""
    cascade: bytes = b""
    via: tuple[bytes, ...] = ()
    """Variants beyond the source whose links decided the cascade."""
    marks: int = 0


class Root(_Row):
    """A passage that is first seen in this variant, and that has been copied."""

    start: int
    end: int
    cascade: bytes


class WordingRow(_Row):
    """A distinct wording. Its posts after the first are in a group of their own."""

    first: bytes
    """The rank of its earliest post."""
    words: int
    """0 for a text too slight to be a copy of anything: such a variant is one post's own."""
    posts: int = 1
    links: tuple[Link, ...] = ()
    roots: tuple[Root, ...] = ()
    roots_given_up: int = 0


class CascadeRow(_Row, tag=0):
    root: bytes
    """The variant that holds its Root."""
    origin: bytes = b""
    """Its earliest member."""
    posts: int = 0
    reposts: int = 0
    repeats: int = 0
    authors: int = 0
    variants: int = 0
    latest: int = 0
    announced: int = 1
    """The largest power of two that a `grew` event has reported."""
    merged_ids: tuple[bytes, ...] = ()
    disputes: int = 0
    """Posts whose own words deny, correct or negate the passage."""
    filled: int = 0
    """Wordings that differ from their source as two fillings of one form do."""


class MergedInto(_Row, tag=1):
    cascade: bytes


class Voice(_Row):
    """One author's posts in one cascade."""

    own: int = 0
    reposts: int = 0


def member(post: PostRow) -> bytes:
    """A post in a variant's or a cascade's group. Attached reposts sort after all others, so none is ever the first."""
    return (b"\1" if post.role == ATTACHED else b"\0") + rank(post.time, post.id) + (b"\1" if post.role else b"\0")


def member_rank(member: bytes) -> bytes:
    return member[1:-1]


def member_key(member: bytes) -> bytes:
    return rank_key(member[1:-1])


def member_is_repost(member: bytes) -> bool:
    return bool(member[-1])
