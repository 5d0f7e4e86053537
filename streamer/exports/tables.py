"""Tidy tables as CSV and Parquet. Parquet holds every value as it is; in CSV, no text can run as a formula."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

TEXT, COUNT, NUMBER, FLAG, TIME = pa.string(), pa.int64(), pa.float64(), pa.bool_(), pa.timestamp("us", "UTC")

Columns = dict[str, pa.DataType]
Row = Sequence[Any]

BATCH_ROWS = 4_000
"""Few enough that their texts fit in one Arrow array, even as XML."""

_BYTE_ORDER_MARK = "\ufeff".encode()  # without it, Excel garbles every letter outside ASCII
_FORMULA = r"^(\s*[=+\-@]|[\t\r])"
_NEGATIVE_NUMBER = r"^-\d+$"


def write_table(stem: Path, columns: Columns, rows: Iterable[Row], *, parquet: bool = True) -> None:
    schema = pa.schema(columns)
    with ExitStack() as stack:
        file = stack.enter_context(stem.with_suffix(".csv").open("wb"))
        file.write(_BYTE_ORDER_MARK + ",".join(columns).encode() + b"\n")
        exact = stack.enter_context(pa.parquet.ParquetWriter(stem.with_suffix(".parquet"), schema)) if parquet else None
        for batch in batches(columns, rows):
            if exact:
                exact.write_batch(batch)
            inert = pa.record_batch(list(map(_for_csv, batch.columns)), names=schema.names)
            pa.csv.write_csv(inert, file, pa.csv.WriteOptions(include_header=False))


def batches(columns: Columns, rows: Iterable[Row]) -> Iterator[pa.RecordBatch]:
    source = iter(rows)
    while part := list(islice(source, BATCH_ROWS)):
        yield pa.record_batch(list(zip(*part, strict=True)), schema=pa.schema(columns))


def _for_csv(column: pa.Array) -> pa.Array:
    if column.type != TEXT:
        return column
    risky = pc.and_not(pc.match_substring_regex(column, _FORMULA), pc.match_substring_regex(column, _NEGATIVE_NUMBER))
    return pc.if_else(risky, pc.binary_join_element_wise("'", column, ""), column)
