"""The tree of a cascade's wordings: which was made from which."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec import Struct

from streamer.copies.cascades.lineage import whole_passages
from streamer.copies.cascades.reading import Cascade
from streamer.copies.tracer import Tracer
from streamer.store.rows import PostRow, WordingRow, rank_key
from streamer.store.view import View
from streamer.web.answers.posts import TracedPost, traced

MOST_VARIANTS = 30
_GENERATIONS_EXPLORED = 3
_CHILDREN_READ = 300


class Variant(Struct):
    """A distinct wording, shown by its earliest post."""

    variant_id: str
    parent_id: str | None
    posts: int
    first: TracedPost


def variant_tree(tracer: Tracer, view: View, cascade: Cascade, earliest: list[PostRow]) -> list[Variant]:
    """The most posted wordings and their ancestors, depth first."""
    key = bytes.fromhex(cascade.cascade_id)
    rows = _explore(view, key, cascade.variants, [post.wording for post in earliest])
    sizes = {
        variant: row.posts if any(part.cascade == key for part in whole_passages(row)) else 1
        for variant, row in rows.items()
    }
    parents = {variant: _parent(row, key, rows) for variant, row in rows.items()}
    ranked = sorted(rows, key=lambda variant: (-sizes[variant], rows[variant].first))
    shown = sorted(_with_ancestors(ranked, parents), key=lambda variant: rows[variant].first)
    variants = {rank_key(rows[variant].first): variant for variant in _depth_first(shown, parents)}
    posts = view.load_posts(variants)
    firsts = traced(view, posts.values(), tracer.events(view, posts.values()), cascade.cascade_id)
    return [
        Variant(variant.hex(), parent.hex() if (parent := parents[variant]) else None, sizes[variant], first)
        for variant, first in zip((variants[post] for post in posts), firsts, strict=True)
    ]


def _explore(view: View, cascade: bytes, total: int, seeds: list[bytes]) -> dict[bytes, WordingRow]:
    """The earliest posts may all be of one wording, so later wordings are looked for among the children of theirs."""
    rows = fresh = _members(view, cascade, seeds)
    for _ in range(_GENERATIONS_EXPLORED):
        if not fresh or len(rows) >= total:
            break
        parents = sorted(fresh, key=lambda variant: -fresh[variant].posts)[:MOST_VARIANTS]
        children = view.wording_children.members(parents, _CHILDREN_READ // len(parents)).values()
        fresh = _members(view, cascade, [child for group in children for child in group if child not in rows])
        rows = rows | fresh
    return rows


def _members(view: View, cascade: bytes, variants: list[bytes]) -> dict[bytes, WordingRow]:
    view.wordings.load(variants)
    rows = {variant: row for variant in variants if (row := view.wordings.get(variant))}
    return {variant: row for variant, row in rows.items() if cascade in [one.cascade for one in row.links + row.roots]}


def _parent(row: WordingRow, cascade: bytes, known: dict[bytes, WordingRow]) -> bytes | None:
    sources = (link.source for link in row.links if link.cascade == cascade and link.source in known)
    return next((source for source in sources if known[source].first < row.first), None)


def _with_ancestors(ranked: list[bytes], parents: dict[bytes, bytes | None]) -> set[bytes]:
    chosen: set[bytes] = set()
    for variant in ranked:
        line = []
        ancestor: bytes | None = variant
        while ancestor and ancestor not in chosen:
            line.append(ancestor)
            ancestor = parents[ancestor]
        chosen.update(line[::-1][: MOST_VARIANTS - len(chosen)])
        if len(chosen) == MOST_VARIANTS:
            break
    return chosen


def _depth_first(variants: list[bytes], parents: dict[bytes, bytes | None]) -> Iterator[bytes]:
    children = defaultdict(list)
    for variant in variants:
        children[parents[variant]].append(variant)

    def below(parent: bytes | None) -> Iterator[bytes]:
        for child in children[parent]:
            yield child
            yield from below(child)

    return below(None)
