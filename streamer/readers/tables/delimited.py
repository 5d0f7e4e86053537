"""Rows from CSV and TSV, in which a stray quote costs one line at most."""

import csv
from collections.abc import Iterable, Iterator
from itertools import islice, tee

SEPARATORS = "\t,;|"

_MAX_CELL_CHARACTERS = 2**24

NumberedRow = tuple[int, list[str], str | None]
"""The line on which a row starts, its cells, and what is wrong with it."""


def delimited_rows(source: Iterable[str], separator: str) -> Iterator[NumberedRow]:
    csv.field_size_limit(max(csv.field_size_limit(), _MAX_CELL_CHARACTERS))
    (lines,), number, width = tee(source, 1), 1, 0
    while True:
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
        first_number, from_row = number, tee(lines)[1]  # a second iterator, which stays at the row's first line
        try:
            for cells in reader:
                following = first_number + reader.line_num
                is_cut = len(cells) < width and list(islice(from_row, following - number))[-1][-1] not in "\r\n"
                yield number, cells, "the last line is cut off" if is_cut else None
                number, width, from_row = following, len(cells), tee(lines)[1]
            return
        except csv.Error as error:
            # Writers that never quote, as those of TSV, leave texts that begin with a quotation mark.
            line = next(from_row)
            cells = line.rstrip("\r\n").split(separator)
            is_literal = len(cells) == width and (separator == "\t" or line.count('"') % 2 == 0)
            yield number, cells, None if is_literal else f"a quoted cell is cut off or not closed ({error})"
            lines, number = from_row, number + 1
