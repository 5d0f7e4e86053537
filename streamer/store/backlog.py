"""Work that a commit left for later ones, so that no single record holds the lock for long.

The store is sound between any two steps: a task only brings part of it up to date with the rest.
"""

from collections.abc import Iterable, Iterator
from enum import IntEnum
from typing import NamedTuple, Self

from streamer.store.connection import Connection
from streamer.store.keys import KEY_BYTES
from streamer.store.tables import SortedSets, Write, in_parts

# Rows that one commit follows, beyond those that its records name. Each takes some tens of microseconds.
ROWS_PER_COMMIT = 2000
_SMALLEST_PAGE = 20


class Chore(IntEnum):
    """In the order in which they are done. Until the first four are, readers hide what they will remove."""

    DELETE_POSTS = 1  # of an author
    BLANK_MENTIONS = 2  # reposts that name a deleted author
    BLANK_REPOSTS = 3  # of a deleted post, by its id
    BLANK_RELAYS = 4  # of a deleted post, known by its wording and its author's name
    PLACE_REPOSTS = 5  # of a post that came, changed or expired
    FIND_ORPHANS = 6  # wordings whose source has lost its first post
    INDEX = 7  # a wording with a new first post: find its sources, and the later wordings that copy it
    MATCH = 8  # a wording whose sources may have changed
    LABEL_CHILDREN = 9  # of a wording whose cascades changed
    MOVE_POSTS = 10  # of such a wording


class Task(NamedTuple):
    chore: Chore
    owner: bytes
    """The key of the author, post or wording."""
    detail: bytes = b""
    """A second key: the author that reposts name, or the source that a wording has lost."""
    place: bytes = b""
    """How far the owner's group has been gone through. For a wording to index or match, its rank."""

    def packed(self) -> bytes:
        return bytes([self.chore]) + self.place + self.owner + (self.detail or bytes(KEY_BYTES))

    @classmethod
    def unpacked(cls, packed: bytes) -> Self:
        place, owner, detail = packed[1 : -2 * KEY_BYTES], packed[-2 * KEY_BYTES : -KEY_BYTES], packed[-KEY_BYTES:]
        return cls(Chore(packed[0]), owner, detail if any(detail) else b"", place)


class Backlog:
    """As one transaction sees it."""

    def __init__(self, connection: Connection, name: bytes) -> None:
        self._connection = connection
        self._name = name
        self._changes: dict[Task, bool] = {}
        self.allowance = ROWS_PER_COMMIT

    @property
    def has_grown(self) -> bool:
        return any(self._changes.values())

    def __len__(self) -> int:
        return int(self._connection.call("ZCARD", self._name))

    def upcoming(self, most: int) -> list[Task]:
        """The first few, all of one chore."""
        tasks = list(map(Task.unpacked, self._connection.call("ZRANGE", self._name, 0, most - 1)))
        return [task for task in tasks if task.chore == tasks[0].chore]

    def has_deletions(self) -> bool:
        return bool(self._connection.call("ZLEXCOUNT", self._name, "-", b"(" + bytes([Chore.PLACE_REPOSTS])))

    def add(self, task: Task) -> None:
        self._changes[task] = True

    def holds(self, task: Task) -> bool:
        """Whether this transaction leaves it."""
        return self._changes.get(task, False)

    def remove(self, task: Task) -> None:
        self._changes[task] = False

    def pages(self, tasks: Iterable[Task], groups: SortedSets) -> dict[Task, list[bytes]]:
        """As much of each owner's group as this commit has time for. The rest stays in the backlog."""
        by_owner: dict[bytes, Task] = {}
        for task in tasks:
            if by_owner.setdefault(task.owner, task) != task:
                self.add(task)
        size = max(_SMALLEST_PAGE, self.allowance // len(by_owner)) if by_owner and self.allowance > 0 else 0
        read = groups.members_after({owner: task.place for owner, task in by_owner.items()}, size + 1)
        pages = {task: read[owner][:size] for owner, task in by_owner.items()}
        for task, page in pages.items():
            self.allowance -= len(page)
            if len(read[task.owner]) > size:
                self.add(task._replace(place=page[-1]) if page else task)
        return pages

    def writes(self) -> Iterator[Write]:
        for part in in_parts([task.packed() for task, stays in self._changes.items() if not stays]):
            yield 0, ("ZREM", self._name, *part)
        for part in in_parts([task.packed() for task, stays in self._changes.items() if stays]):
            yield 0, ("ZADD", self._name, *(argument for packed in part for argument in ("0", packed)))
