"""Records from the rows of a table. Rows are read many at a time, and column by column, which is far quicker."""

from collections.abc import Iterable, Sequence
from datetime import date, time
from operator import itemgetter
from typing import get_args

from streamer.errors import StreamerError
from streamer.readers.context import Context
from streamer.readers.faults import FAULTS, NO_TEXT, UnreadableError, check_limits
from streamer.readers.ids import RuinedIdError, cell_id, optional_id
from streamer.readers.links import links_in_cell
from streamer.readers.markup import without_html
from streamer.readers.numbering import RowNumbers
from streamer.readers.platforms.tweets import time_in_id
from streamer.readers.tables.columns import Columns
from streamer.readers.tables.layout import NO, NO_VALUE, YES, Role, Row
from streamer.readers.withdrawn import DELETED, WITHDRAWN
from streamer.records import Delete, Post, Record

_NO_AUTHOR = NO_VALUE | WITHDRAWN
_NO_CELL = NO_VALUE - {"NA", "None"}  # North America, or Namibia; an answer in a survey
_ANSWERS = ("yes", "no", "true", "false")
_READ_APART = ("id", "text", "time", "clock", "author")


def as_cells(values: Iterable[object]) -> list[str]:
    """Typed values as a CSV file would spell them, so that one set of rules reads both."""
    return [value if type(value) is str else _spelled(value) for value in values]


def _spelled(value: object) -> str:
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, list):
        return ",".join(as_cells(value))
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    return "" if value is None else str(value)


class RowReader:
    """JSON's texts stand as they are, and its kept fields are looked up in the record itself."""

    def __init__(
        self, columns: Columns, context: Context, numbers: RowNumbers | None, *, is_json: bool = False
    ) -> None:
        self.columns = columns
        self._context = context
        self._numbers = None if "id" in columns.roles else numbers
        self._is_json = is_json
        self._rarer = [role for role in get_args(Role) if role in columns.roles and role not in _READ_APART]
        kept = () if is_json else context.kept.names
        self._kept = [(name, at) for name in kept if (at := columns.position(name)) is not None]
        self._no_cell = NO_VALUE if columns.written_by_r else _NO_CELL

    def read(self, rows: Sequence[Row]) -> list[Record]:
        """Raises the first fault. Several rows then use up no numbers, as the caller will read them again singly."""
        numbers = self._numbers
        try:
            records = self._records(self._posts(rows), rows)
            check_limits(records)
        except FAULTS as fault:
            if numbers and len(rows) == 1:
                numbers.count += 1
            if isinstance(fault, RuinedIdError) and len(rows) == 1 and not self._context.live:
                cure = "Export the ids as text, or pass --id-column none to number the rows"
                raise StreamerError(f"line {self._context.line}: {fault} ({fault.value}). {cure}") from None
            raise
        if numbers:
            numbers.count += len(rows)
        return numbers.not_in_earlier_files(records) if numbers else records

    def _posts(self, rows: Sequence[Row]) -> list[Post]:
        ids = self._numbers.next_ids(len(rows)) if self._numbers else self._ids(rows)
        texts = self._cells("text", rows, strip=not self._is_json)
        authors = [
            None if cell in _NO_AUTHOR else cell if cell.isalnum() else optional_id(cell, in_cell=True)
            for cell in self._cells("author", rows)
        ]
        posts = list(map(Post, ids, texts, self._times(rows, ids), authors))
        if self._numbers:
            for post in posts:
                post.numbered = True
        for role in self._rarer:
            for post, cell in zip(posts, self._cells(role, rows), strict=True):
                if cell not in NO_VALUE and cell not in self.columns.no_reference:
                    self._fill(post, role, cell)
        if kept := self._kept:
            for post, row in zip(posts, rows, strict=True):
                post.columns = {name: "" if (cell := row[at].strip()) in self._no_cell else cell for name, at in kept}
        return posts

    def _records(self, posts: list[Post], rows: Sequence[Row]) -> list[Record]:
        finish, has_html = self.columns.layout.finish, self.columns.has_html
        records: list[Record] = []
        for post, row in zip(posts, rows, strict=True):
            if post.text[:1] == "[" and post.text in WITHDRAWN:
                self._context.note("Rows with [removed] or [deleted] in place of a text gave no posts.")
                records += [Delete(post.id)] if post.text in DELETED and not post.numbered else []
                continue
            if finish:
                finish(post, row, self.columns.cell)
            if has_html and ("&" in post.text or "<" in post.text):
                post.text = without_html(post.text)
            if not post.text:
                is_picture = finish and post.created_at is not None  # in a platform's export; totals have no time
                if not (post.repost_of or post.shared or is_picture):
                    raise UnreadableError(NO_TEXT)
            records.append(post)
        return records

    def _cells(self, role: Role, rows: Sequence[Row], *, strip: bool = True) -> list[str]:
        """Of several columns with one role, the first that is filled."""
        positions = self.columns.roles.get(role, [])
        if len(positions) == 1:
            cells: Iterable[str] = map(itemgetter(positions[0]), rows)
        else:
            cells = [""] * len(rows)
            for at in reversed(positions):
                cells = [old if row[at].strip() in NO_VALUE else row[at] for row, old in zip(rows, cells, strict=True)]
        return list(map(str.strip, cells) if strip else cells)

    def _ids(self, rows: Sequence[Row]) -> list[str]:
        cells = self._cells("id", rows)
        if not NO_VALUE.isdisjoint(cells):
            raise UnreadableError("the record has no id")
        return [cell if cell.isalnum() else cell_id(cell) for cell in cells]

    def _times(self, rows: Sequence[Row], ids: list[str]) -> list[int | None]:
        cells = self._cells("time", rows)
        if "clock" in self.columns.roles:
            cells = list(map(_day_and_clock, cells, self._cells("clock", rows)))
        if not NO_VALUE.isdisjoint(cells):
            cells = ["" if cell in NO_VALUE else cell for cell in cells]
        times = self._context.dates.read_column(cells)
        if self.columns.has_tweet_ids and None in times:
            times = [time_in_id(post_id) if at is None else at for at, post_id in zip(times, ids, strict=True)]
            if any(at and not cell for at, cell in zip(times, cells, strict=True)):
                self._context.note("Tweets without a time were dated by their ids.")
        return times

    def _fill(self, post: Post, role: Role, cell: str) -> None:
        if role == "repost":
            post.repost_of = None if cell.lower() in _ANSWERS else optional_id(cell, in_cell=True)
            post.shared = post.repost_of is None and cell.lower() not in NO
        elif role == "shared":
            post.shared = post.shared or (post.repost_of is None and cell.lower() in YES)
        elif role == "url":
            post.url = cell
        elif role == "links":
            post.links = links_in_cell(cell)
        elif role == "quote":
            post.quote_of = optional_id(cell, in_cell=True)
        elif role == "reply":
            post.reply_to = optional_id(cell, in_cell=True)
        elif role == "repost_author":
            post.repost_author = optional_id(cell, in_cell=True)
        elif role == "platform":
            post.platform = cell
        else:
            setattr(post, f"{role}_at", self._context.dates.read(cell))


def _day_and_clock(day: str, clock: str) -> str:
    if day in NO_VALUE or ":" not in clock or (":" in day and not day.endswith("T00:00:00")):
        return day
    return clock if clock[4:5] == "-" else f"{day.removesuffix('T00:00:00')} {clock}"
