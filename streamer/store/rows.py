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
SOURCE_DISPUTES = 8  # it keeps the denial of a source that disputes
DISPUTING = DISPUTES | SOURCE_DISPUTES

# A member's traits.
IS_REPOST = 1
IS_FIRST = 2  # of its wording
IS_AT_HOME = 4  # this is the one cascade by which the store's totals count it
IS_DISPUTING = 8
IS_FILLING = 16

LEADERLESS = b"\xff"
"""The `first` of a wording that has only reposts left, until the backlog has moved them. It ranks after every post."""

_RANK = struct.Struct(">QI")
_ID_START = _RANK.size
_TIME_SHIFT = 1 << 62
_AFTER_OWN_POSTS = 1 << 31
_BYTE = [bytes([value]) for value in range(256)]


def rank(time: int, post_id: str, repost: int = 0, tie: int = 0) -> bytes:
    """Bytes that sort as posts do: by time, own posts before reposts, then by `tie` or the shorter id, then by id."""
    order = (tie or len(post_id)) + (_AFTER_OWN_POSTS if repost else 0)
    return _RANK.pack(time + _TIME_SHIFT, order) + post_id.encode()


def rank_time(rank: bytes) -> int:
    return int.from_bytes(rank[:8]) - _TIME_SHIFT


def rank_times(ranks: list[bytes]) -> Ints:
    return np.array(ranks, "S8").view(">i8").astype(np.int64) - _TIME_SHIFT


def rank_is_repost(rank: bytes) -> bool:
    return bool(_RANK.unpack_from(rank)[1] & _AFTER_OWN_POSTS)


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
    tie: int = 0
    """For a post whose id was made up: a hash of its content, so that the order of a file's rows decides nothing."""
    is_blanked: bool = False
    """A repost whose original was deleted, and took its words along."""
    slot: bytes = b""
    """Where a block holds it as it arrived, if one does."""

    @property
    def rank(self) -> bytes:
        return rank(self.time, self.id, self.role, self.tie)

    @property
    def moment(self) -> datetime | None:
        return to_datetime(self.time) if self.timed else None


class Tombstone(_Row, tag=1):
    """A deleted post or author."""

    time: int
    until: int | None = None
    """An author's posts after this time are welcome again."""


class Awaited(_Row, tag=2):
    """A post that is not here, but has been reposted."""

    reposts: int = 0


class Alias(_Row, tag=3):
    """Another id of a post, such as that of one of its edits."""

    post: bytes


class InBlock(_Row, tag=4):
    """A post that has not changed since it arrived."""

    slot: bytes


class Link(_Row):
    """A passage of a wording and its source. Ranges count words, so they hold for every post of either wording."""

    source: bytes
    start: int
    end: int
    source_start: int
    source_end: int
    score: int
    """In tenths."""
    marks: int = 0
    cascade: bytes = b""
    via: tuple[bytes, ...] = ()
    """Wordings beyond the source whose links decided the cascade."""


class Root(_Row):
    """A passage that is first seen in this wording, and that has been copied."""

    start: int
    end: int
    cascade: bytes


Shares = dict[bytes, int]
"""The cascades that a post is counted in, and its traits in each."""


class Move(_Row):
    """A wording's later posts on their way to other cascades, a page at a time."""

    old: Shares
    new: Shares
    through: bytes = b""
    """The last member that has moved."""


class WordingRow(_Row):
    """A distinct wording. Its posts after the first are in a group of their own."""

    first: bytes
    """The rank of its earliest post."""
    words: int
    """0 for a text too slight to be a copy of anything: such a wording is one post's own."""
    posts: int = 1
    links: tuple[Link, ...] = ()
    roots: tuple[Root, ...] = ()
    roots_given_up: int = 0
    move: Move | None = None


class CascadeRow(_Row, tag=0):
    root: bytes
    """The wording that holds its Root."""
    origin: bytes = b""
    """Its earliest member."""
    posts: int = 0
    reposts: int = 0
    repeats: int = 0
    authors: int = 0
    wordings: int = 0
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

    first: bytes = b""
    """The key of the earliest that is no repost. The later ones are its repeats, in a group of their own."""
    repeats: int = 0
    reposts: int = 0


def member(post: PostRow, traits: int = 0, rank: bytes | None = None) -> bytes:
    """A post in a wording's or a cascade's group. Attached reposts sort after all others, so none is ever the first."""
    return _BYTE[post.role == ATTACHED] + (rank or post.rank) + _BYTE[traits | (post.role > 0)]


def member_rank(member: bytes) -> bytes:
    return member[1:-1]


def member_key(member: bytes) -> bytes:
    return rank_key(member[1:-1])


def member_traits(member: bytes) -> int:
    return member[-1]


def member_is_repost(member: bytes) -> bool:
    return bool(member[-1] & IS_REPOST)


def member_is_attached(member: bytes) -> bool:
    return bool(member[0])
