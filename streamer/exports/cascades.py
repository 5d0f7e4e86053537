"""The table of cascades, their trees as a graph, and the table of shares that CooRTweet reads."""

from collections.abc import Iterator
from operator import attrgetter
from pathlib import Path

from streamer.copies.cascades.reading import Cascade, Cascades
from streamer.exports.graphs import Graph, graph_files
from streamer.exports.tables import COUNT, FLAG, NUMBER, TEXT, TIME, Row, write_table

_COLUMNS = {
    **{"cascade_id": TEXT, "origin_id": TEXT, "origin_author": TEXT, "first_at": TIME, "last_at": TIME},
    **dict.fromkeys(("size", "copies", "repeats", "reposts", "authors", "variants"), COUNT),
    "text": TEXT,
}
_SHARES = {"object_id": TEXT, "account_id": TEXT, "content_id": TEXT, "timestamp_share": COUNT}
_NODE = {"author": TEXT, "time": TIME, "text": TEXT, "cascade_id": TEXT, "is_origin": FLAG}
_EDGE = {"copy_kind": TEXT, "time": TIME, "lag_seconds": NUMBER, "cascade_id": TEXT, "example_ids": TEXT}
_POSTS_PER_READ = 20_000
_NODE_TEXT = 280


def write_cascades(folder: Path, cascades: Cascades) -> None:
    listed = list(cascades.listed())
    write_table(folder / "cascades", _COLUMNS, map(attrgetter(*_COLUMNS), listed))
    with graph_files(folder / "cascades", _NODE, _EDGE, directed=True) as graph:
        shares = (share for part in _parts(listed) for share in _shares(cascades, part, graph))
        write_table(folder / "coortweet", _SHARES, shares, parquet=False)


def _parts(listed: list[Cascade]) -> Iterator[list[str]]:
    part, posts = [], 0
    for cascade in listed:
        part.append(cascade.cascade_id)
        posts += cascade.size
        if posts >= _POSTS_PER_READ:
            yield part
            part, posts = [], 0
    yield part


def _shares(cascades: Cascades, cascade_ids: list[str], graph: Graph) -> list[Row]:
    """Also adds these cascades to the graph, so that their posts are read once."""
    nodes: list[Row] = []
    edges: list[Row] = []
    shares: list[Row] = []
    for cascade_id, members in cascades.members(cascade_ids).items():
        for post in members:
            post_id, author, at, match = post.post_id, post.author, post.at, post.match
            nodes.append((post_id, author or post_id, author, at, post.text[:_NODE_TEXT], cascade_id, match is None))
            if match:
                source = match.source_id
                edges.append((source, post_id, 1, post.kind, at, match.lag_seconds, cascade_id, f"{source} {post_id}"))
            if author is not None and at:
                shares.append((cascade_id, author, post_id, int(at.timestamp())))
    graph.add_nodes(nodes)
    graph.add_edges(edges)
    return shares
