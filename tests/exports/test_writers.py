"""The workbook and the graphs, read back by other programs."""

from datetime import UTC, datetime

import networkx
import openpyxl
import pytest
from python_calamine import CalamineWorkbook

from streamer.exports import workbook
from streamer.exports.graphs import ends_of, named_nodes, write_graph
from streamer.exports.tables import BATCH_ROWS, COUNT, FLAG, NUMBER, TEXT, TIME, as_table, write_table

COLUMNS = {"text": TEXT, "at": TIME, "count": COUNT, "share": NUMBER, "flag": FLAG}
AWKWARD = ' <a href="x">&amp;\t_x0041_x0042_\r\n😀 '
MOMENT = datetime(2024, 3, 1, 12, 0, 1, 250_000, UTC)


def as_workbook(folder, **tables):
    for name, rows in tables.items():
        write_table(folder / name, COLUMNS, rows)
    workbook.write_workbook(folder / "book.xlsx", [folder / f"{name}.parquet" for name in tables])
    return folder / "book.xlsx"


def sheets(path):
    book = CalamineWorkbook.from_path(path)
    return {name: book.get_sheet_by_name(name, load_merged_cells=False).to_python() for name in book.sheet_names}


def test_each_cell_keeps_its_type_and_its_column(tmp_path):
    rows = [(AWKWARD, MOMENT, 7, 0.25, True), (None, None, None, 1e-7, False), ("a" * 100_000, None, 0, None, None)]
    path = as_workbook(tmp_path, full=rows, empty=[])
    book = openpyxl.load_workbook(path)
    header, first, second, third = book["full"].values
    assert list(book["empty"].values) == [header] == [tuple(COLUMNS)]
    assert (first[1:], second) == ((MOMENT.replace(tzinfo=None, microsecond=0), 7, 0.25, True), rows[1])
    assert third[0] == "a" * 16_383
    assert sheets(path)["full"][1][0] == AWKWARD


def test_a_long_table_goes_on_in_further_sheets(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "_ROWS_PER_SHEET", BATCH_ROWS)
    rows = [("a", None, number, None, None) for number in range(BATCH_ROWS + 2)]
    book = sheets(as_workbook(tmp_path, long=rows))
    assert list(book) == ["long", "long 2"]
    counts = [row[2] for sheet in book.values() for row in sheet]
    assert counts == ["count", *range(BATCH_ROWS), "count", BATCH_ROWS, BATCH_ROWS + 1]


@pytest.mark.parametrize("kind", ["graphml", "gexf"])
def test_a_graph_keeps_awkward_names_and_leaves_out_missing_values(tmp_path, kind):
    edges = [(AWKWARD, "b", 2, AWKWARD, MOMENT, 7, 0.25, True), ("b", "c", 1, *[None] * 5)]
    table = as_table({"source": TEXT, "target": TEXT, "weight": COUNT} | COLUMNS, edges)
    write_graph(tmp_path / "graph", named_nodes(ends_of(table)), table, directed=True)
    graph = getattr(networkx, f"read_{kind}")(tmp_path / f"graph.{kind}")
    values = [[graph.edges[edge[:2]].get(name) for name in ("weight", *COLUMNS)] for edge in edges]
    assert values == [[2, AWKWARD, "2024-03-01T12:00:01.250000+00:00", 7, 0.25, True], [1, *[None] * 5]]
