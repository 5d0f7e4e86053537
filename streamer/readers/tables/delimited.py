"""Rows from CSV and TSV, in which a stray quote costs one line at most."""

import csv
from collections import deque
from collections.abc import Iterator

SEPARATORS = "\t,;|"

_MAX_CELL_CHARACTERS = 2**24

NumberedRow = tuple[int, list[str], str | None]
"""The line on which a row starts, its cells, and what is wrong with it."""


def delimited_rows(lines: Iterator[str], separator: str) -> Iterator[NumberedRow]:
    csv.field_size_limit(max(csv.field_size_limit(), _MAX_CELL_CHARACTERS))
    taken: list[str] = []
    returned: deque[str] = deque()
    number, width = 1, 0

    def feed() -> Iterator[str]:
        while line := returned.popleft() if returned else next(lines, ""):
            taken.append(line)
            yield line

    while True:
        try:
            for cells in csv.reader(feed(), delimiter=separator, skipinitialspace=True, strict=True):
                is_cut = len(cells) < width and taken[-1][-1] not in "\r\n"
                yield number, cells, "the last line is cut off" if is_cut else None
                number, width = number + len(taken), len(cells)
                taken.clear()
            return
        except csv.Error as error:
            # Writers that never quote, as those of TSV, leave texts that begin with a quotation mark.
            cells = taken[0].rstrip("\r\n").split(separator)
            is_literal = len(cells) == width and (separator == "\t" or taken[0].count('"') % 2 == 0)
            yield number, cells, None if is_literal else f"a quoted cell is cut off or not closed ({error})"
            returned.extendleft(reversed(taken[1:]))
            number += 1
            taken.clear()
