"""Read files of any supported format once, and give their records in time order."""

import gzip
import hashlib
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from msgspec.structs import replace

from streamer.errors import StreamerError
from streamer.readers.messages import MessageReader
from streamer.readers.settings import ReadSettings
from streamer.records import Post, Record, Rejected

Progress = Callable[[int, int | None], None]
"""Called with the bytes read so far and the size of all the files, which a pipe does not have."""


@dataclass
class Input:
    name: str
    format: str
    sha256: str


class Reading:
    def __init__(self, records: list[Record], rejected: list[Rejected], inputs: list[Input]) -> None:
        posts = [record for record in records if isinstance(record, Post)]
        posts.sort(key=lambda post: (post.time or 0, len(post.id), post.id) if post.time is not None else (0, 0, ""))
        self._records = [record for record in records if not isinstance(record, Post)] + list[Record](posts)
        self.posts = len(posts)
        self.deletions = len(records) - len(posts)
        self.text_bytes = sum(len(post.text.encode()) for post in posts)
        self.timed = any(post.time is not None for post in posts)
        self.rejected = rejected
        """Has a length, and can be iterated more than once."""
        self.notes: list[str] = []
        self.inputs = inputs

    def batches(self, size: int) -> Iterator[list[Record]]:
        """Deletions first, then posts in time order."""
        for start in range(0, len(self._records), size):
            yield self._records[start : start + size]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._records = []


def read_files(
    paths: Iterable[Path | str], settings: ReadSettings | None = None, progress: Progress | None = None
) -> Reading:
    records: list[Record] = []
    rejected: list[Rejected] = []
    inputs = []
    for name in map(str, paths):
        data = sys.stdin.buffer.read() if name == "-" else Path(name).read_bytes()
        inputs.append(Input(name, "streamer", hashlib.sha256(data).hexdigest()))
        good, bad = MessageReader(settings).read(gzip.decompress(data) if name.endswith(".gz") else data)
        records += good
        rejected += [replace(one, file=name) for one in bad]
    if not records:
        raise StreamerError("nothing readable in the input")
    return Reading(records, rejected, inputs)
