"""Find a table's header among its first rows."""

from collections.abc import Sequence
from typing import NamedTuple

from streamer.errors import StreamerError
from streamer.readers.settings import ReadSettings
from streamer.readers.tables import cnt
from streamer.readers.tables.columns import LAYOUTS, Columns
from streamer.readers.tables.delimited import NumberedRow
from streamer.readers.tables.layout import Row, plain_name

HEADER_WITHIN_ROWS = 50

_TEXT_NAMES = {name for layout in LAYOUTS for name in layout.columns["text"].replace("+", " ").split()}


class NoTextColumnError(StreamerError):
    pass


class Header(NamedTuple):
    merit: tuple[bool, int, int]
    """Whether it has a text column, how many roles it fills, and its width."""
    position: int
    columns: Columns


def find_header(rows: Sequence[NumberedRow], settings: ReadSettings) -> Header:
    """The row whose names mean the most, as a title or an export's details may stand above it."""
    best = Header((False, 0, 0), 0, Columns([], settings))
    for position, (_, cells, _) in enumerate(rows[:HEADER_WITHIN_ROWS]):
        if best.merit[0] and not _may_be_header(cells, settings):
            continue
        columns = Columns([cell.strip()[:200] for cell in cells], settings)
        if settings.format == "cnt" and len(cells) == len(cnt.HEADER) and not cnt.LAYOUT.fits(columns.positions):
            has_header = not cells[cnt.HEADER.index("timestamp")].strip()[:1].isdigit()
            return Header((True, len(cnt.HEADER), len(cells)), position - 1 + has_header, Columns(cnt.HEADER, settings))
        merit = ("text" in columns.roles, len(columns.roles), len(cells))
        if merit > best.merit:
            best = Header(merit, position, columns)
    return best


def _may_be_header(cells: Row, settings: ReadSettings) -> bool:
    """A quick look for a column of text, which spares most rows the full one."""
    names = {plain_name(cell.strip()[:200]) for cell in cells}
    return bool(settings.format or settings.text_column) or not _TEXT_NAMES.isdisjoint(names)


def check_columns(columns: Columns, why: str = "") -> None:
    names = columns.listed()
    for role in columns.missing:
        kind = NoTextColumnError if role == "text" else StreamerError
        raise kind(f"--{role}-column {columns.chosen[role]} is not among the columns: {names}")
    if "text" not in columns.roles:
        raise NoTextColumnError(
            f"no column is known to hold the text{why}; name it with --text-column. Columns: {names}"
        )
