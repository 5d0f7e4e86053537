"""Rows from Parquet files and from workbooks."""

from collections.abc import Iterator
from typing import IO, TYPE_CHECKING

from streamer.errors import StreamerError
from streamer.readers.tables.delimited import NumberedRow
from streamer.readers.tables.rows import as_cells

if TYPE_CHECKING:
    import pyarrow as pa


def parquet_rows(file: IO[bytes]) -> Iterator[NumberedRow]:
    """The header, then rows that count from 1. Nested records become columns like `user.name`; lists are left out."""
    import pyarrow as pa
    from pyarrow.parquet import ParquetFile

    number = 0
    try:
        for batch in ParquetFile(file, pre_buffer=False, buffer_size=2**20).iter_batches(4_096, use_threads=False):
            table = pa.Table.from_batches([batch]).flatten().flatten()
            table = table.select([at for at, kind in enumerate(table.schema.types) if not pa.types.is_nested(kind)])
            if not number:
                yield 0, table.column_names, None
            columns = [_strings(column) for column in table.columns]
            for cells in zip(*columns, strict=True):
                number += 1
                yield number, list(cells), None
    except (pa.ArrowException, OSError) as error:
        raise StreamerError(f"the Parquet file is damaged or cut off ({error})") from None


def _strings(column: "pa.ChunkedArray") -> list[str]:
    import pyarrow as pa

    try:
        return list(column.cast(pa.large_string()).fill_null("").to_pylist())
    except pa.ArrowException:  # bytes that are not text, such as an image
        return [cell.decode(errors="surrogateescape") if isinstance(cell, bytes) else "" for cell in column.to_pylist()]


def workbook_sheets(file: IO[bytes]) -> Iterator[tuple[str, Iterator[NumberedRow]]]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        workbook = CalamineWorkbook.from_filelike(file)
        for name in workbook.sheet_names:
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
            if sheet.start is not None:
                yield name, ((at, as_cells(row), None) for at, row in enumerate(sheet.iter_rows(), 1))
    except CalamineError as error:
        raise StreamerError(f"not a workbook that can be read ({error}); unpack a zip archive first") from None
