"""The coordination network, and the posts behind an edge."""

from collections import Counter
from collections.abc import Iterable

from msgspec import Struct, structs

from streamer.copies.settings import CoordinationSettings
from streamer.groups.network import Edge
from streamer.store.keys import digest
from streamer.store.store import Store
from streamer.store.view import View
from streamer.web.answers.posts import Excerpt, excerpt

_LINKS_PER_ACCOUNT = 3


class EdgePage(Struct):
    """The heaviest first. `pending` means that the network is being worked out for the first time: ask again."""

    edges: list[Edge]
    next: str | None
    total: int
    interval: str
    min_weight: int
    pending: bool = False


class EdgeDetail(Edge):
    """`examples` has the posts of `example_ids`."""

    examples: list[tuple[Excerpt, Excerpt]]


class Network:
    """The edges as they were worked out. Their posts are read again for each answer, so deleted ones never show."""

    def __init__(self, store: Store, settings: CoordinationSettings, edges: list[Edge]) -> None:
        self._store = store
        self._settings = settings
        self._edges = edges
        self._strongest = _strongest(edges)
        self._by_accounts = {(edge.source, edge.target): edge for edge in edges}

    def page(self, limit: int, skip: int = 0, *, strongest: bool = False, author: str | None = None) -> EdgePage:
        edges = self._strongest if strongest and len(self._edges) > limit else self._edges
        if author is not None:
            edges = [edge for edge in self._edges if author in (edge.source, edge.target)]
        return EdgePage(
            _standing(self._store.view(), edges[skip : skip + limit]),
            str(skip + limit) if skip + limit < len(edges) else None,
            len(self._edges if author is None else edges),
            self._settings.coordination_interval,
            self._settings.coordination_weight,
        )

    def details(self, pairs: Iterable[tuple[str, str]]) -> list[EdgeDetail]:
        view = self._store.view()
        edges = [edge for pair in pairs if (edge := self._by_accounts.get((min(pair), max(pair))))]

        def shown(post_id: str) -> Excerpt:
            return excerpt(view.stored_post(digest(post_id)))

        return [
            EdgeDetail(**structs.asdict(edge), examples=[(shown(one), shown(other)) for one, other in edge.example_ids])
            for edge in _standing(view, edges)
        ]


def _strongest(edges: list[Edge]) -> list[Edge]:
    """Each account's heaviest few. A large clique would otherwise fill any page, and hide the other groups."""
    seen: Counter[str] = Counter()
    kept = []
    for edge in edges:
        if min(seen[edge.source], seen[edge.target]) < _LINKS_PER_ACCOUNT:
            kept.append(edge)
            seen[edge.source] += 1
            seen[edge.target] += 1
    return kept


def _standing(view: View, edges: list[Edge]) -> list[Edge]:
    keys = {post_id: digest(post_id) for edge in edges for pair in edge.example_ids for post_id in pair}
    here = {post.id for post in view.load_posts(keys.values()).values()}
    return [
        structs.replace(edge, example_ids=pairs)
        for edge in edges
        if (pairs := [pair for pair in edge.example_ids if here.issuperset(pair)])
    ]
