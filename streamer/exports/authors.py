"""The table of accounts, the network of which took words from which, and the flows between kinds of post."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from streamer.arrays import run_starts
from streamer.exports.described import Described, labels_from
from streamer.exports.graphs import RESERVED, ends_of, named_nodes, write_graph
from streamer.exports.tables import numbers, with_kept, write_arrow
from streamer.study.authors import COUNTS, AuthorFigures, usual_values
from streamer.study.flows import account_flows, account_names, column_flows

_EXAMPLES = 3


class Authors:
    """Those that began most come first."""

    def __init__(self, described: Described) -> None:
        study = described.study
        figures = AuthorFigures(study, described.chosen)
        accounts = np.flatnonzero(figures.is_active)
        accounts = accounts[
            np.lexsort([-one[accounts] for one in (figures.posts, figures.was_copied, figures.originated)])
        ]
        self.names = study.posts.authors.named(accounts)
        self._figures = {"author": self.names} | {name: getattr(figures, name)[accounts] for name in COUNTS}
        self._figures["median_lag_seconds"] = numbers(figures.median_lag_seconds[accounts])
        # An account that was only copied within the scope is described by its earlier posts.
        is_silent = np.append(figures.posts == 0, False)
        posts = np.flatnonzero(described.chosen | is_silent[study.posts.authors.codes])
        self._kept = {
            name: usual_values(study, labels, posts, accounts) for name, labels in study.posts.columns.items()
        }

    def table(self, group_ids: pa.Array) -> pa.Table:
        return with_kept(self._figures | {"group_id": group_ids}, self._kept)

    def nodes(self) -> pa.Table:
        return with_kept(self._figures, self._kept, (*RESERVED, "outside_data", "group_id"))


def write_authors(folder: Path, authors: Authors) -> None:
    """After the groups."""
    write_arrow(folder / "authors", authors.table(_group_ids(folder, authors.names)))


def write_copying(folder: Path, described: Described, authors: Authors) -> None:
    study = described.study
    flows, credits, flow_of = account_flows(study, np.flatnonzero(described.chosen[study.credits.post]))
    order = np.argsort(flow_of, kind="stable")
    posts, starts = study.credits.post[credits[order]], run_starts(flow_of[order])
    sizes = flows.copies + flows.reposts
    examples = posts[np.arange(len(posts)) - starts.repeat(sizes) < _EXAMPLES]
    example_ids = pa.ListArray.from_arrays(np.append(0, np.minimum(sizes, _EXAMPLES).cumsum()), described.ids(examples))
    edges = pa.table(
        {
            "source": account_names(study, flows.givers),
            "target": account_names(study, flows.takers),
            "weight": sizes,
            "copies": flows.copies,
            "reposts": flows.reposts,
            "first_at": described.times(posts[starts]),
            "last_at": described.times(posts[starts + sizes - 1]),
            "example_ids": pc.binary_join(example_ids, " "),
            "outside_data": flows.givers >= len(study.posts.authors),
        }
    )
    nodes = named_nodes(ends_of(edges), authors.nodes())
    is_outside = pc.invert(pc.is_in(nodes["id"], study.posts.authors.names))
    nodes = nodes.append_column("outside_data", is_outside).append_column("group_id", _group_ids(folder, nodes["id"]))
    write_graph(folder / "copying", nodes, edges, directed=True)


def write_flows(folder: Path, described: Described, column: str) -> None:
    labels = described.study.posts.column(column)
    flows = column_flows(described.study, described.chosen, labels)
    columns = {
        "from": labels.named(flows.givers),
        "to": labels.named(flows.takers),
        "copies": flows.copies,
        "reposts": flows.reposts,
        "median_lag_seconds": numbers(flows.median_lag_seconds),
    }
    write_arrow(folder / "flows", pa.table(columns))


def _group_ids(folder: Path, names: pa.Array) -> pa.Array:
    return labels_from(folder / "group_members.parquet", "author", "group_id", names)
