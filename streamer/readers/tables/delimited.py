"""Rows from CSV and TSV, in which a stray quote costs one line at most."""

import csv
from collections.abc import Iterable, Iterator
from itertools import islice, tee

from streamer.readers.tables.layout import Row

SEPARATORS = "\t,;|"
BLOCK_ROWS = 512  # few enough to stay in the processor's cache

_MAX_CELL_CHARACTERS = 2**24

NumberedRow = tuple[int, Row, str | None]
"""The line on which a row starts, its cells, and what is wrong with it."""


def delimited_blocks(source: Iterable[str], separator: str) -> Iterator[list[NumberedRow]]:
    csv.field_size_limit(max(csv.field_size_limit(), _MAX_CELL_CHARACTERS))
    lines, number, width = iter(source), 1, 0
    while True:
        lines, again = tee(lines)  # the second stays at the block's first line
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
        first = number
        block: list[NumberedRow] = []
        try:
            for cells in islice(reader, BLOCK_ROWS):
                block.append((number, cells, None))
                number = first + reader.line_num
        except csv.Error as error:
            width = len(block[-1][1]) if block else width
            block.append(_row_as_written(next(islice(again, number - first, None)), number, separator, width, error))
            lines, number = again, number + 1
        else:
            if not block:
                return
            start, last, _ = block[-1]
            is_short = len(last) < (len(block[-2][1]) if len(block) > 1 else width)
            if is_short and not next(islice(again, number - first - 1, None)).endswith(("\r", "\n")):
                block[-1] = start, last, "the last line is cut off"
            width = len(last)
        yield block


def _row_as_written(line: str, number: int, separator: str, width: int, error: csv.Error) -> NumberedRow:
    """Writers that never quote, as those of TSV, leave texts that begin with a quotation mark."""
    cells = line.rstrip("\r\n").split(separator)
    is_literal = len(cells) == width and (separator == "\t" or line.count('"') % 2 == 0)
    return number, cells, None if is_literal else f"a quoted cell is cut off or not closed ({error})"
