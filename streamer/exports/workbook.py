"""The tables as one Excel workbook, for ids that Excel would ruin in a CSV by reading them as numbers."""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.parquet import ParquetFile, read_metadata, read_schema

from streamer.exports.tables import BATCH_ROWS, TEXT

# More digits than Excel keeps, a leading zero, or what it takes for an exponent.
_FRAGILE_ID = r"^-?(\d{12,}|0\d+|\d+[eE]\d+)$"
_ID_COLUMNS = {"post_id", "source_id", "origin_id", "author", "source_author", "origin_author"}
_ROWS_PER_SHEET = 1_048_575
_TABLE_BYTES_PER_SHEET = 400_000_000  # as XML, this stays within what a zip archive holds without its 64-bit extension
_LONGEST_CELL = 16_383  # Excel holds 32,767 characters, and counts an emoji as two
_PROPERTIES = "docProps/core.xml"


def has_fragile_ids(tables: list[Path]) -> bool:
    for path in tables:
        with ParquetFile(path) as file:
            names = [name for name in file.schema.names if name in _ID_COLUMNS]
            for part in file.iter_batches(columns=names):
                if any(pc.any(pc.match_substring_regex(column, _FRAGILE_ID)).as_py() for column in part.columns):
                    return True
    return False


def write_workbook(path: Path, tables: list[Path]) -> None:
    from rustpy_xlsxwriter import write_worksheets

    dated = path.with_name(f"dated-{path.name}")
    write_worksheets([sheet for table in tables for sheet in _sheets(table)], str(dated))
    _copy_undated(dated, path)
    dated.unlink()


def _sheets(table: Path) -> Iterator[tuple[str, pa.RecordBatchReader]]:
    """A long table goes on in further sheets. None is read until its turn."""
    about = read_metadata(table)
    size = sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups))
    step = min(_ROWS_PER_SHEET, 1 + about.num_rows * _TABLE_BYTES_PER_SHEET // (size + 1))
    for number, start in enumerate(range(0, about.num_rows or 1, step), 1):
        rows = pa.RecordBatchReader.from_batches(read_schema(table), _rows(table, start, start + step))
        yield table.stem if number == 1 else f"{table.stem} {number}", rows


def _rows(table: Path, start: int, end: int) -> Iterator[pa.RecordBatch]:
    with ParquetFile(table) as file:
        for batch in file.iter_batches(BATCH_ROWS):
            if len(wanted := batch[max(0, start) : max(0, end)]):
                cells = [
                    pc.utf8_slice_codeunits(one, 0, _LONGEST_CELL) if one.type == TEXT else one
                    for one in wanted.columns
                ]
                yield pa.record_batch(cells, schema=batch.schema)
            start, end = start - len(batch), end - len(batch)


def _copy_undated(source: Path, path: Path) -> None:
    """The library notes the time of writing, and a run must repeat to the same bytes."""
    with ZipFile(source) as dated, ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as undated:
        for name in dated.namelist():
            with dated.open(name) as part, undated.open(name, "w") as copy:
                if name == _PROPERTIES:
                    copy.write(re.sub(rb"<dcterms:(created|modified)\b.*?</dcterms:\1>", b"", part.read()))
                else:
                    shutil.copyfileobj(part, copy)
