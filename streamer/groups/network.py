"""Pairs of accounts that repeatedly post the same text, or repost the same post, within a fixed interval.

These networks count and do not test: they are what other tools draw, and they work on the smallest file.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Literal, NamedTuple

import numpy as np
from msgspec import Struct

from streamer.arrays import first_places, ranges, run_starts
from streamer.compiled import Ints
from streamer.copies.settings import CoordinationSettings
from streamer.groups.activity import Activity, read_activity
from streamer.groups.crowds import account_by_account, around
from streamer.groups.signals import SIGNALS
from streamer.store.keys import as_keys
from streamer.store.rows import PostRow
from streamer.store.store import Store
from streamer.store.tables import in_parts
from streamer.times import parse_duration, to_datetime

Shared = Literal["passage", "repost"]

# Each post is paired with at most this many before it in its interval, so a viral text is not quadratic work.
MOST_PARTNERS = 50

_EXAMPLES = 3
_EDGES_PER_READ = 2000


class Edge(Struct, gc=False):
    """Two accounts, in alphabetical order."""

    source: str
    target: str
    weight: int
    """How many different texts they both posted within the interval; in the network of reposts, both reposted."""
    lower_bound: bool
    """The cap was hit around posts of both accounts, so the true weight may be higher."""
    first_at: datetime
    last_at: datetime
    example_ids: list[tuple[str, str]]
    """Pairs of posts, the earlier first."""


class Network:
    """Edges are numbered from the heaviest. Their posts are read for each answer, so deleted ones never show."""

    def __init__(self, store: Store, activity: Activity, signal: Shared, settings: CoordinationSettings) -> None:
        self._store, self.settings, self.names = store, settings, activity.names
        interval = parse_duration(settings.coordination_interval)
        earlier, later, self._capped = _occasions(activity, signal, interval, settings.coordination_weight)
        ends = np.sort(activity.accounts[np.stack([earlier, later], axis=1)], axis=1)
        starts = run_starts(ends[:, 0] << 32 | ends[:, 1])
        weights = np.diff(starts, append=len(ends))
        heaviest = np.argsort(-weights, kind="stable")

        # For each occasion, its earlier and its later post. Those of one edge stand together, in order of time.
        self._keys = activity.keys[np.stack([earlier, later], axis=1)]
        self._times = activity.times[np.stack([earlier, later], axis=1)]
        # For each edge.
        self._starts, self.weights, self.ends = starts[heaviest], weights[heaviest], ends[starts[heaviest]]

    def __len__(self) -> int:
        return len(self.weights)

    def edges(self, numbers: Sequence[int] | None = None) -> Iterator[Edge]:
        """These, or all. One that deletions have made too light is left out."""
        for part in in_parts(list(range(len(self)) if numbers is None else numbers), _EDGES_PER_READ):
            for number, examples in zip(part, self._pairs(part, 0, _EXAMPLES), strict=True):
                start, weight = int(self._starts[number]), int(self.weights[number])
                first, last = int(self._times[start, 0]), int(self._times[start + weight - 1, 1])
                if len(examples) < min(weight, _EXAMPLES):
                    standing = self.pairs(number, 0, weight)
                    if len(standing) < self.settings.coordination_weight:
                        continue
                    examples, weight = standing[:_EXAMPLES], len(standing)
                    first, last = standing[0][0].time, standing[-1][1].time
                one, other = self.ends[number].tolist()
                yield Edge(
                    self.names[one],
                    self.names[other],
                    weight,
                    one in self._capped and other in self._capped,
                    to_datetime(first),
                    to_datetime(last),
                    [(earlier.id, later.id) for earlier, later in examples],
                )

    def pairs(self, edge: int, skip: int, limit: int) -> list[tuple[PostRow, PostRow]]:
        """Some of the pairs of posts behind an edge, in order of time."""
        return self._pairs([edge], skip, limit)[0]

    def _pairs(self, edges: list[int], skip: int, limit: int) -> list[list[tuple[PostRow, PostRow]]]:
        starts = self._starts[edges]
        which, occasions = ranges(starts + skip, starts + np.minimum(self.weights[edges], skip + limit))
        earlier, later = (as_keys(column) for column in self._keys[occasions].T)
        posts = self._store.view().load_posts([*earlier, *later])
        pairs: list[list[tuple[PostRow, PostRow]]] = [[] for _ in edges]
        for at, one, other in zip(which.tolist(), earlier, later, strict=True):
            if one in posts and other in posts:
                pairs[at].append((posts[one], posts[other]))
        return pairs


Networks = dict[Shared, Network]


def networks_of(store: Store, activity: Activity, settings: CoordinationSettings) -> Networks:
    return {signal: Network(store, activity, signal, settings) for signal in ("passage", "repost")}


def coordination_network(
    store: Store, settings: CoordinationSettings | None = None, signal: Shared = "passage"
) -> list[Edge]:
    """The heaviest edges first."""
    return list(
        Network(store, read_activity(store, every_signal=False), signal, settings or CoordinationSettings()).edges()
    )


class _Occasions(NamedTuple):
    """Pairs of posts, by their pair of accounts and then by time."""

    earlier: Ints
    later: Ints
    capped: set[int]
    """The accounts that the cap kept from some of their partners."""


def _occasions(activity: Activity, signal: Shared, interval: int, least_weight: int) -> _Occasions:
    chosen = np.flatnonzero(activity.signals == SIGNALS.index(signal))
    things = np.unique(activity.things[chosen], return_inverse=True)[1]
    order = np.argsort(things << 32 | activity.posts[chosen])
    things, posts = things[order], activity.posts[chosen[order]]
    accounts, places = activity.accounts[posts], np.arange(len(posts))
    near = around(things, activity.times[posts], interval)
    first, after = np.maximum(near.first, places - MOST_PARTNERS), np.minimum(near.after, places + MOST_PARTNERS + 1)
    capped = set(accounts[(first > near.first) | (after < near.after)].tolist())

    could_link = (near.others > 0) & (np.bincount(accounts, near.others > 0)[accounts] >= least_weight)
    parts = []
    for part in account_by_account(np.flatnonzero(could_link), accounts):
        which, others = ranges(first[part], after[part])
        wanted = (accounts[part[which]] < accounts[others]) & could_link[others]
        own, others = part[which[wanted]], others[wanted]
        pairs = np.unique(accounts[own] << 32 | accounts[others], return_inverse=True)[1]
        earlier, later = posts[np.minimum(own, others)], posts[np.maximum(own, others)]
        # Two accounts count a thing once, at its first time. Two passages that a pair of posts share count once too.
        kept = np.argsort(later << 32 | earlier)
        kept = kept[first_places((pairs << 32 | things[own])[kept])]
        kept = kept[first_places((later << 32 | earlier)[kept])]
        kept = kept[np.bincount(pairs[kept])[pairs[kept]] >= least_weight]
        kept = kept[np.argsort(pairs[kept], kind="stable")]
        parts.append((earlier[kept], later[kept]))
    earlier, later = map(np.concatenate, zip(*parts, strict=True))
    return _Occasions(earlier, later, capped)
