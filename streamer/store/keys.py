"""Every Redis key, and what ends it. No other module spells a key's name.

A key's hash tag is its shard's. Rows and groups are placed by the first byte of their 8-byte key.
"""

from binascii import crc_hqx
from collections.abc import Iterable
from hashlib import blake2b
from itertools import count

import numpy as np

from streamer.compiled import Ints

FORMAT_VERSION = 1
KEY_BYTES = 8
_CLUSTER_SLOTS = 16384
_BLANK_DIGEST = blake2b(digest_size=KEY_BYTES)

# Hashes of rows, one in each shard.
POSTS = b"posts"  # a row and its aliases go with their post; a tombstone goes after one retention period
VARIANTS = b"variants"  # goes with the variant's last post
CASCADES = b"cascades"  # goes with the cascade's last post, and takes the ids merged into it along
VOICES = b"voices"  # posts of one author in one cascade: goes with the last of them
ACTIVITY = b"activity"  # counts for each minute of an hour: goes with the hour's last post

# Inverted indexes, one hash of buckets in each shard.
WINDOW_INDEX = b"windows"  # an entry goes with its variant, or when its key is over the cap
AUTHOR_INDEX = b"authors"  # an entry goes with its post

# Sorted sets, one for each owner. Each goes with its last member.
VARIANT_POSTS = b"v:"
VARIANT_CHILDREN = b"k:"
CASCADE_POSTS = b"c:"
REPOSTS = b"r:"
LISTINGS = b"l:"
TOPIC_STEPS = b"t:"  # a step goes with its topic, or after one retention period

# Owners of listings.
CASCADES_BY_SIZE = b"\1by-size"
CASCADES_BY_LATEST = b"\2by-latest"
WATCH_HITS = b"\3watch-hits"


def digest(text: str) -> bytes:
    """The key of a post with this id. It is all that remains of a deleted one."""
    return digest_bytes(text.encode())


def digest_bytes(data: bytes) -> bytes:
    hashed = _BLANK_DIGEST.copy()  # twice as fast as a new one
    hashed.update(data)
    return hashed.digest()


def author_digest(author: str) -> bytes:
    return blake2b(author.encode(), digest_size=KEY_BYTES, person=b"author").digest()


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
        self.steps = [prefix + b"step" for prefix in self.prefixes]  # one number each
        home = self.prefixes[0]
        self.meta = home + b"meta"  # fixed size
        self.counts = home + b"counts"  # fixed size
        self.offsets = home + b"offsets"  # a field for each Kafka partition
        self.lock = home + b"lock"  # released at commit, or its lease ends
        self.journal = home + b"journal"  # deleted once every shard has applied it
        self.timeline = home + b"timeline"  # a chunk goes when its newest post expires
        self.deletions = home + b"deletions"  # a timeline of tombstones, which expires in the same way
        self.outbox = home + b"outbox"  # an entry goes when it is delivered
        self.feed = home + b"feed"  # trimmed to its last minutes
        self.monitor = home + b"monitor"  # the live topics, and a baseline of bounded size
        self.topics = home + b"topics"  # a topic goes one retention period after it was last seen
        self.topics_by_latest = home + b"topics:by-latest"  # an entry goes with its topic
        self.topics_by_size = home + b"topics:by-size"  # an entry goes with its topic
        self.watchlist = home + b"watchlist"  # kept until the user removes an entry

    def lease(self, duty: str) -> bytes:
        """Who has a duty that one worker does for all. Expires in seconds, and is spared when the store is cleared."""
        return self._namespace + b":lease:" + duty.encode()

    def derived(self, name: bytes, shard: int = 0) -> bytes:
        """For what another package works out from the posts. Its own `keys.py` lists the names, and what ends each."""
        return self.prefixes[shard] + b"+" + name

    def kept(self, name: bytes) -> bytes:
        """For what users have entered, which no replay of the posts brings back. Spared when the store is cleared."""
        return self.prefixes[0] + b"kept:" + name

    def draft(self, token: str) -> bytes:
        """A journal that is not yet committed. Expires in a minute."""
        return self.prefixes[0] + b"draft:" + token.encode()

    def changes(self, commit: int) -> bytes:
        """The window keys that a commit touched. Expires in seconds."""
        return self.prefixes[0] + b"changes:%d" % commit

    def group(self, family: bytes, owner: bytes) -> bytes:
        return self.prefixes[self.shard_of[owner[0]]] + family + owner


def _spread_tags(shards: int) -> list[int]:
    """Hash tags whose slots are evenly spaced, so that a cluster's nodes get equal shares. The first is always 0."""
    first_slot = crc_hqx(b"0", 0) % _CLUSTER_SLOTS
    tags = {first_slot * shards // _CLUSTER_SLOTS: 0}
    for tag in count(1):
        if len(tags) == shards:
            break
        tags.setdefault(crc_hqx(b"%d" % tag, 0) % _CLUSTER_SLOTS * shards // _CLUSTER_SLOTS, tag)
    return list(tags.values())
