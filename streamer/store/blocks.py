"""The table of posts. Posts that arrive together are compressed together, which halves their size.

A post's key leads to its slot in a block. A post that changes is written whole under its key, and its slot is left
as it is until its text has to go. Such posts are listed, so that reading all posts need not go through every key.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import cast

import zstandard
from msgspec import Raw, msgpack

from streamer.store import keys as names
from streamer.store.connection import Connection
from streamer.store.keys import KEY_BYTES, Keys, digest, digest_bytes
from streamer.store.rows import Alias, Awaited, InBlock, PostRow, Tombstone
from streamer.store.tables import Table, Write

PostsRow = PostRow | Tombstone | Awaited | Alias

# Reading one post unpacks its whole block.
_MOST_POSTS = 64
_MOST_CHARACTERS = 12_000
_UNPACKED_BYTES = 32_000_000
_FEWEST_POSTS = 4  # fewer would not repay a block's own cost

_ROWS: msgpack.Decoder[PostsRow] = msgpack.Decoder(PostsRow | InBlock)
_BLOCKS = msgpack.Decoder(bytes)
_BLANK = Raw(msgpack.encode(None))
_IN_BLOCK = msgpack.encode(InBlock(bytes(KEY_BYTES + 1)))[: -KEY_BYTES - 1]  # such a row, up to its slot
_PLACES = [bytes([place]) for place in range(_MOST_POSTS)]
_decode_slots = msgpack.Decoder(list[Raw]).decode
_decode_post = msgpack.Decoder(PostRow | None).decode
_decode_posts = msgpack.Decoder(list[PostRow | None]).decode


class Unpacked:
    """The blocks that a process has lately written or read. A slot is reached only while its post stands, so none is
    ever stale. Safe to share between threads."""

    def __init__(self) -> None:
        self._recent: dict[bytes, bytes | list[Raw]] = {}
        self._older: dict[bytes, bytes | list[Raw]] = {}
        self._bytes = 0

    def slots(self, name: bytes) -> list[Raw] | None:
        """A block is cut into slots when it is first read."""
        for blocks in self._recent, self._older:
            if isinstance(block := blocks.get(name), bytes):
                blocks[name] = block = _decode_slots(block)
            if block:
                return block
        return None

    def keep(self, name: bytes, block: bytes | list[Raw], size: int) -> None:
        self._recent[name] = block
        self._bytes += size
        if self._bytes > _UNPACKED_BYTES // 2:
            self._recent, self._older, self._bytes = {}, self._recent, 0

    def drop(self, name: bytes) -> None:
        self._recent.pop(name, None)
        self._older.pop(name, None)


class PostTable(Table[PostsRow]):
    def __init__(self, connection: Connection, keys: Keys, unpacked: Unpacked) -> None:
        super().__init__(connection, keys, names.POSTS, _ROWS)
        self._unpacked = unpacked
        self._blocks = Table(connection, keys, names.BLOCKS, _BLOCKS)
        self._blanked: defaultdict[bytes, list[int]] = defaultdict(list)

    def pack(self, posts: Mapping[bytes, PostRow]) -> list[Write]:
        """The writes that store these new posts."""
        if len(posts) < _FEWEST_POSTS:
            return list(self.writes_of(posts))
        compress, blocks = zstandard.ZstdCompressor(1).compress, {}
        for run in _runs(posts.values()):
            block = compress(plain := msgpack.encode(run))
            blocks[name := digest_bytes(block)] = block
            self._unpacked.keep(name, plain, len(plain))
            for post, place in zip(run, _PLACES, strict=False):
                post.slot = name + place
        slots = [_IN_BLOCK + post.slot for post in posts.values()]
        return [*self._blocks.writes_of(blocks), *self.writes_of_encoded(zip(posts, slots, strict=True))]

    def erase(self, post: PostRow) -> None:
        """Takes a post out of its block. What its key holds is for the caller to say."""
        if post.slot:
            self._blanked[post.slot[:KEY_BYTES]].append(post.slot[KEY_BYTES])
            post.slot = b""

    def all_posts(self) -> Iterator[tuple[bytes, PostRow]]:
        """In no order, without remembering them. A post may come twice while others write."""
        whole = set()
        for prefix in self._keys.prefixes:
            for keys in self._connection.pages("SSCAN", prefix + names.WHOLE_POSTS):
                whole.update(keys)
                yield from ((key, row) for key, row in self._read(keys).items() if type(row) is PostRow)
        decompress = zstandard.ZstdDecompressor().decompress
        for _, block in self._blocks.scan():
            for post in filter(None, _decode_posts(decompress(block))):
                if (key := digest(post.id)) not in whole:
                    yield key, post

    def writes_of(self, rows: Mapping[bytes, object]) -> Iterator[Write]:
        yield from super().writes_of(rows)
        for command, is_whole in (b"SADD", True), (b"SREM", False):
            keys = [key for key, row in rows.items() if (type(row) is PostRow) == is_whole]
            for shard, part in self._by_shard(keys):
                yield shard, (command, self._keys.prefixes[shard] + names.WHOLE_POSTS, *part)

    def writes(self) -> Iterator[Write]:
        compress = zstandard.ZstdCompressor(1).compress
        for name, block in self._stored(self._blanked).items():
            self._unpacked.drop(name)
            slots = _decode_slots(block)
            for place in self._blanked[name]:
                slots[place] = _BLANK
            is_empty = slots.count(_BLANK) == len(slots)
            self._blocks.put(name, None if is_empty else compress(msgpack.encode(slots)))
        yield from super().writes()
        yield from self._blocks.writes()

    def _read(self, keys: Iterable[bytes]) -> dict[bytes, PostsRow]:
        found = super()._read(keys)
        wanted = defaultdict(list)
        for key, row in list(cast(dict[bytes, PostsRow | InBlock], found).items()):
            if type(row) is InBlock:
                wanted[row.slot[:KEY_BYTES]].append((key, row.slot))
                del found[key]  # for good, if a commit took it away between the two reads
        blocks = {name: slots for name in wanted if (slots := self._unpacked.slots(name))}
        for name, block in self._stored(wanted.keys() - blocks.keys()).items():
            blocks[name] = _decode_slots(block)
            if _BLANK not in blocks[name]:  # the same posts, sent again, would fill its blanks
                self._unpacked.keep(name, blocks[name], len(block))
        for name, slots in blocks.items():
            for key, slot in wanted[name]:
                if post := _decode_post(slots[slot[KEY_BYTES]]):
                    found[key], post.slot = post, slot
        return found

    def _stored(self, blocks: Collection[bytes]) -> dict[bytes, bytes]:
        if not blocks:
            return {}
        decompress = zstandard.ZstdDecompressor().decompress
        return {name: decompress(block) for name, block in self._blocks._read(blocks).items()}


def _runs(posts: Iterable[PostRow]) -> Iterator[list[PostRow]]:
    run: list[PostRow] = []
    characters = 0
    for post in posts:
        if len(run) == _MOST_POSTS or characters > _MOST_CHARACTERS:
            yield run
            run, characters = [], 0
        run.append(post)
        characters += len(post.text)
    yield run
