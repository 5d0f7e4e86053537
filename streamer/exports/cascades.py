"""The table of cascades, their trees as a graph, and the table of shares that CooRTweet reads."""

from collections.abc import Iterator
from operator import attrgetter
from pathlib import Path

from streamer.copies.cascades import Cascade, Cascades
from streamer.exports.graphs import Graph, graph_files
from streamer.exports.tables import COUNT, TEXT, TIME, Row, write_table

_COLUMNS = {
    **{"cascade_id": TEXT, "origin_id": TEXT, "origin_author": TEXT, "first_at": TIME, "last_at": TIME},
    **dict.fromkeys(("size", "copies", "repeats", "reposts", "authors", "variants"), COUNT),
    "text": TEXT,
}
_SHARES = {"object_id": TEXT, "account_id": TEXT, "content_id": TEXT, "timestamp_share": COUNT}
_POSTS_PER_READ = 20_000
_NODE_TEXT = 280


def write_cascades(folder: Path, cascades: Cascades) -> None:
    listed = list(cascades.listed())
    write_table(folder / "cascades", _COLUMNS, [list(map(attrgetter(*_COLUMNS), listed))])
    with graph_files(
        folder / "cascades",
        {"author": "string", "time": "string", "text": "string", "cascade_id": "string", "is_origin": "boolean"},
        {
            "copy_kind": "string",
            "time": "string",
            "lag_seconds": "double",
            "cascade_id": "string",
            "example_ids": "string",
        },
        directed=True,
    ) as graph:
        write_table(
            folder / "coortweet", _SHARES, (_shares(cascades, part, graph) for part in _parts(listed)), parquet=False
        )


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
    shares: list[Row] = []
    for cascade_id, members in cascades.members(cascade_ids).items():
        for post in members:
            node = post.author, post.at, post.text[:_NODE_TEXT], cascade_id, post.match is None
            graph.add_node(post.post_id, post.author or post.post_id, *node)
            if post.match:
                source = post.match.source_id
                edge = post.kind, post.at, post.match.lag_seconds, cascade_id, f"{source} {post.post_id}"
                graph.add_edge(source, post.post_id, 1, *edge)
            if post.author is not None and post.at:
                shares.append((cascade_id, post.author, post.post_id, int(post.at.timestamp())))
    return shares
