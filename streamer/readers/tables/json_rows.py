"""JSON objects as the rows of a table, for records that are in no platform's shape."""

from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache, partial
from types import NoneType
from typing import Any

import msgspec

from streamer.readers import native
from streamer.readers.context import Context
from streamer.readers.faults import FAULTS, UnreadableError
from streamer.readers.numbering import RowNumbers
from streamer.readers.tables import generic
from streamer.readers.tables.columns import Columns
from streamer.readers.tables.rows import RowReader, as_cells
from streamer.records import Record

_MAX_DEPTH = 3
_decode = msgspec.json.Decoder(dict[str, Any]).decode
_decode_lines = msgspec.json.Decoder(dict[str, Any]).decode_lines


class JsonRowReader:
    def __init__(self, context: Context, numbers: RowNumbers | None, sample: Iterable[bytes]) -> None:
        self._context = context
        self._columns = lru_cache(maxsize=256)(partial(Columns, settings=context.settings))
        # In a file whose records have ids, one without is at fault. Only a file with none gets row numbers.
        self._numbers = None if any(map(self._has_id, sample)) else numbers
        self._reader = lru_cache(maxsize=256)(self._make_reader)
        self._last_names: tuple[str, ...] = ()
        self._last_reader: RowReader | None = None

    def is_native(self, fields: Collection[str]) -> bool:
        """Whether reading the record as a row would use no more than Streamer's own fields."""
        columns = self._reader(tuple(fields)).columns
        used = {columns.header[positions[0]] for positions in columns.roles.values()}
        return "id" in fields and columns.layout is generic.LAYOUT and used <= native.FIELDS

    def read(self, source: bytes) -> list[Record]:
        row = _decode(source)
        self._last_names = tuple(row)
        return self._read_rows([row])

    def read_like_last(self, source: bytes, _: Context) -> list[Record]:
        return self._read_alike([_decode(source)])

    def read_lines_like_last(self, lines: bytes) -> list[Record]:
        """All of them, or else a fault."""
        return self._read_alike(_decode_lines(lines))

    def _read_alike(self, rows: list[dict[str, Any]]) -> list[Record]:
        if set(map(tuple, rows)) != {self._last_names}:
            raise UnreadableError("the record has other fields than the last")
        return self._read_rows(rows)

    def _has_id(self, source: bytes) -> bool:
        try:
            return "id" in self._columns(tuple(_decode(source))).roles
        except FAULTS:
            return False

    def _read_rows(self, rows: list[dict[str, Any]]) -> list[Record]:
        rows = [dict(_flatten(row)) if dict in map(type, row.values()) else row for row in rows]
        names = tuple(rows[0])
        if any(tuple(row) != names for row in rows):
            raise UnreadableError("the records have different fields")
        reader = self._reader(names)
        columns, values = reader.columns, [list(row.values()) for row in rows]
        _check(columns, values)
        self._context.formats[columns.layout.name] = None
        records = reader.read(list(map(as_cells, values)))
        if reader is not self._last_reader or len(rows) > 1:
            self._last_reader = reader
            self._context.columns |= columns.used()
        return records

    def _make_reader(self, names: tuple[str, ...]) -> RowReader:
        return RowReader(self._columns(names), self._context, self._numbers, is_json=True)


def _check(columns: Columns, rows: list[list[Any]]) -> None:
    if "text" not in columns.roles:
        raise UnreadableError("no field is known to hold the text; name it with --text-column")
    for role in columns.missing:
        if role in ("id", "time"):
            raise UnreadableError(f"the record lacks the field that --{role}-column names")
    if not {type(row[columns.roles["text"][0]]) for row in rows} <= {str, NoneType}:
        raise UnreadableError("the text is not a string")
    if "id" in columns.roles and {type(row[columns.roles["id"][0]]) for row in rows} & {list, bool}:
        raise UnreadableError("the id is neither a string nor a number")


def _flatten(fields: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in fields.items():
        if not isinstance(value, dict):
            yield prefix + name, value
        elif prefix.count(".") < _MAX_DEPTH:
            yield from _flatten(value, f"{prefix}{name}.")
