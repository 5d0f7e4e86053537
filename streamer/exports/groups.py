"""The groups, their members and their posts as tables, and their ties as a graph."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
import pyarrow as pa
from msgspec.structs import astuple

from streamer.exports.accounts import write_networks
from streamer.exports.graphs import named_nodes, write_graph
from streamer.exports.tables import COUNT, NUMBER, TEXT, TIME, Row, as_table, write_arrow, write_table
from streamer.groups.case import Case
from streamer.groups.coordination import Coordination
from streamer.groups.reading import Group
from streamer.groups.signals import signals_in

_GROUP = {
    "group_id": TEXT,
    "accounts": COUNT,
    "signals": TEXT,
    "observed": COUNT,
    "expected": NUMBER,
    "surprise": NUMBER,
    "within_seconds": COUNT,
    "bursts": COUNT,
    "posts": COUNT,
    "first_at": TIME,
    "last_at": TIME,
    "example_ids": TEXT,
    "pushed": TEXT,
}
_MEMBER = {"group_id": TEXT, "author": TEXT, "posts": COUNT, "surprise": NUMBER, "first_at": TIME, "last_at": TIME}
_POST = {"group_id": TEXT, "burst": COUNT, "signals": TEXT, "post_id": TEXT, "author": TEXT, "created_at": TIME}
_TIE = {"source": TEXT, "target": TEXT, "weight": COUNT, "group_id": TEXT, "signal": TEXT, "surprise": NUMBER}
_BURSTS_QUOTED = 3


def write_coordination(folder: Path, found: Coordination, nodes: pa.Table | None = None) -> None:
    """`nodes` has more attributes for the graphs' accounts, which its first column names."""
    groups = found.groups.described(found.groups.rows())
    cases = {group.group_id: case for group in groups if (case := found.groups.case(group.group_id))}
    members = as_table(_MEMBER, [(name, *astuple(one)) for name in cases for one in cases[name].members().values()])
    ties = [
        (tie.author, tie.other_author, tie.co_actions, group_id, " ".join(tie.signals), tie.surprise)
        for group_id, case in cases.items()
        for tie in case.ties()
    ]
    write_table(folder / "groups", _GROUP, [_group_row(group, cases[group.group_id]) for group in groups])
    write_arrow(folder / "group_members", members)
    write_table(folder / "group_posts", _POST, _post_rows(cases))

    def described(names: pa.Array) -> pa.Table:
        return named_nodes(names, members.select(["author", "group_id", "surprise"]), nodes)

    write_graph(folder / "groups", described(members["author"].combine_chunks()), as_table(_TIE, ties), directed=False)
    write_networks(folder, found.networks, described, {tie[:2]: tie[-1] for tie in ties})


def _group_row(group: Group, case: Case) -> Row:
    pushed = dict.fromkeys(burst.pushed for burst in case.bursts(range(min(_BURSTS_QUOTED, group.bursts))))
    joined = {
        "signals": " ".join(group.signals),
        "example_ids": " ".join(group.example_ids),
        "pushed": "\n".join(pushed),
    }
    return [joined[name] if name in joined else getattr(group, name) for name in _GROUP]


def _post_rows(cases: Mapping[str, Case]) -> Iterator[Row]:
    for group_id, case in cases.items():
        signals = [" ".join(signals_in(bits)) for bits in case.evidence.bursts["signal_bits"].tolist()]
        for post, burst in case.posts(np.arange(len(case.evidence.posts))):
            yield group_id, burst, signals[burst], post.id, post.author, post.time
