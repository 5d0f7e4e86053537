"""The coordination network, as a table and a graph."""

from pathlib import Path

from streamer.copies.coordination import Edge
from streamer.exports.graphs import graph_files
from streamer.exports.tables import COUNT, FLAG, TEXT, TIME, write_table

_COLUMNS = {
    **{"author": TEXT, "other_author": TEXT, "weight": COUNT, "lower_bound": FLAG},
    **{"first_at": TIME, "last_at": TIME, "example_ids": TEXT},
}


def write_accounts(folder: Path, edges: list[Edge]) -> None:
    rows = [
        (e.source, e.target, e.weight, e.lower_bound, e.first_at, e.last_at, " ".join(sum(e.example_ids, ())))
        for e in edges
    ]
    write_table(folder / "accounts", _COLUMNS, [rows])
    with graph_files(
        folder / "accounts",
        {},
        {"lower_bound": "boolean", "first_at": "string", "last_at": "string", "example_ids": "string"},
        directed=False,
    ) as graph:
        for one, other, weight, lower_bound, first_at, last_at, examples in rows:
            graph.add_node(one, one)
            graph.add_node(other, other)
            graph.add_edge(one, other, weight, lower_bound, first_at, last_at, examples)
