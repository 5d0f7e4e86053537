"""Read files of any supported format once, and give their records in time order."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from streamer.batching import batched
from streamer.errors import StreamerError, UsageError
from streamer.readers import row_names
from streamer.readers.contents import read_contents
from streamer.readers.context import Context
from streamer.readers.losses import Losses
from streamer.readers.numbering import RowNumbers
from streamer.readers.ordering import PostSorter
from streamer.readers.selection import keep_platform
from streamer.readers.settings import JSON_FORMATS, ReadSettings
from streamer.readers.sources import Input, as_inputs
from streamer.readers.spool import Spool
from streamer.records import Delete, DeleteAuthor, Post, Record, Rejected

if TYPE_CHECKING:
    from streamer.store.store import Store

__all__ = ["Input", "Progress", "Reading", "read_files"]

Progress = Callable[[int, int | None], None]
"""Called with the bytes read so far and the size of all the files, which a pipe does not have."""

_MAIN_ROLES = ("text", "id", "time", "author")
_ROLE_IN_WORDS = {
    "clock": "time of day", "observed": "time observed", "edited": "time of edit", "touched": "time of last change",
    "repost": "post reposted", "shared": "mark of a repost", "quote": "post quoted", "reply": "post replied to",
    "repost_author": "author reposted", "detail": "details",
}  # fmt: skip


def read_files(
    paths: Iterable[Path | str | Any],
    settings: ReadSettings | None = None,
    progress: Progress | None = None,
    *,
    optional_columns: tuple[str, ...] = (),
) -> "Reading":
    """A pandas, Polars or Arrow table may stand for a path. Raises StreamerError where a file leaves doubt.

    `optional_columns` are kept where a post has them, and need not exist.
    """
    reading = Reading(as_inputs(paths), settings or ReadSettings(), optional_columns)
    try:
        reading._read(progress)
    except BaseException:
        reading.close()
        raise
    return reading


class Reading:
    """Everything that the files held. It may use temporary files, so close it, or use it in a `with`."""

    def __init__(self, inputs: list[Input], settings: ReadSettings, optional_columns: tuple[str, ...]) -> None:
        if not inputs:
            raise UsageError("name at least one file, or - for standard input")
        self.inputs = inputs
        self.rejected = Spool(Rejected, lambda rejected: len(rejected.record))
        """Has a length, and can be iterated more than once."""
        self._context = Context(settings, live=False, optional_columns=optional_columns)
        self._sorter = PostSorter(self._context.note)
        self._platforms: set[str] = set()
        self._reposts_by_column: Counter[str] = Counter()
        self._deleted_posts = Spool(Delete, lambda _: 0)
        self._deleted_authors: list[DeleteAuthor] = []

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
    def period(self) -> tuple[int | None, int | None]:
        """The times of --since and --until."""
        return self._context.period.since, self._context.period.until

    @property
    def notes(self) -> list[str]:
        """Sentences for the summary."""
        columns = dict.fromkeys(_describe(file.columns) for file in self.inputs if file.columns)
        reposts = [f"Rows made reposts by {names}: {count:,}." for names, count in self._reposts_by_column.items()]
        return [*columns, *reposts, *self._context.notes]

    def batches(self, size: int) -> Iterator[list[Record]]:
        """Deletions first, as one holds even before its post; then posts by time, shorter id and smaller id."""
        records: Iterator[Record] = chain(self._deleted_authors, self._deleted_posts, self._sorter.posts)
        yield from batched(records, size)

    def fit_to(self, store: "Store") -> None:
        """Keep rows without ids from overwriting, or from copying, what earlier runs have put in the store."""
        if self._sorter.has_numbered and store.state().commits:
            self._rename_rows(store, keep_numbers=row_names.numbers_are_free(self._sorter.posts, store))

    def name_rows_by_content(self) -> None:
        """The same for a store of which nothing is known."""
        if self._sorter.has_numbered:
            self._rename_rows(None, keep_numbers=False)

    def close(self) -> None:
        for spool in (self._sorter.posts, self._deleted_posts, self.rejected):
            spool.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _read(self, progress: Progress | None) -> None:
        context, numbers = self._context, RowNumbers(several_files=len(self.inputs) > 1)
        advance = _counter(progress, [file.size for file in self.inputs])
        for file in self.inputs:
            self._read_file(file, numbers, advance)
        if not self.posts and not self.deletions:
            raise StreamerError(self._why_nothing_was_read())
        if context.ruined_ids and len(self._deleted_posts):
            cure = "Export the ids as text, or pass --id-column none to do without the deletions"
            raise StreamerError(f"{context.ruined_ids}, so the deletions cannot find their posts. {cure}")
        if self.posts:
            context.kept.check_all_seen(context.header and f". Columns: {context.header}")
        self._finish()

    def _read_file(self, file: Input, numbers: RowNumbers, advance: Callable[[int], None]) -> None:
        context, losses = self._context, Losses()
        platform = Path(file.name).name.partition(".")[0] if len(self.inputs) > 1 else None
        count = reposts = 0
        self._sorter.start_file()
        for records in read_contents(file, context, numbers, advance):
            count += len(records)
            if context.columns:
                reposts += sum([type(post) is Post and (post.shared or bool(post.repost_of)) for post in records])
            self._keep(context.finish(records, platform))
            rejected = context.take_rejected()
            losses.add(rejected)
            self.rejected.extend(rejected)
        if not count:
            context.note(f"{file.name} gave no posts.")
        if not context.settings.skip_unreadable:
            losses.check(count)
        if reposts and (names := [repr(name) for name, role in file.columns.items() if role in ("repost", "shared")]):
            self._reposts_by_column[" and ".join(names)] += reposts

    def _keep(self, records: list[Record]) -> None:
        posts = [record for record in records if type(record) is Post]
        self._sorter.add(posts)
        if len(self.inputs) > 1:
            self._platforms.update([post.platform for post in posts if post.platform])
        if len(posts) < len(records):
            self._deleted_posts.extend([record for record in records if isinstance(record, Delete)])
            self._deleted_authors += [record for record in records if isinstance(record, DeleteAuthor)]

    def _finish(self) -> None:
        """What can be done only when every file has been read."""
        context = self._context
        self._deleted_authors = [gone for gone in self._deleted_authors if not context.has_returned(gone)]
        self._sorter.finish(ids_may_clash=any(file.format.split(", ")[0] not in JSON_FORMATS for file in self.inputs))
        if len(self._platforms) > 1:
            self._sorter.rewrite(lambda posts: map(keep_platform, posts))
        if pseudonyms := context.pseudonyms:
            self._sorter.rewrite(lambda posts: map(pseudonyms.disguise_words, posts))
        if context.period.outside:
            context.note(f"Posts outside --since and --until ({context.period.outside:,}) were left out.")
        if context.period.untimed:
            context.note(f"Posts without a time ({context.period.untimed:,}) were left out by --since and --until.")
        if self.posts and not self.timed:
            context.note("The posts have no times, so they were taken in row order.")

    def _rename_rows(self, store: "Store | None", *, keep_numbers: bool) -> None:
        if self.timed:
            self._sorter.rewrite(lambda posts: row_names.named_by_content(posts, store, keep_numbers=keep_numbers))
        elif not keep_numbers:
            self._sorter.rewrite(row_names.named_by_place)
        if not keep_numbers:
            self._context.note("Rows without ids got ids from their content, which keeps them apart from other files'.")

    def _why_nothing_was_read(self) -> str:
        period, first = self._context.period, next(iter(self.rejected), None)
        if period.outside:
            return f"all the posts ({period.outside:,}) are outside --since and --until"
        if period.untimed:
            return "the posts have no times, which --since and --until need; name them with --time-column"
        if first is None:
            return f"nothing readable: no posts in {', '.join(file.name for file in self.inputs)}"
        return f"nothing readable: every record was rejected ({len(self.rejected):,}). {first.explanation}"


def _describe(columns: dict[str, str]) -> str:
    parts = []
    for role in dict.fromkeys([*_MAIN_ROLES, *columns.values()]):
        names = " and ".join(repr(name) for name in columns if columns[name] == role)
        parts.append(f"{names} as {_ROLE_IN_WORDS.get(role, role)}" if names else f"no {role}")
    return f"Columns read: {', '.join(parts)}."


def _counter(progress: Progress | None, sizes: list[int | None]) -> Callable[[int], None]:
    total = None if None in sizes else sum(filter(None, sizes))
    done = 0

    def advance(size: int) -> None:
        nonlocal done
        done += size
        if progress:
            progress(done, total)

    return advance
