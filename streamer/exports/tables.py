"""Tidy tables as CSV and Parquet. Parquet holds every value as it is; in CSV, no text can run as a formula."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

TEXT, COUNT, NUMBER, FLAG, TIME = pa.string(), pa.int64(), pa.float64(), pa.bool_(), pa.timestamp("us", "UTC")

Row = Sequence[Any]

_BYTE_ORDER_MARK = "\ufeff".encode()  # without it, Excel garbles every letter outside ASCII
_FORMULA = r"^(\s*[=+\-@]|[\t\r])"
_NEGATIVE_NUMBER = r"^-\d+$"


def write_table(
    stem: Path, columns: dict[str, pa.DataType], parts: Iterable[Sequence[Row]], *, parquet: bool = True
) -> None:
    schema = pa.schema(columns)
    with ExitStack() as stack:
        file = stack.enter_context(stem.with_suffix(".csv").open("wb"))
        file.write(_BYTE_ORDER_MARK + ",".join(columns).encode() + b"\n")
        exact = stack.enter_context(pa.parquet.ParquetWriter(stem.with_suffix(".parquet"), schema)) if parquet else None
        for rows in filter(None, parts):
            table = pa.table(list(zip(*rows, strict=True)), schema=schema)
            if exact:
                exact.write_table(table)
            inert = pa.table([_for_csv(column) for column in table.columns], names=schema.names)
            pa.csv.write_csv(inert, file, pa.csv.WriteOptions(include_header=False))


def _for_csv(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if column.type != TEXT:
        return column
    risky = pc.and_not(pc.match_substring_regex(column, _FORMULA), pc.match_substring_regex(column, _NEGATIVE_NUMBER))
    return pc.if_else(risky, pc.binary_join_element_wise("'", column, ""), column)
