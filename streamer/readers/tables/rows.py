"""Records from the rows of a table."""

from collections.abc import Callable, Sequence
from datetime import date, time
from operator import itemgetter

from streamer.errors import StreamerError
from streamer.readers.context import Context
from streamer.readers.faults import UnreadableError
from streamer.readers.ids import RuinedIdError, cell_id, optional_id
from streamer.readers.numbering import RowNumbers
from streamer.readers.platforms.reddit import REMOVED
from streamer.readers.tables.columns import Columns
from streamer.readers.tables.layout import Role
from streamer.records import Delete, Post, Record

Row = Sequence[str]

YES = frozenset({"yes", "true", "1", "1.0", "y", "t", "wahr", "vrai"})
NO = frozenset({"no", "false", "0", "0.0", "n", "f", "falsch", "faux"})
NO_VALUE = frozenset({"", "NA", "N/A", "n/a", "#N/A", "<NA>", "nan", "NaN", "NaT", "null", "NULL", "None", "\\N"})

_ANSWERS = ("yes", "no", "true", "false")
_OPTIONAL_ROLES: tuple[Role, ...] = (
    "author",
    "repost",
    "shared",
    "quote",
    "reply",
    "platform",
    "url",
    "observed",
    "edited",
)


def cell_text(value: object) -> str:
    """A typed cell as a CSV file would spell it, so that one set of rules reads both."""
    if isinstance(value, str):
        return value
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    if isinstance(value, date | time):
        return value.isoformat()
    return "" if value is None else str(value)


class RowReader:
    def __init__(self, columns: Columns, context: Context, numbers: RowNumbers | None) -> None:
        self.columns = columns
        self._context = context
        self._numbers = numbers
        self._id, self._text = self._getter("id"), self._getter("text")
        self._time = self._getter("time")
        self._clock = self._getter("clock") if "clock" in columns.roles else None
        self._optional = [(role, self._getter(role)) for role in _OPTIONAL_ROLES if role in columns.roles]

    def read(self, row: Row) -> list[Record]:
        numbers = None if "id" in self.columns.roles else self._numbers
        post_id = numbers.next_id() if numbers else self._read_id(row)
        post = Post(post_id, self._text(row), self._read_time(row))
        for role, get in self._optional:
            if (cell := get(row).strip()) not in NO_VALUE:
                self._fill(post, role, cell)
        if post.text in REMOVED:
            return [Delete(post.id)]
        if finish := self.columns.layout.finish:
            finish(post, self._cells_by_name(row))
        is_picture = finish and post.created_at is not None  # in a platform's export; a row of totals has no time
        if not post.text and not (post.repost_of or post.shared or is_picture):
            raise UnreadableError("the row has no text")
        return [] if numbers and numbers.was_in_earlier_file(post) else [post]

    def _read_id(self, row: Row) -> str:
        cell = self._id(row).strip()
        if cell in NO_VALUE:
            raise UnreadableError("the record has no id")
        try:
            return cell_id(cell.removeprefix('="').removesuffix('"') if cell[0] == "=" else cell.removeprefix("'"))
        except RuinedIdError as ruined:
            if self._context.live:
                raise
            cure = "Export the ids as text, or pass --id-column none to number the rows"
            raise StreamerError(f"line {self._context.line}: {ruined} ({cell}). {cure}") from None

    def _read_time(self, row: Row) -> int | None:
        cell = self._time(row).strip()
        if cell in NO_VALUE:
            return None
        if self._clock and ":" in (clock := self._clock(row)) and (":" not in cell or cell.endswith("T00:00:00")):
            cell = clock if clock[4:5] == "-" else f"{cell.removesuffix('T00:00:00')} {clock.strip()}"
        return self._context.dates.read(cell)

    def _fill(self, post: Post, role: Role, cell: str) -> None:
        if role == "author":
            post.author = None if cell in REMOVED else optional_id(cell, in_cell=True)
        elif cell in self.columns.no_reference:
            return
        elif role == "repost":
            post.repost_of = None if cell.lower() in _ANSWERS else optional_id(cell, in_cell=True)
            post.shared = post.repost_of is None and cell.lower() not in NO
        elif role == "shared":
            post.shared = post.shared or (post.repost_of is None and cell.lower() in YES)
        elif role == "quote":
            post.quote_of = optional_id(cell, in_cell=True)
        elif role == "reply":
            post.reply_to = optional_id(cell, in_cell=True)
        elif role in ("observed", "edited"):
            setattr(post, f"{role}_at", self._context.dates.read(cell))
        else:
            setattr(post, role, cell)

    def _getter(self, role: Role) -> Callable[[Row], str]:
        positions = self.columns.roles.get(role, [])
        if len(positions) == 1:
            return itemgetter(positions[0])

        def first_filled(row: Row) -> str:
            for position in positions:
                if (cell := row[position]).strip() not in NO_VALUE:
                    return cell
            return ""

        return first_filled

    def _cells_by_name(self, row: Row) -> Callable[[str], str]:
        positions = self.columns.positions
        return lambda name: cell if name in positions and (cell := row[positions[name]].strip()) not in NO_VALUE else ""
