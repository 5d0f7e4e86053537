"""GraphML and GEXF, written as the graph is read: a library that builds it first takes a kilobyte an edge."""

import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import datetime
from html import escape
from pathlib import Path
from typing import IO, Literal

Attributes = dict[str, Literal["string", "long", "double", "boolean"]]
Value = str | int | float | bool | datetime | None

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_SPECIAL = re.compile('[\x00-\x1f\ufffe\uffff&<>"]')
_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'


class Graph:
    """Gephi keeps the names `type`, `source`, `target`, `label` and `id` for itself, so no attribute may have one."""

    def __init__(
        self,
        graphml: IO[str],
        gexf_nodes: IO[str],
        graphml_edges: IO[str],
        gexf_edges: IO[str],
        nodes: Attributes,
        edges: Attributes,
    ) -> None:
        self._nodes = graphml, gexf_nodes
        self._edges = graphml_edges, gexf_edges
        self._node_attributes, self._edge_attributes = list(nodes), list(edges)
        self._node_ids: set[str] = set()
        self._edge_count = 0

    def add_node(self, node_id: str, label: str, *values: Value) -> None:
        """A node that is there already stays as it is."""
        if node_id not in self._node_ids:
            self._node_ids.add(node_id)
            name, label = _text(node_id), _text(label)
            data, attvalues = _attributes("n", self._node_attributes, values)
            self._nodes[0].write(f'<node id="{name}"><data key="label">{label}</data>{data}</node>\n')
            self._nodes[1].write(f'<node id="{name}" label="{label}">{attvalues}</node>\n')

    def add_edge(self, source: str, target: str, weight: int, *values: Value) -> None:
        self._edge_count += 1
        ends = f'id="{self._edge_count}" source="{_text(source)}" target="{_text(target)}"'
        data, attvalues = _attributes("e", self._edge_attributes, values)
        self._edges[0].write(f'<edge {ends}><data key="weight">{weight}</data>{data}</edge>\n')
        self._edges[1].write(f'<edge {ends} weight="{weight}">{attvalues}</edge>\n')


@contextmanager
def graph_files(stem: Path, nodes: Attributes, edges: Attributes, *, directed: bool) -> Iterator[Graph]:
    direction = "directed" if directed else "undirected"
    with ExitStack() as stack:
        graphml, gexf = (
            stack.enter_context(stem.with_suffix(end).open("w", encoding="utf-8")) for end in (".graphml", ".gexf")
        )
        # Both formats want the nodes first.
        graphml_edges, gexf_edges = (
            stack.enter_context(tempfile.TemporaryFile("w+", encoding="utf-8")) for _ in range(2)
        )
        graphml.write(f'{_DECLARATION}<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n')
        graphml.write('<key id="label" for="node" attr.name="label" attr.type="string"/>\n')
        graphml.write('<key id="weight" for="edge" attr.name="weight" attr.type="double"/>\n')
        gexf.write(f'{_DECLARATION}<gexf xmlns="http://www.gexf.net/1.2draft" version="1.2">\n')
        gexf.write(f'<graph mode="static" defaultedgetype="{direction}">\n')
        for owner, attributes in ("node", nodes), ("edge", edges):
            gexf.write(f'<attributes class="{owner}" mode="static">\n')
            for name, kind in attributes.items():
                graphml.write(f'<key id="{owner[0]}_{name}" for="{owner}" attr.name="{name}" attr.type="{kind}"/>\n')
                gexf.write(f'<attribute id="{owner[0]}_{name}" title="{name}" type="{kind}"/>\n')
            gexf.write("</attributes>\n")
        graphml.write(f'<graph edgedefault="{direction}">\n')
        gexf.write("<nodes>\n")
        yield Graph(graphml, gexf, graphml_edges, gexf_edges, nodes, edges)
        gexf.write("</nodes>\n<edges>\n")
        for waiting, file in (graphml_edges, graphml), (gexf_edges, gexf):
            waiting.seek(0)
            shutil.copyfileobj(waiting, file)
        graphml.write("</graph>\n</graphml>\n")
        gexf.write("</edges>\n</graph>\n</gexf>\n")


def _attributes(owner: str, names: list[str], values: Sequence[Value]) -> tuple[str, str]:
    given = [(name, _text(value)) for name, value in zip(names, values, strict=True) if value is not None]
    attvalues = "".join([f'<attvalue for="{owner}_{name}" value="{text}"/>' for name, text in given])
    data = "".join([f'<data key="{owner}_{name}">{text}</data>' for name, text in given])
    return data, attvalues and f"<attvalues>{attvalues}</attvalues>"


def _text(value: Value) -> str:
    if isinstance(value, str):
        return escape(_NOT_IN_XML.sub("\ufffd", value)).replace("\n", "&#10;") if _SPECIAL.search(value) else value
    return value.isoformat() if isinstance(value, datetime) else str(value).lower()
