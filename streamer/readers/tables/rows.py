"""Records from the rows of a table."""

from collections.abc import Callable, Iterable
from datetime import date, time
from operator import itemgetter
from typing import get_args

from streamer.errors import StreamerError
from streamer.readers.context import Context
from streamer.readers.faults import UnreadableError
from streamer.readers.ids import RuinedIdError, cell_id, optional_id
from streamer.readers.links import links_in_cell
from streamer.readers.numbering import RowNumbers
from streamer.readers.platforms.reddit import REMOVED
from streamer.readers.tables.columns import Columns
from streamer.readers.tables.layout import NO_VALUE, Role, Row
from streamer.records import Delete, Post, Record

YES = frozenset({"yes", "true", "1", "1.0", "y", "t", "wahr", "vrai"})
NO = frozenset({"no", "false", "0", "0.0", "n", "f", "falsch", "faux"})

_NO_AUTHOR = NO_VALUE | REMOVED
_NO_CELL = NO_VALUE - {"NA", "None"}  # North America, or Namibia; an answer in a survey
_ANSWERS = ("yes", "no", "true", "false")
_READ_APART = ("id", "text", "time", "clock", "author", "url")


def as_cells(values: Iterable[object]) -> list[str]:
    """Typed values as a CSV file would spell them, so that one set of rules reads both."""
    return [value if type(value) is str else _spelled(value) for value in values]


def _spelled(value: object) -> str:
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    if isinstance(value, date | time):
        return value.isoformat()
    return "" if value is None else str(value)


class RowReader:
    def __init__(self, columns: Columns, context: Context, numbers: RowNumbers | None, *, keeps: bool = True) -> None:
        self.columns = columns
        self._context = context
        self._numbers = None if "id" in columns.roles else numbers
        self._finish = columns.layout.finish
        self._id, self._text = self._getter("id"), self._getter("text")
        self._author, self._url = self._getter("author"), self._getter("url")
        self._time = self._date_and_clock() if "clock" in columns.roles else self._getter("time")
        rarer = [role for role in get_args(Role) if role in columns.roles and role not in _READ_APART]
        self._rarer = [(role, self._getter(role)) for role in rarer]
        kept = context.kept.names if keeps else ()
        self._kept = [(name, at) for name in kept if (at := columns.position(name)) is not None]

    def read(self, row: Row) -> list[Record]:
        numbers = self._numbers
        post = Post(numbers.next_id() if numbers else self._read_id(self._id(row).strip()), self._text(row))
        post.numbered = numbers is not None
        if self._kept:
            post.columns = {name: "" if (cell := row[at].strip()) in _NO_CELL else cell for name, at in self._kept}
        if (cell := self._time(row).strip()) not in NO_VALUE:
            post.created_at = self._context.dates.read(cell)
        if (cell := self._author(row).strip()) not in _NO_AUTHOR:
            post.author = cell if cell.isalnum() else optional_id(cell, in_cell=True)
        if (cell := self._url(row).strip()) not in NO_VALUE:
            post.url = cell
        for role, get in self._rarer:
            if (cell := get(row).strip()) not in NO_VALUE:
                self._fill(post, role, cell)
        if post.text[:1] == "[" and post.text in REMOVED:
            return [Delete(post.id)]
        if self._finish:
            self._finish(post, row, self.columns.cell)
        if not post.text:
            is_picture = self._finish and post.created_at is not None  # in a platform's export; totals have no time
            if not (post.repost_of or post.shared or is_picture):
                raise UnreadableError("the row has no text")
        return [] if numbers and numbers.was_in_earlier_file(post) else [post]

    def _read_id(self, cell: str) -> str:
        if cell in NO_VALUE:
            raise UnreadableError("the record has no id")
        if cell[0] in "='":  # how ids are kept from a spreadsheet's rounding
            cell = cell.removeprefix('="').removesuffix('"') if cell[0] == "=" else cell[1:]
        try:
            return cell_id(cell)
        except RuinedIdError as ruined:
            if self._context.live:
                raise
            cure = "Export the ids as text, or pass --id-column none to number the rows"
            raise StreamerError(f"line {self._context.line}: {ruined} ({cell}). {cure}") from None

    def _fill(self, post: Post, role: Role, cell: str) -> None:
        if cell in self.columns.no_reference:
            return
        if role == "repost":
            post.repost_of = None if cell.lower() in _ANSWERS else optional_id(cell, in_cell=True)
            post.shared = post.repost_of is None and cell.lower() not in NO
        elif role == "shared":
            post.shared = post.shared or (post.repost_of is None and cell.lower() in YES)
        elif role == "quote":
            post.quote_of = optional_id(cell, in_cell=True)
        elif role == "reply":
            post.reply_to = optional_id(cell, in_cell=True)
        elif role in ("observed", "edited", "touched"):
            setattr(post, f"{role}_at", self._context.dates.read(cell))
        elif role == "links":
            post.links = links_in_cell(cell)
        elif role == "repost_author":
            post.repost_author = optional_id(cell, in_cell=True)
        else:
            post.platform = cell

    def _getter(self, role: Role) -> Callable[[Row], str]:
        positions = self.columns.roles.get(role, [])
        if not positions:
            return lambda _: ""
        if len(positions) == 1:
            return itemgetter(positions[0])

        def first_filled(row: Row) -> str:
            for position in positions:
                if (cell := row[position]).strip() not in NO_VALUE:
                    return cell
            return ""

        return first_filled

    def _date_and_clock(self) -> Callable[[Row], str]:
        get_date, get_clock = self._getter("time"), self._getter("clock")

        def joined(row: Row) -> str:
            day, clock = get_date(row).strip(), get_clock(row).strip()
            if day in NO_VALUE or ":" not in clock or (":" in day and not day.endswith("T00:00:00")):
                return day
            return clock if clock[4:5] == "-" else f"{day.removesuffix('T00:00:00')} {clock}"

        return joined
