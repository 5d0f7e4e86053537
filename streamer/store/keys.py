"""Every Redis key, and what ends it. No other module spells a key's name.

A key's hash tag is its shard's. Rows and groups are placed by the first byte of their 8-byte key.
"""

from binascii import crc_hqx
from collections.abc import Iterable
from hashlib import blake2b
from itertools import count

import numpy as np

from streamer.compiled import Ints

FORMAT_VERSION = 2
KEY_BYTES = 8
_CLUSTER_SLOTS = 16384
_BLANK_DIGEST = blake2b(digest_size=KEY_BYTES)

# Hashes of rows, one in each shard.
POSTS = b"post"  # a row and its aliases go with their post; a tombstone goes after one retention period
BLOCKS = b"block"  # a post's slot is blanked when the post goes, and the block goes with its last post
WORDINGS = b"wording"  # goes with the wording's last post
CASCADES = b"cascade"  # goes with the cascade's last post, and takes the ids merged into it along
ACTIVITY = b"hour"  # counts for each minute of an hour: goes with the hour's last post

# The keys of the posts that have a row of their own, one set in each shard.
WHOLE_POSTS = b"whole"  # a key goes with its post

# The inverted index, one hash of buckets in each shard.
WINDOW_INDEX = b"window"  # an entry goes with its wording, or when its key is over the cap

# Sets and small hashes, for each owner. Each goes with its last member.
AUTHOR_POSTS = b"A:"
WORDING_POSTS = b"W:"
WORDING_CHILDREN = b"K:"
CASCADE_POSTS = b"C:"
VOICES = b"V:"
REPEATS = b"E:"
REPOSTS = b"R:"
LISTINGS = b"L:"

# Owners of listings.
CASCADES_BY_SIZE = b"\1by-size"
CASCADES_BY_LATEST = b"\2by-latest"


def digest(text: str) -> bytes:
    """The key of a post with this id. It is all that remains of a deleted one."""
    return digest_bytes(text.encode())


def digest_bytes(data: bytes) -> bytes:
    hashed = _BLANK_DIGEST.copy()  # twice as fast as a new one
    hashed.update(data)
    return hashed.digest()


def author_digest(author: str) -> bytes:
    return blake2b(author.encode(), digest_size=KEY_BYTES, person=b"author").digest()


def mention_digest(author: str) -> bytes:
    """Of an author as reposts name them, in any letter case."""
    return blake2b(author.lower().encode(), digest_size=KEY_BYTES, person=b"mention").digest()


def relay_digest(wording: bytes, author: str) -> bytes:
    """Of a post as a repost that knows no id names it."""
    return digest_bytes(wording + mention_digest(author))


def alias_digest(alias: str) -> bytes:
    return blake2b(alias.encode(), digest_size=KEY_BYTES, person=b"alias").digest()


def as_numbers(keys: Iterable[bytes]) -> Ints:
    return np.frombuffer(b"".join(keys), "<i8")


def as_keys(numbers: Ints) -> list[bytes]:
    keys: list[bytes] = numbers.astype("<i8").view("V8").tolist()
    return keys


class Keys:
    """The names in one namespace. Those that are not sharded live in shard 0."""

    def __init__(self, namespace: str, shards: int = 1) -> None:
        self._namespace = namespace.encode()
        self.everything = f"{namespace}:{{*".encode()
        self.prefixes = [f"{namespace}:{{{tag}}}:".encode() for tag in _spread_tags(shards)]
        self.shard_of = [byte % shards for byte in range(256)]
        self.steps = [prefix + b"applied" for prefix in self.prefixes]  # one number each
        home = self.prefixes[0]
        self.meta = home + b"meta"  # fixed size
        self.counts = home + b"totals"  # fixed size
        self.offsets = home + b"offsets"  # a field for each Kafka partition
        self.lock = home + b"writer"  # released at commit, or its lease ends
        self.line = home + b"line"  # a ticket goes when its batch is committed, or with the next commit if it is void
        self.line_moves = home + b"line:moves"  # trimmed to its last entry
        self.backlog = home + b"backlog"  # a task goes when it is done
        self.pieces = home + b"pieces"  # a piece goes when its events are delivered
        self.piece_notes = home + b"pieces:notes"  # a note goes with its piece
        self.pieces_due = home + b"pieces:due"  # an entry goes when the piece's last record is in a round
        self.rounds = home + b"rounds"  # a round goes when its events are delivered
        self.timeline = home + b"times"  # a chunk goes when its newest post expires
        self.deletions = home + b"deleted"  # a timeline of tombstones, which expires in the same way
        self.outbox = home + b"outbox"  # an entry goes when it is delivered
        self.feed = home + b"feed"  # trimmed to its last minutes

    def lease(self, duty: str) -> bytes:
        """Who has a duty that one worker does for all. Expires in seconds, and is spared when the store is cleared."""
        return self._namespace + b":lease:" + duty.encode()

    def derived(self, name: bytes, shard: int = 0) -> bytes:
        """For what another package works out from the posts. Its own `keys.py` lists the names, and what ends each."""
        return self.prefixes[shard] + b"+" + name

    def kept(self, name: bytes) -> bytes:
        """For what users have entered, which no replay of the posts brings back. Spared when the store is cleared."""
        return self.prefixes[0] + b"kept:" + name

    def journal(self, commit: int) -> bytes:
        """Where a commit waits to be applied. It goes once it is, or with the next commit that is kept there."""
        return self._spread(commit) + b"commit"

    def draft(self, ticket: int) -> bytes:
        """The wordings of a batch that is not committed yet. Goes with its ticket."""
        return self._spread(ticket) + b"ticket:%d" % ticket

    def group(self, family: bytes, owner: bytes) -> bytes:
        return self.prefixes[self.shard_of[owner[0]]] + family + owner

    def _spread(self, number: int) -> bytes:
        return self.prefixes[number % len(self.prefixes)]


def _spread_tags(shards: int) -> list[int]:
    """Hash tags whose slots are evenly spaced, so that a cluster's nodes get equal shares. The first is always 0."""
    first_slot = crc_hqx(b"0", 0) % _CLUSTER_SLOTS
    tags = {first_slot * shards // _CLUSTER_SLOTS: 0}
    for tag in count(1):
        if len(tags) == shards:
            break
        tags.setdefault(crc_hqx(b"%d" % tag, 0) % _CLUSTER_SLOTS * shards // _CLUSTER_SLOTS, tag)
    return list(tags.values())
