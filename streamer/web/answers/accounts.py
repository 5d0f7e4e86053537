"""A network of a fixed interval, and the posts behind an edge."""

from bisect import bisect_left
from collections import Counter
from functools import cached_property

import numpy as np
from msgspec import Struct, structs

from streamer.compiled import Ints
from streamer.groups.network import Edge, Network
from streamer.web.answers.posts import Excerpt, excerpt

_THINNED_LINKS_PER_ACCOUNT = 3


class EdgePage(Struct):
    """The heaviest first. `pending` means that the network is being worked out for the first time: ask again."""

    edges: list[Edge]
    next: str | None
    total: int
    interval: str
    min_weight: int
    has_authors: bool = True
    """Whether any post has both an author and a time."""
    pending: bool = False


class EdgeDetail(Edge):
    """`examples` is a page of its pairs of posts, in order of time: one pair for each text."""

    examples: list[tuple[Excerpt, Excerpt]]
    next: str | None
    total: int


class NetworkPages:
    def __init__(self, network: Network) -> None:
        self.network = network

    def page(self, limit: int, skip: int = 0, *, thinned: bool = False, author: str | None = None) -> EdgePage:
        network = self.network
        numbers = np.arange(len(network)) if author is None else self.edges_of(author)
        total = len(numbers)
        if thinned and author is None and total > limit:
            numbers = self.thinned
        asked = numbers[skip : skip + limit].tolist()
        edges = list(network.edges(asked))
        return EdgePage(
            edges,
            str(skip + limit) if skip + limit < len(numbers) else None,
            total - (len(asked) - len(edges)),
            network.settings.coordination_interval,
            network.settings.coordination_weight,
            bool(network.names),
        )

    def detail(self, source: str, target: str, limit: int, skip: int = 0) -> EdgeDetail | None:
        numbers = np.intersect1d(self.edges_of(source), self.edges_of(target)).tolist() if source != target else []
        return next(iter(self.details(numbers, limit, skip)), None)

    def details(self, numbers: list[int], limit: int, skip: int = 0) -> list[EdgeDetail]:
        return [
            EdgeDetail(
                **structs.asdict(edge),
                examples=[(excerpt(one), excerpt(other)) for one, other in self.network.pairs(number, skip, limit)],
                next=str(skip + limit) if skip + limit < self.network.weights[number] else None,
                total=edge.weight,
            )
            for number in numbers
            for edge in self.network.edges([number])
        ]

    def edges_of(self, author: str) -> Ints:
        names, ends = self.network.names, self.network.ends
        account = bisect_left(names, author)
        is_known = names[account : account + 1] == [author]
        return np.flatnonzero(((ends[:, 0] == account) | (ends[:, 1] == account)) & is_known)

    @cached_property
    def thinned(self) -> Ints:
        """Each account's heaviest few. A large clique would otherwise fill any picture, and hide the other groups."""
        seen: Counter[int] = Counter()
        kept = []
        for number, (one, other) in enumerate(self.network.ends.tolist()):
            if min(seen[one], seen[other]) < _THINNED_LINKS_PER_ACCOUNT:
                kept.append(number)
                seen.update((one, other))
        return np.array(kept, np.int64)
