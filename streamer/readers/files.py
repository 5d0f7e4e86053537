"""Read files of any supported format once, and give their records in time order."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Self

from streamer.errors import StreamerError, UsageError
from streamer.readers.contents import read_contents
from streamer.readers.context import Context
from streamer.readers.numbering import RowNumbers
from streamer.readers.ordering import PostSorter
from streamer.readers.selection import keep_platform
from streamer.readers.settings import ReadSettings
from streamer.readers.sources import Input
from streamer.readers.spool import Spool
from streamer.records import Delete, DeleteAuthor, Post, Record, Rejected

__all__ = ["Input", "Progress", "Reading", "read_files"]

Progress = Callable[[int, int | None], None]
"""Called with the bytes read so far and the size of all the files, which a pipe does not have."""

_FORMATS_WITH_LOOSE_IDS = {"table", "cnt", "4cat", "twarc-csv", "meta"}


def read_files(
    paths: Iterable[Path | str], settings: ReadSettings | None = None, progress: Progress | None = None
) -> "Reading":
    """Raises StreamerError where nothing is readable or a file is ambiguous."""
    reading = Reading([Input(name) for name in dict.fromkeys(map(str, paths))], settings or ReadSettings())
    try:
        reading._read(progress)
    except BaseException:
        reading.close()
        raise
    return reading


class Reading:
    """Everything that the files held. It may use temporary files, so close it, or use it in a `with`."""

    def __init__(self, inputs: list[Input], settings: ReadSettings) -> None:
        if not inputs:
            raise UsageError("name at least one file, or - for standard input")
        self.inputs = inputs
        self.rejected = Spool(Rejected, lambda rejected: len(rejected.record))
        """Has a length, and can be iterated more than once."""
        self._context = Context(settings, live=False)
        self._sorter = PostSorter(self._context.note)
        self._platforms: set[str] = set()
        self._deleted_posts = Spool(Delete, lambda _: 0)
        self._deleted_authors = Spool(DeleteAuthor, lambda _: 0)

    @property
    def posts(self) -> int:
        """Each edit counts, and a repeat only if it brings another alias."""
        return len(self._sorter.posts)

    @property
    def deletions(self) -> int:
        return len(self._deleted_posts) + len(self._deleted_authors)

    @property
    def text_bytes(self) -> int:
        return self._sorter.text_bytes

    @property
    def timed(self) -> bool:
        """Either every post has a time, or none has and they are in row order."""
        return self._sorter.timed

    @property
    def notes(self) -> list[str]:
        """Sentences for the summary."""
        return list(self._context.notes)

    @property
    def period(self) -> tuple[int | None, int | None]:
        """The times of --since and --until."""
        return self._context.period.since, self._context.period.until

    def batches(self, size: int) -> Iterator[list[Record]]:
        """Deletions first, as one holds even before its post; then posts by time, shorter id and smaller id."""
        records: Iterator[Record] = chain(self._deleted_authors, self._deleted_posts, self._sorter.posts)
        while batch := list(islice(records, size)):
            if len(self._platforms) > 1:
                keep_platform(batch)
            yield batch

    def close(self) -> None:
        for spool in (self._sorter.posts, self._deleted_posts, self._deleted_authors, self.rejected):
            spool.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _read(self, progress: Progress | None) -> None:
        numbers = RowNumbers(several_files=len(self.inputs) > 1)
        advance = _counter(progress, [file.size for file in self.inputs])
        for file in self.inputs:
            self._sorter.start_file()
            before = self.posts + self.deletions
            file_platform = Path(file.name).name.partition(".")[0] if len(self.inputs) > 1 else None
            for records in read_contents(file, self._context, numbers, advance):
                self._keep(self._context.finish(records, file_platform))
                self.rejected.extend(self._context.take_rejected())
            if self.posts + self.deletions == before:
                self._context.note(f"{file.name} gave no posts.")
        if not self.posts and not self.deletions:
            raise StreamerError(self._why_nothing_was_read())
        if self.posts:
            self._context.kept.check_all_seen(self._context.header and f". Columns: {self._context.header}")
        self._note_period()
        self._sorter.finish(ids_may_clash=any(file.format in _FORMATS_WITH_LOOSE_IDS for file in self.inputs))
        if self.posts and not self.timed:
            self._context.note("The posts have no times, so they were taken in row order.")

    def _keep(self, records: list[Record]) -> None:
        posts = [record for record in records if type(record) is Post]
        self._sorter.add(posts)
        if len(self.inputs) > 1:
            self._platforms.update([post.platform for post in posts if post.platform])
        if len(posts) < len(records):
            self._deleted_posts.extend([record for record in records if isinstance(record, Delete)])
            self._deleted_authors.extend([record for record in records if isinstance(record, DeleteAuthor)])

    def _note_period(self) -> None:
        period = self._context.period
        if period.outside:
            self._context.note(f"Posts outside --since and --until ({period.outside:,}) were left out.")
        if period.untimed:
            self._context.note(f"Posts without a time ({period.untimed:,}) were left out by --since and --until.")

    def _why_nothing_was_read(self) -> str:
        period = self._context.period
        if period.outside:
            return f"all the posts ({period.outside:,}) are outside --since and --until"
        if period.untimed:
            return "the posts have no times, which --since and --until need; name them with --time-column"
        first = next(iter(self.rejected), None)
        if first is None:
            return f"nothing readable: no posts in {', '.join(file.name for file in self.inputs)}"
        return f"nothing readable: every record was rejected ({len(self.rejected):,}). {first.explanation}"


def _counter(progress: Progress | None, sizes: list[int | None]) -> Callable[[int], None]:
    total = None if None in sizes else sum(filter(None, sizes))
    done = 0

    def advance(size: int) -> None:
        nonlocal done
        done += size
        if progress:
            progress(done, total)

    return advance
