"""GraphML and GEXF, written a column at a time: a library that builds the graph first takes a kilobyte an edge."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from streamer.exports.markup import DECLARATION, as_bytes, escaped, joined
from streamer.exports.tables import BATCH_ROWS, COUNT, FLAG, NUMBER, TEXT, TIME

RESERVED = "type", "source", "target", "label", "id"
"""Gephi keeps these names for itself, so no attribute may have one."""

_KINDS = {TEXT: "string", TIME: "string", COUNT: "long", NUMBER: "double", FLAG: "boolean"}


def ends_of(edges: pa.Table) -> pa.Array:
    return pa.chunked_array([*edges["source"].chunks, *edges["target"].chunks], TEXT).unique()


def named_nodes(names: pa.Array, *tables: pa.Table | None) -> pa.Table:
    """With their attributes in these tables, whose first columns name them."""
    columns = {"id": names, "label": names}
    for table in tables:
        if table is not None:
            rows = table.take(pc.index_in(names, table[0].combine_chunks()))
            columns |= {name: rows[name] for name in table.column_names[1:] if name not in columns}
    return pa.table(columns)


def write_graph(stem: Path, nodes: pa.Table, edges: pa.Table, *, directed: bool) -> None:
    """Nodes have an id, a label and attributes; edges a source, a target, a weight and attributes."""
    direction = "directed" if directed else "undirected"
    with stem.with_suffix(".graphml").open("wb") as graphml, stem.with_suffix(".gexf").open("wb") as gexf:

        def write(*texts: str | pa.Array) -> None:
            for file, text in zip((graphml, gexf), texts, strict=True):
                file.write(text.encode() if isinstance(text, str) else as_bytes(text))

        write(
            f'{DECLARATION}<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
            '<key id="label" for="node" attr.name="label" attr.type="string"/>\n'
            '<key id="weight" for="edge" attr.name="weight" attr.type="double"/>\n',
            f'{DECLARATION}<gexf xmlns="http://www.gexf.net/1.2draft" version="1.2">\n'
            f'<graph mode="static" defaultedgetype="{direction}">\n',
        )
        write(*_declarations("node", list(nodes.schema)[2:]))
        write(*_declarations("edge", list(edges.schema)[3:]))
        write(f'<graph edgedefault="{direction}">\n', "<nodes>\n")
        for batch in nodes.to_batches(BATCH_ROWS):
            write(*_nodes(batch))
        write("", "</nodes>\n<edges>\n")
        for batch in edges.add_column(0, "id", pa.array(np.arange(len(edges)) + 1)).to_batches(BATCH_ROWS):
            write(*_edges(batch))
        write("</graph>\n</graphml>\n", "</edges>\n</graph>\n</gexf>\n")


def _declarations(owner: str, fields: list[pa.Field]) -> tuple[str, str]:
    graphml, gexf = "", f'<attributes class="{owner}" mode="static">\n'
    for number, field in enumerate(fields):
        key, name, kind = f"{owner[0]}{number}", escaped(pa.array([field.name]))[0], _KINDS[field.type]
        graphml += f'<key id="{key}" for="{owner}" attr.name="{name}" attr.type="{kind}"/>\n'
        gexf += f'<attribute id="{key}" title="{name}" type="{kind}"/>\n'
    return graphml, gexf + "</attributes>\n"


def _nodes(batch: pa.RecordBatch) -> tuple[pa.Array, pa.Array]:
    name, label, *values = map(escaped, batch.columns)
    data, attvalues = _attributes("n", values)
    return (
        joined('<node id="', name, '"><data key="label">', label, "</data>", *data, "</node>\n"),
        joined('<node id="', name, '" label="', label, '">', *attvalues, "</node>\n"),
    )


def _edges(batch: pa.RecordBatch) -> tuple[pa.Array, pa.Array]:
    number, source, target, weight, *values = map(escaped, batch.columns)
    start = '<edge id="', number, '" source="', source, '" target="', target
    data, attvalues = _attributes("e", values)
    return (
        joined(*start, '"><data key="weight">', weight, "</data>", *data, "</edge>\n"),
        joined(*start, '" weight="', weight, '">', *attvalues, "</edge>\n"),
    )


def _attributes(owner: str, values: list[pa.Array]) -> tuple[list[pa.Array | str], list[pa.Array | str]]:
    """The pieces for each format. A missing value has no element."""
    data: list[pa.Array | str] = []
    attvalues: list[pa.Array | str] = []
    for number, text in enumerate(values):
        data += _element(f'<data key="{owner}{number}">', text, "</data>")
        attvalues += _element(f'<attvalue for="{owner}{number}" value="', text, '"/>')
    return data, ["<attvalues>", *attvalues, "</attvalues>"] if values else []


def _element(opening: str, text: pa.Array, closing: str) -> list[pa.Array | str]:
    return [joined(opening, text, closing).fill_null("")] if text.null_count else [opening, text, closing]
