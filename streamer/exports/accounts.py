"""The networks of a fixed interval, each as a table and a graph."""

from collections.abc import Callable, Mapping
from pathlib import Path

import pyarrow as pa

from streamer.exports.graphs import write_graph
from streamer.exports.tables import COUNT, FLAG, NUMBER, TEXT, TIME, as_table, write_arrow
from streamer.groups.network import Networks

_STEMS = {"passage": "accounts", "repost": "co_reposts"}
_EDGE = {"weight": COUNT, "lower_bound": FLAG, "first_at": TIME, "last_at": TIME, "example_ids": TEXT}


def write_networks(
    folder: Path,
    networks: Networks,
    described: Callable[[pa.Array], pa.Table],
    surprises: Mapping[tuple[str, str], float],
) -> None:
    """`described` gives a graph's nodes for their names. `surprises` are those of the ties within groups."""
    for signal, network in networks.items():
        rows = [
            (e.source, e.target, e.weight, e.lower_bound, e.first_at, e.last_at, " ".join(sum(e.example_ids, ())))
            for e in network.edges()
        ]
        table = as_table({"author": TEXT, "other_author": TEXT} | _EDGE, rows)
        write_arrow(folder / _STEMS[signal], table)
        edges = table.rename_columns(["source", "target", *_EDGE])
        edges = edges.append_column("signal", pa.array([signal] * len(rows), TEXT))
        edges = edges.append_column("surprise", pa.array([surprises.get(row[:2]) for row in rows], NUMBER))
        names = pa.array(sorted({name for row in rows for name in row[:2]}), TEXT)
        write_graph(folder / _STEMS[signal], described(names), edges, directed=False)
