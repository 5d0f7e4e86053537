"""Each author's posts, and the reposts that name them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np
from msgspec import json

from streamer.store.backlog import Backlog, Task
from streamer.store.connection import Connection
from streamer.store.keys import AUTHOR_POSTS, Keys, as_keys, as_numbers, author_digest, mention_digest
from streamer.store.rows import PostRow
from streamer.store.tables import Write
from streamer.times import DAY

# Redis keeps a set of up to 512 numbers in 8 bytes each. Spreading them by day keeps busy authors' sets that small.
_PARTS = 32
_PAGE = 512
_ROWS_PER_POST = 4  # taking one out rewrites its block, and its wording's entries in the index


class AuthorIndex:
    def __init__(self, connection: Connection, keys: Keys) -> None:
        self._connection = connection
        self._keys = keys

    def addition(self, posts: Mapping[bytes, PostRow]) -> Iterator[Write]:
        return self._writes(b"SADD", posts)

    def removal(self, posts: Mapping[bytes, PostRow]) -> Iterator[Write]:
        return self._writes(b"SREM", posts)

    def pages(self, tasks: list[Task], backlog: Backlog) -> list[bytes]:
        """As many posts under these tasks' digests as this commit has time for. The rest stays in the backlog."""
        # A task's place is the part, and then the cursor in it.
        parts = [
            task._replace(place=bytes([part]) + b"0") for task in tasks if not task.place for part in range(_PARTS)
        ]
        parts += [task for task in tasks if task.place]
        names = {task: self._keys.group(AUTHOR_POSTS, task.owner + task.place[:1]) for task in parts}
        due = []
        for task, size in zip(names, self._connection.run([("SCARD", name) for name in names.values()]), strict=True):
            if size and backlog.allowance > 0:
                backlog.allowance -= _ROWS_PER_POST * min(size, _PAGE)
                due.append(task)
            elif size:
                backlog.add(task)
        pages = self._connection.run([("SSCAN", names[task], task.place[1:], "COUNT", _PAGE) for task in due])
        for task, (cursor, _) in zip(due, pages, strict=True):
            if cursor:
                backlog.add(task._replace(place=task.place[:1] + b"%d" % cursor))
        return _keys([number for _, numbers in pages for number in numbers])

    def _writes(self, command: bytes, posts: Mapping[bytes, PostRow]) -> Iterator[Write]:
        written, named = defaultdict(list), defaultdict(list)
        numerals = json.encode(as_numbers(posts).tolist())[1:-1].split(b",")  # four times as fast as one by one
        for number, post in zip(numerals, posts.values(), strict=False):
            part = post.time // DAY % _PARTS
            written[post.author, part].append(number)
            if post.author_alias:
                written[post.author_alias, part].append(number)
            if post.repost_author:
                named[post.repost_author, part].append(number)
        for sets, digest_of in (written, author_digest), (named, mention_digest):
            for (name, part), numbers in sets.items():
                if name is not None:
                    owner = digest_of(name) + bytes([part])
                    yield self._keys.shard_of[owner[0]], (command, self._keys.group(AUTHOR_POSTS, owner), *numbers)


def _keys(numbers: list[bytes]) -> list[bytes]:
    return as_keys(np.array(list(map(int, numbers)), np.int64))
