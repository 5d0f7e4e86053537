"""Rows from Parquet files, from workbooks, and from the tables of pandas, Polars and Arrow."""

from collections.abc import Iterable, Iterator
from itertools import count, repeat
from typing import IO, TYPE_CHECKING, Any

from streamer.errors import StreamerError
from streamer.readers.tables.delimited import NumberedRow
from streamer.readers.tables.rows import as_cells

if TYPE_CHECKING:
    import pyarrow as pa

_BATCH_ROWS = 4_096


def parquet_rows(file: IO[bytes]) -> Iterator[NumberedRow]:
    import pyarrow as pa
    from pyarrow.parquet import ParquetFile

    try:
        parquet = ParquetFile(file, pre_buffer=False, buffer_size=2**20)
        yield from _arrow_rows(parquet.iter_batches(_BATCH_ROWS, use_threads=False))
    except (pa.ArrowException, OSError) as error:
        raise StreamerError(f"the Parquet file is damaged or cut off ({error})") from None


def frame_rows(frame: Any) -> Iterator[NumberedRow]:
    import pyarrow as pa

    table = _from_pandas(frame) if hasattr(frame, "iloc") else pa.table(frame)
    return _arrow_rows(table.to_batches(_BATCH_ROWS))


def _from_pandas(frame: Any) -> "pa.Table":
    """A named index is a column. Columns may mix types and repeat names, which Arrow's own conversion refuses."""
    import pyarrow as pa

    def converted(column: Any) -> "pa.Array[Any]":
        try:
            return pa.array(column, from_pandas=True)
        except (pa.ArrowException, OverflowError, UnicodeError):
            cells = as_cells(column.astype(object).where(column.notna(), None))
            return pa.array([cell.encode(errors="surrogatepass") for cell in cells])

    if any(frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    return pa.table([converted(column) for _, column in frame.items()], names=list(map(str, frame.columns)))


def _arrow_rows(batches: "Iterable[pa.RecordBatch]") -> Iterator[NumberedRow]:
    """The header, then rows that count from 1. Nested records become columns like `user.name`."""
    import pyarrow as pa

    done = 0
    for batch in filter(len, batches):
        table = pa.Table.from_batches([batch]).flatten().flatten()
        if not done:
            yield 0, table.column_names, None
        yield from zip(count(done + 1), zip(*map(_strings, table.columns), strict=True), repeat(None))
        done += len(table)


def _strings(column: "pa.ChunkedArray[Any]") -> list[str]:
    import pyarrow as pa

    try:
        return list(column.cast(pa.large_string()).fill_null("").to_pylist())
    except pa.ArrowException:  # lists, or bytes that are not text
        return as_cells(column.to_pylist())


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
