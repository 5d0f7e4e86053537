"""Rows from CSV and TSV, in which a stray quote costs one line at most."""

import csv
from collections.abc import Iterable, Iterator

from streamer.readers.tables.layout import Row

SEPARATORS = "\t,;|"

_MAX_CELL_CHARACTERS = 2**24

NumberedRow = tuple[int, Row, str | None]
"""The line on which a row starts, its cells, and what is wrong with it."""


def delimited_rows(source: Iterable[str], separator: str) -> Iterator[NumberedRow]:
    """A line without quotes is just split. The others go to the `csv` module, and are put back if it fails."""
    csv.field_size_limit(max(csv.field_size_limit(), _MAX_CELL_CHARACTERS))
    fresh = iter(source)
    unread: list[str] = []  # lines that were put back, the next one last
    taken: list[str] = []  # the lines of the row that the `csv` module is reading

    def take() -> str:
        taken.append(unread.pop() if unread else next(fresh))
        return taken[-1]

    quoted, number, width = None, 1, 0
    while line := unread.pop() if unread else next(fresh, ""):
        fault, length = None, 1
        if '"' not in line:
            cells = line.rstrip("\r\n").split(separator)
        else:
            quoted = quoted or csv.reader(iter(take, ""), delimiter=separator, skipinitialspace=True, strict=True)
            unread.append(line)
            try:
                cells = next(quoted)
                line, length = taken[-1], len(taken)
            except csv.Error as error:
                unread += reversed(taken[1:])
                quoted = None
                cells, fault = _as_written(line, separator, width, error)
            taken.clear()
        if len(cells) < width and line[-1] not in "\r\n":
            fault = "the last line is cut off"
        yield number, cells, fault
        number += length
        width = width if fault else len(cells)


def _as_written(line: str, separator: str, width: int, error: csv.Error) -> tuple[list[str], str | None]:
    """Writers that never quote, as those of TSV, leave texts that begin with a quotation mark."""
    cells = line.rstrip("\r\n").split(separator)
    is_literal = len(cells) == width and (separator == "\t" or line.count('"') % 2 == 0)
    return cells, None if is_literal else f"a quoted cell is cut off or not closed ({error})"
