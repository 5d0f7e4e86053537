"""Records from a whole table."""

import io
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from typing import IO

from streamer.errors import StreamerError
from streamer.readers.context import Context
from streamer.readers.date_order import read_once_order_is_known
from streamer.readers.faults import NOT_UTF8, UnreadableError
from streamer.readers.numbering import RowNumbers
from streamer.readers.tables.delimited import SEPARATORS, NumberedRow, delimited_rows
from streamer.readers.tables.header import (
    HEADER_WITHIN_ROWS,
    NoTextColumnError,
    check_columns,
    describe,
    find_header,
    fit_to_cells,
    listed,
)
from streamer.readers.tables.rows import RowReader
from streamer.readers.tables.typed import parquet_rows, workbook_sheets
from streamer.records import Post, Record

_SAMPLE_ROWS = 1_000
_BLOCK_ROWS = 200  # few enough to stay in the processor's cache


class TableReader:
    def __init__(self, context: Context, numbers: RowNumbers) -> None:
        self._context = context
        self._numbers = numbers

    def read_delimited(self, file: IO[bytes]) -> Iterator[list[Record]]:
        lines = io.TextIOWrapper(file, encoding="utf-8", errors="surrogateescape", newline="")
        head = list(islice(lines, 2 * HEADER_WITHIN_ROWS))

        def merit(separator: str) -> tuple[bool, int, int]:
            rows = list(delimited_rows(head, separator))
            found = find_header(rows, self._context.settings)
            return found.merit if len(found.columns.header) > 1 or separator == "\t" else (False, 0, 0)

        text = "".join(head)
        separator = max((sign for sign in SEPARATORS if sign == "\t" or sign in text), key=merit)
        is_utf8, undecodable = False, None
        for records in self._read_rows(delimited_rows(chain(head, lines), separator)):
            is_utf8 = is_utf8 or any(isinstance(post, Post) and not post.text.isascii() for post in records)
            undecodable = undecodable or next((bad for bad in self._context.rejected if bad.reason == NOT_UTF8), None)
            yield records
        # A damaged row costs only itself, but in another encoding every row with an accent would be lost.
        if undecodable and not is_utf8:
            cure = "name the file's encoding, as in --encoding cp1252"
            raise StreamerError(f"line {undecodable.line} is not UTF-8; {cure}")

    def read_parquet(self, file: IO[bytes]) -> Iterator[list[Record]]:
        return self._read_rows(parquet_rows(file))

    def read_workbook(self, file: IO[bytes]) -> Iterator[list[Record]]:
        refusals, has_table = [], False
        for name, rows in workbook_sheets(file):
            try:
                yield from self._read_rows(rows)
                has_table = True
            except NoTextColumnError as refusal:
                refusals.append(refusal)
                self._context.note(f"The sheet {name!r} has no text column and was left out.")
        if refusals and not has_table:
            raise refusals[0]

    def _read_rows(self, all_rows: Iterator[NumberedRow]) -> Iterator[list[Record]]:
        rows = (row for row in all_rows if (cells := row[1]) and (cells[0].strip() or "".join(cells).strip()))
        head = list(islice(rows, _SAMPLE_ROWS))
        if not head:
            return
        _, position, columns = find_header(head, self._context.settings)
        check_columns(columns)
        self._context.header = listed(columns)
        if position > 0:
            self._context.note(
                f"The header of {self._context.file} is on line {head[position][0]}; what is above it was left out."
            )
        del head[: position + 1]
        fit_to_cells(columns, [cells for _, cells, _ in head], self._context)
        self._context.formats[columns.layout.name] = None
        if columns.layout.name == "table":
            self._context.note(describe(columns))
        reader = RowReader(columns, self._context, self._numbers)
        blocks = chain([head], iter(lambda: list(islice(rows, _BLOCK_ROWS)), []))

        def read(block: list[NumberedRow]) -> list[Record]:
            return self._context.read_each(block, partial(self._read_row, reader), _as_line)

        yield from read_once_order_is_known(blocks, read, self._context, self._numbers)

    def _read_row(self, reader: RowReader, row: NumberedRow) -> list[Record]:
        self._context.line, cells, fault = row
        header, roles = reader.columns.header, reader.columns.roles
        if fault:
            raise UnreadableError(fault)
        if len(cells) != len(header):
            needed = max(max(positions) for role, positions in roles.items() if role in ("id", "text", "time"))
            if len(cells) <= needed or any(map(str.strip, cells[len(header) :])):
                raise UnreadableError(f"the row has {len(cells)} cells, and the header has {len(header)}")
            cells = cells + [""] * (len(header) - len(cells))
        if cells[-1] == header[-1] and cells[1:] == header[1:] and cells[0].lstrip("\ufeff") == header[0]:
            return []  # files joined end to end repeat their header
        for position in roles["text"]:
            cells[position] = cells[position].strip()
        return reader.read(cells)


def _as_line(row: NumberedRow) -> bytes:
    return ",".join(row[1]).encode(errors="surrogateescape")
