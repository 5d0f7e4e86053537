"""GraphML and GEXF, written as the graph is read: a library that builds it first takes a kilobyte an edge."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, NamedTuple

import pyarrow as pa

from streamer.exports.markup import DECLARATION, as_bytes, escaped, joined
from streamer.exports.tables import COUNT, FLAG, NUMBER, TEXT, TIME, Columns, Row, batches

_KINDS = {TEXT: "string", TIME: "string", COUNT: "long", NUMBER: "double", FLAG: "boolean"}


class _Files(NamedTuple):
    graphml: IO[bytes]
    gexf: IO[bytes]

    def write(self, graphml: str | pa.Array, gexf: str | pa.Array) -> None:
        for file, text in zip(self, (graphml, gexf), strict=True):
            file.write(text.encode() if isinstance(text, str) else as_bytes(text))


class Graph:
    """Gephi keeps the names `type`, `source`, `target`, `label` and `id` for itself, so no attribute may have one."""

    def __init__(self, node_files: _Files, edge_files: _Files, nodes: Columns, edges: Columns) -> None:
        self._node_files, self._edge_files = node_files, edge_files
        self._nodes, self._edges = nodes, edges
        self._node_ids: set[str] = set()
        self._edge_count = 0

    def add_nodes(self, rows: Sequence[Row]) -> None:
        """Each has an id, a label and the attributes. A node that is there already stays as it is."""
        seen, fresh = self._node_ids, []
        for row in rows:
            if row[0] not in seen:
                seen.add(row[0])
                fresh.append(row)
        for batch in batches({"id": TEXT, "label": TEXT} | self._nodes, fresh):
            name, label, *values = map(escaped, batch.columns)
            data, attvalues = _attributes("n", self._nodes, values)
            self._node_files.write(
                joined('<node id="', name, '"><data key="label">', label, "</data>", *data, "</node>\n"),
                joined('<node id="', name, '" label="', label, '">', *attvalues, "</node>\n"),
            )

    def add_edges(self, rows: Sequence[Row]) -> None:
        """Each has a source, a target, a weight and the attributes."""
        for batch in batches({"source": TEXT, "target": TEXT, "weight": COUNT} | self._edges, rows):
            first, self._edge_count = self._edge_count + 1, self._edge_count + len(batch)
            number = escaped(pa.array(range(first, self._edge_count + 1)))
            source, target, weight, *values = map(escaped, batch.columns)
            start = joined('<edge id="', number, '" source="', source, '" target="', target)
            data, attvalues = _attributes("e", self._edges, values)
            self._edge_files.write(
                joined(start, '"><data key="weight">', weight, "</data>", *data, "</edge>\n"),
                joined(start, '" weight="', weight, '">', *attvalues, "</edge>\n"),
            )


def write_network(stem: Path, attributes: Columns, edges: Sequence[Row], *, directed: bool) -> None:
    """A graph whose nodes are no more than the ends of its edges."""
    with graph_files(stem, {}, attributes, directed=directed) as graph:
        graph.add_nodes([(end, end) for edge in edges for end in edge[:2]])
        graph.add_edges(edges)


@contextmanager
def graph_files(stem: Path, nodes: Columns, edges: Columns, *, directed: bool) -> Iterator[Graph]:
    direction = "directed" if directed else "undirected"
    with ExitStack() as stack:
        files = _Files(*(stack.enter_context(stem.with_suffix(f".{kind}").open("wb")) for kind in _Files._fields))
        # Both formats want the nodes first.
        waiting = _Files(*(stack.enter_context(tempfile.TemporaryFile(dir=stem.parent)) for _ in files))
        files.write(
            f'{DECLARATION}<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
            '<key id="label" for="node" attr.name="label" attr.type="string"/>\n'
            '<key id="weight" for="edge" attr.name="weight" attr.type="double"/>\n',
            f'{DECLARATION}<gexf xmlns="http://www.gexf.net/1.2draft" version="1.2">\n'
            f'<graph mode="static" defaultedgetype="{direction}">\n',
        )
        for owner, attributes in ("node", nodes), ("edge", edges):
            files.write("", f'<attributes class="{owner}" mode="static">\n')
            for name, kind in attributes.items():
                files.write(
                    f'<key id="{owner[0]}_{name}" for="{owner}" attr.name="{name}" attr.type="{_KINDS[kind]}"/>\n',
                    f'<attribute id="{owner[0]}_{name}" title="{name}" type="{_KINDS[kind]}"/>\n',
                )
            files.write("", "</attributes>\n")
        files.write(f'<graph edgedefault="{direction}">\n', "<nodes>\n")
        yield Graph(files, waiting, nodes, edges)
        files.write("", "</nodes>\n<edges>\n")
        for source, file in zip(waiting, files, strict=True):
            source.seek(0)
            shutil.copyfileobj(source, file)
        files.write("</graph>\n</graphml>\n", "</edges>\n</graph>\n</gexf>\n")


def _attributes(owner: str, names: Columns, values: list[pa.Array]) -> tuple[list[pa.Array], list[pa.Array | str]]:
    """The pieces for each format. A missing value has no element."""
    named = list(zip(names, values, strict=True))
    data = [joined(f'<data key="{owner}_{name}">', text, "</data>").fill_null("") for name, text in named]
    attvalues = [joined(f'<attvalue for="{owner}_{name}" value="', text, '"/>').fill_null("") for name, text in named]
    return data, ["<attvalues>", *attvalues, "</attvalues>"] if named else []
