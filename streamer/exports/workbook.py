"""The tables as one Excel workbook, for ids that Excel would ruin in a CSV by reading them as numbers."""

from datetime import datetime
from pathlib import Path

import pyarrow.compute as pc
import pyarrow.parquet
import xlsxwriter

# More digits than Excel keeps, a leading zero, or what it takes for an exponent.
_FRAGILE_ID = r"^-?(\d{12,}|0\d+|\d+[eE]\d+)$"
_ID_COLUMNS = {"post_id", "source_id", "origin_id", "author", "source_author", "origin_author"}
_ROWS_PER_SHEET = 1_048_575
_OPTIONS = {
    "constant_memory": True,
    "strings_to_formulas": False,
    "strings_to_urls": False,
    "remove_timezone": True,
    "default_date_format": "yyyy-mm-dd hh:mm:ss",
}
_LONGEST_CELL = 32_767


def has_fragile_ids(tables: list[Path]) -> bool:
    for path in tables:
        with pyarrow.parquet.ParquetFile(path) as file:
            names = [name for name in file.schema.names if name in _ID_COLUMNS]
            for part in file.iter_batches(columns=names):
                if any(pc.any(pc.match_substring_regex(column, _FRAGILE_ID)).as_py() for column in part.columns):
                    return True
    return False


def write_workbook(path: Path, tables: list[Path]) -> None:
    with xlsxwriter.Workbook(path, _OPTIONS) as workbook:
        workbook.set_properties({"created": datetime(2000, 1, 1)})  # so that a run can be repeated to the same bytes
        for table in tables:
            with pyarrow.parquet.ParquetFile(table) as file:
                sheets = [
                    workbook.add_worksheet(f"{table.stem} {number + 1}" if number else table.stem)
                    for number in range(max(1, -(-file.metadata.num_rows // _ROWS_PER_SHEET)))
                ]
                for sheet in sheets:
                    sheet.add_write_handler(str, _write_text)
                    sheet.write_row(0, 0, file.schema.names)
                rows = (row for part in file.iter_batches() for row in zip(*part.to_pydict().values(), strict=True))
                for number, row in enumerate(rows):
                    sheets[number // _ROWS_PER_SHEET].write_row(number % _ROWS_PER_SHEET + 1, 0, row)


def _write_text(sheet: xlsxwriter.worksheet.Worksheet, row: int, column: int, text: str, *_: object) -> int:
    """Left to itself, the library makes a formula of {=...}, and drops a row from a cell that is too long."""
    return int(sheet.write_string(row, column, text[:_LONGEST_CELL]))
