"""Records from a whole table."""

import io
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import IO, Any

from streamer.batching import batched
from streamer.errors import StreamerError
from streamer.readers.context import Context
from streamer.readers.date_order import read_once_order_is_known
from streamer.readers.faults import FAULTS, NOT_UTF8, UnreadableError
from streamer.readers.numbering import RowNumbers
from streamer.readers.tables.delimited import SEPARATORS, NumberedRow, delimited_rows
from streamer.readers.tables.fitting import fit_to_cells
from streamer.readers.tables.header import HEADER_WITHIN_ROWS, NoTextColumnError, check_columns, find_header
from streamer.readers.tables.layout import Row
from streamer.readers.tables.rows import RowReader
from streamer.readers.tables.typed import frame_rows, parquet_rows, workbook_sheets
from streamer.records import Post, Record

_SAMPLE_ROWS = 1_000
_BLOCK_ROWS = 512  # few enough to stay in the processor's cache
_PARTS = 16  # into which a block with a fault is cut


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
        if undecodable and not is_utf8 and not self._context.settings.skip_unreadable:
            cure = "name the file's encoding, as in --encoding cp1252"
            raise StreamerError(f"line {undecodable.line} is not UTF-8; {cure}")

    def read_parquet(self, file: IO[bytes]) -> Iterator[list[Record]]:
        return self._read_rows(parquet_rows(file))

    def read_frame(self, frame: Any) -> Iterator[list[Record]]:
        return self._read_rows(frame_rows(frame))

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

    def _read_rows(self, rows: Iterator[NumberedRow]) -> Iterator[list[Record]]:
        context = self._context
        head = list(islice((row for row in rows if not _is_blank(row[1])), _SAMPLE_ROWS))
        if not head:
            return
        _, position, columns = find_header(head, context.settings)
        check_columns(columns)
        if position > 0:
            context.note(f"The header of {context.file} is on line {head[position][0]}; what is above it was left out.")
        del head[: position + 1]
        fit_to_cells(columns, [cells for _, cells, _ in head], context)
        context.formats[columns.layout.name] = None
        context.header = columns.listed()
        read = partial(self._read_block, RowReader(columns, context, self._numbers))
        blocks = chain([head], batched(rows, _BLOCK_ROWS))
        for records in read_once_order_is_known(blocks, read, context, self._numbers):
            context.columns |= columns.used()
            yield records

    def _read_block(self, reader: RowReader, block: Sequence[NumberedRow]) -> list[Record]:
        """All at once if it can be, and else in ever smaller parts, so that a fault costs only its row."""
        if len(block) <= 1:
            return self._context.read_each(block, partial(self._read_row, reader), _as_line)
        header = reader.columns.header
        width, last = len(header), header[-1]
        rows = [cells for _, cells, fault in block if len(cells) == width and cells[-1] != last and not fault]
        if len(rows) == len(block):
            try:
                return reader.read(rows)
            except FAULTS:
                pass
        parts = batched(block, max(1, len(block) // _PARTS))
        return [record for part in parts for record in self._read_block(reader, part)]

    def _read_row(self, reader: RowReader, row: NumberedRow) -> list[Record]:
        self._context.line, cells, fault = row
        header, roles = reader.columns.header, reader.columns.roles
        if _is_blank(cells):
            return []
        if fault:
            raise UnreadableError(fault)
        if len(cells) != len(header):
            needed = max(max(positions) for role, positions in roles.items() if role in ("id", "text", "time"))
            if len(cells) <= needed or any(map(str.strip, cells[len(header) :])):
                raise UnreadableError(f"the row has {len(cells)} cells, and the header has {len(header)}")
            cells = [*cells, *[""] * (len(header) - len(cells))]
        if [cells[0].lstrip("\ufeff"), *cells[1:]] == header:
            return []  # files joined end to end repeat their header
        return reader.read([cells])


def _is_blank(cells: Row) -> bool:
    return not any(map(str.strip, cells))


def _as_line(row: NumberedRow) -> bytes:
    return ",".join(row[1]).encode(errors="surrogateescape")
