"""Find a table's header among its first rows, and settle what its names leave open by looking at its cells."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from streamer.errors import StreamerError
from streamer.readers.context import Context
from streamer.readers.settings import ReadSettings
from streamer.readers.tables import cnt
from streamer.readers.tables.columns import Columns
from streamer.readers.tables.delimited import NumberedRow
from streamer.readers.tables.layout import NO_VALUE, Role, Row
from streamer.readers.tables.rows import NO, YES

HEADER_WITHIN_ROWS = 50

_DATE = re.compile(r"(\d{1,4}[-/.]\d\d?[-/.]\d{2,4}|\d\d?[ -]\w{3,9}[ -]\d{4}|\w{3,9} \d\d?, \d{4}).{0,30}")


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
        columns = Columns([cell.strip()[:200] for cell in cells], settings)
        if settings.format == "cnt" and len(cells) == len(cnt.HEADER) and not cnt.LAYOUT.fits(columns.positions):
            has_header = not cells[cnt.HEADER.index("timestamp")].strip()[:1].isdigit()
            return Header((True, len(cnt.HEADER), len(cells)), position - 1 + has_header, Columns(cnt.HEADER, settings))
        merit = ("text" in columns.roles, len(columns.roles), len(cells))
        if merit > best.merit:
            best = Header(merit, position, columns)
    return best


def listed(columns: Columns) -> str:
    return ", ".join(repr(name[:40]) for name in columns.header[:40])


def check_columns(columns: Columns) -> None:
    names = listed(columns)
    for role in columns.missing:
        kind = NoTextColumnError if role == "text" else StreamerError
        raise kind(f"--{role}-column {columns.chosen[role]} is not among the columns: {names}")
    if "text" not in columns.roles:
        raise NoTextColumnError(f"no column is known to hold the text; name it with --text-column. Columns: {names}")


def fit_to_cells(columns: Columns, sample: Sequence[Row], context: Context) -> None:
    roles = columns.roles
    if "repost" in columns.chosen and "repost" in roles and _is_yes_or_no(_filled(sample, roles["repost"][0])):
        roles["shared"] = roles.pop("repost")
    if "shared" in roles and not _is_yes_or_no(_filled(sample, roles["shared"][0])):
        del roles["shared"]  # a count of shares
    if columns.layout.name != "table":
        return
    if "id" in roles:
        columns.no_reference -= set(_filled(sample, roles["id"][0]))
    if "time" not in roles and "time" not in columns.chosen and "observed" not in roles:
        _find_time_by_content(columns, sample)
    if "time" in roles:
        context.dates.fit_numbers(_filled(sample, roles["time"][0]))


def describe(columns: Columns) -> str:
    shown: tuple[Role, ...] = ("text", "id", "time", "author")
    names = {role: columns.header[positions[0]] for role, positions in columns.roles.items()}
    return (
        f"Columns read: {', '.join(f'{names[role]!r} as {role}' if role in names else f'no {role}' for role in shown)}."
    )


def _find_time_by_content(columns: Columns, sample: Sequence[Row]) -> None:
    """Missing a time column would put a newest-first file in the wrong order."""
    used = {position for positions in columns.roles.values() for position in positions}
    dated = [
        position
        for position in range(len(columns.header))
        if position not in used and (cells := _filled(sample, position)) and all(map(_DATE.fullmatch, cells))
    ]
    if len(dated) > 1:
        names = " and ".join(repr(columns.header[position]) for position in dated)
        raise StreamerError(f"the columns {names} hold dates; name the posts' time with --time-column")
    if dated:
        columns.roles["time"] = dated


def _filled(sample: Sequence[Row], position: int) -> list[str]:
    return [cell for row in sample if position < len(row) and (cell := row[position].strip()) not in NO_VALUE]


def _is_yes_or_no(cells: Sequence[str]) -> bool:
    return all(cell.lower() in YES or cell.lower() in NO for cell in cells)
