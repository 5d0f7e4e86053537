"""The coordination network, as a table and a graph."""

from pathlib import Path

from streamer.exports.graphs import write_network
from streamer.exports.tables import COUNT, FLAG, TEXT, TIME, write_table
from streamer.groups.network import Edge

_EDGE = {"lower_bound": FLAG, "first_at": TIME, "last_at": TIME, "example_ids": TEXT}


def write_accounts(folder: Path, edges: list[Edge]) -> None:
    rows = [
        (e.source, e.target, e.weight, e.lower_bound, e.first_at, e.last_at, " ".join(sum(e.example_ids, ())))
        for e in edges
    ]
    write_table(folder / "accounts", {"author": TEXT, "other_author": TEXT, "weight": COUNT} | _EDGE, rows)
    write_network(folder / "accounts", _EDGE, rows, directed=False)
