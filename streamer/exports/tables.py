"""Tidy tables as CSV and Parquet. Parquet holds every value as it is; in CSV, no text can run as a formula."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from streamer.batching import batched
from streamer.compiled import Ints

TEXT, COUNT, NUMBER, FLAG, TIME = pa.string(), pa.int64(), pa.float64(), pa.bool_(), pa.timestamp("us", "UTC")

Columns = dict[str, pa.DataType]
Row = Sequence[Any]

BATCH_ROWS = 4_000
"""Few enough that their texts fit in one Arrow array, even as XML."""

_BYTE_ORDER_MARK = "\ufeff".encode()  # without it, Excel garbles every letter outside ASCII
_FORMULA = r"^(\s*[=+\-@]|[\t\r])"
_NEGATIVE_NUMBER = r"^-\d+$"


def write_table(stem: Path, columns: Columns, rows: Iterable[Row]) -> None:
    empty = pa.schema(columns).empty_table()
    write_parts(stem, chain([empty], (pa.table(batch) for batch in batches(columns, rows))))


def write_arrow(stem: Path, table: pa.Table, *, parquet: bool = True) -> None:
    write_parts(stem, [table], parquet=parquet)


def write_parts(stem: Path, parts: Iterable[pa.Table], *, parquet: bool = True) -> None:
    """One table from at least one part, which may be empty."""
    first = next(rest := iter(parts))
    with ExitStack() as stack:
        file = stack.enter_context(stem.with_suffix(".csv").open("wb"))
        file.write(_BYTE_ORDER_MARK + _header(first.column_names))
        if parquet:
            exact = stack.enter_context(pa.parquet.ParquetWriter(stem.with_suffix(".parquet"), first.schema))
        for part in filter(len, chain([first], rest)):
            if parquet:
                exact.write_table(part)
            for batch in part.to_batches(BATCH_ROWS):
                inert = pa.record_batch(list(map(_for_csv, batch.columns)), names=part.column_names)
                pa.csv.write_csv(inert, file, pa.csv.WriteOptions(include_header=False))


def batches(columns: Columns, rows: Iterable[Row]) -> Iterator[pa.RecordBatch]:
    for part in batched(rows, BATCH_ROWS):
        yield pa.record_batch(list(zip(*part, strict=True)), schema=pa.schema(columns))


def as_table(columns: Columns, rows: Iterable[Row]) -> pa.Table:
    return pa.Table.from_batches(batches(columns, rows), pa.schema(columns))


def times(microseconds: Ints, known: np.typing.NDArray[np.bool_]) -> pa.Array:
    return pa.array(microseconds, TIME, mask=~known)


def numbers(values: np.typing.NDArray[np.float64]) -> pa.Array:
    """NaN is no value."""
    return pa.array(values, NUMBER, from_pandas=True)


def with_kept(columns: dict[str, Any], kept: dict[str, pa.Array], reserved: Iterable[str] = ()) -> pa.Table:
    """The user's columns follow ours. One whose name is taken gets `kept_` before it."""
    for name, values in kept.items():
        while name in columns or name.lower() in reserved:
            name = f"kept_{name}"
        columns = columns | {name: values}
    return pa.table(columns)


def _header(names: list[str]) -> bytes:
    line = io.StringIO()
    csv.writer(line, lineterminator="\r\n").writerow(_for_csv(pa.array(names)).to_pylist())
    return line.getvalue().removesuffix("\r\n").encode() + b"\n"


def _for_csv(column: pa.Array) -> pa.Array:
    if column.type != TEXT or not pc.any(risky := pc.match_substring_regex(column, _FORMULA)).as_py():
        return column
    risky = pc.and_not(risky, pc.match_substring_regex(column, _NEGATIVE_NUMBER))
    return pc.if_else(risky, pc.binary_join_element_wise("'", column, ""), column)
