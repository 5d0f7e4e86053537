"""Results for Python: tables as pandas, Polars or Arrow frames, and lists of records that a notebook can show."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args

import pyarrow as pa
from msgspec import Struct, json, to_builtins
from pyarrow.parquet import read_table

from streamer.errors import StreamerError, UsageError
from streamer.exports.folder import tables_in
from streamer.exports.notebook import ROWS_SHOWN, html_table

Library = Literal["pandas", "polars", "arrow"]
Item = TypeVar("Item", bound=Struct)


def library_for(source: object, wanted: Library | None = None) -> Library:
    """That of a table given; otherwise pandas, where it is installed."""
    if wanted is not None:
        if wanted not in get_args(Library):
            raise UsageError(f"library= must be one of {', '.join(get_args(Library))}")
        return wanted
    own: dict[str, Library] = {"pandas": "pandas", "polars": "polars", "pyarrow": "arrow"}
    return own.get(type(source).__module__.partition(".")[0], "pandas" if find_spec("pandas") else "arrow")


def as_frame(table: pa.Table, library: Library) -> Any:
    if library == "polars":
        return import_module("polars").from_arrow(table)
    return table.to_pandas() if library == "pandas" else table


class Tables(Mapping[str, Any]):
    """Every result table by its name, as `tables["authors"]` or `tables.authors`."""

    def __init__(self, folder: Path, library: Library, scope: str | None = None) -> None:
        self._tables = {name: read_table(path) for name, path in tables_in(folder).items()}
        if not self._tables:
            raise StreamerError(f"{folder} holds no results")
        self._frames: dict[str, Any] = {}
        self._library = library
        manifest = {} if scope else json.decode((folder / "manifest.json").read_bytes())
        self.scope: str = scope or manifest.get("scope", {}).get("description", "")
        """Which posts they describe."""

    def __getitem__(self, name: str) -> Any:
        if name not in self._frames:
            self._frames[name] = as_frame(self._tables[name], self._library)
        return self._frames[name]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._tables:
            raise AttributeError(f"there is no table {name!r}" + (": it needs group_by=" if name == "flows" else ""))
        return self[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._tables)

    def __len__(self) -> int:
        return len(self._tables)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]

    def __repr__(self) -> str:
        return f"Tables({', '.join(f'{name}: {len(table):,} rows' for name, table in self._tables.items())})"

    def _repr_html_(self) -> str:
        rows = [
            {"table": name, "rows": len(table), "columns": ", ".join(table.column_names)}
            for name, table in self._tables.items()
        ]
        return html_table(rows, self.scope)


class Records(list[Item]):
    """A list of typed records, which can also be had as a table. A copy event has a row for each of its matches."""

    preview: list[dict[str, Any]] | None = None
    """What a notebook shows in place of the first rows."""

    def __init__(self, records: Iterable[Item] = (), *kinds: type[Struct]) -> None:
        """The fields of these `kinds` are the table's columns if there is no record."""
        super().__init__(records)
        self._columns = [name for kind in kinds for name in kind.__struct_fields__ if name != "matches"]

    def to_arrow(self) -> pa.Table:
        rows = list(_rows(self))
        names = {name: 0 for row in rows for name in row} or self._columns
        return pa.table({name: [row.get(name) for row in rows] for name in names})

    def to_pandas(self) -> Any:
        return as_frame(self.to_arrow(), "pandas")

    def to_polars(self) -> Any:
        return as_frame(self.to_arrow(), "polars")

    def _repr_html_(self) -> str:
        caption = (
            f"The first {ROWS_SHOWN} of {len(self):,}" if len(self) > ROWS_SHOWN else f"{len(self) or 'None'} found"
        )
        return html_table(self.preview or list(_rows(self[:ROWS_SHOWN])), caption)

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        """IPython keeps this beside the HTML, so it must be short too."""
        more = [f"... and {len(self) - ROWS_SHOWN:,} more"] if len(self) > ROWS_SHOWN else []
        printer.text("[" + ",\n ".join([*map(repr, self[:ROWS_SHOWN]), *more]) + "]")


def _rows(records: list[Item]) -> Iterator[dict[str, Any]]:
    for record in records:
        fields = to_builtins(record, builtin_types=[datetime])
        yield from [fields | match for match in fields.pop("matches", ())] or [fields]
