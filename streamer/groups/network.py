"""Pairs of accounts that repeatedly post the same text at nearly the same time.

The network is worked out from the cascades when it is asked for, so deletions and late posts need no bookkeeping.
"""

from collections.abc import Iterator
from datetime import datetime

import numpy as np
from msgspec import Struct

from streamer.arrays import ranges
from streamer.compiled import Ints
from streamer.copies.settings import CoordinationSettings
from streamer.store.keys import CASCADES_BY_SIZE
from streamer.store.rows import member_is_repost, member_key, member_rank, rank_times
from streamer.store.store import Store
from streamer.store.tables import in_parts
from streamer.times import parse_duration, to_datetime

# Each post is paired with at most this many before it in its interval, so a viral text is not quadratic work.
MOST_PARTNERS = 50

_EXAMPLES = 3
_CASCADES_PER_READ = 2000


class Edge(Struct, gc=False):
    """Two accounts, in alphabetical order."""

    source: str
    target: str
    weight: int
    """How many different texts they both posted within the interval. Reposts do not count."""
    lower_bound: bool
    """The cap was hit around posts of both accounts, so the true weight may be higher."""
    first_at: datetime
    last_at: datetime
    example_ids: list[tuple[str, str]]
    """Pairs of posts, the earlier first."""


def coordination_network(store: Store, settings: CoordinationSettings | None = None) -> list[Edge]:
    """The heaviest edges first."""
    settings = settings or CoordinationSettings()
    interval = parse_duration(settings.coordination_interval)
    posts = list(_close_posts(store, interval))
    if not posts:
        return []
    names = sorted({author for _, _, _, author in posts})
    numbers = {name: number for number, name in enumerate(names)}
    cascades, times, authors = np.array([(cascade, time, numbers[author]) for cascade, time, _, author in posts]).T
    earlier, later, capped = _pairs(cascades, times, interval)
    different = authors[earlier] != authors[later]
    earlier, later = earlier[different], later[different]
    pairs = np.minimum(authors[earlier], authors[later]) << 32 | np.maximum(authors[earlier], authors[later])

    # One vote for each pair and text. Two passages that a pair of posts share are one occasion too.
    post_numbers = np.unique([post_id for _, _, post_id, _ in posts], return_inverse=True)[1]
    order = np.argsort(pairs, kind="stable")
    order = order[(np.diff(pairs[order], prepend=-1) != 0) | (np.diff(cascades[later[order]], prepend=-1) != 0)]
    order = order[np.unique(post_numbers[earlier[order]] << 32 | post_numbers[later[order]], return_index=True)[1]]
    order = order[np.argsort(times[later[order]], kind="stable")]
    order = order[np.argsort(pairs[order], kind="stable")]
    distinct, starts, weights = np.unique(pairs[order], return_index=True, return_counts=True)

    uncertain = set(authors[capped].tolist())
    heavy = np.flatnonzero(weights >= settings.coordination_weight)
    edges = []
    for pair, start, weight in np.stack([distinct, starts, weights], 1)[
        heavy[np.argsort(-weights[heavy], kind="stable")]
    ].tolist():
        one, other, votes = pair >> 32, pair & 0xFFFFFFFF, order[start : start + weight]
        examples = [(posts[earlier[vote]][2], posts[later[vote]][2]) for vote in votes[:_EXAMPLES].tolist()]
        first_at, last_at = to_datetime(posts[earlier[votes[0]]][1]), to_datetime(posts[later[votes[-1]]][1])
        edges.append(
            Edge(names[one], names[other], weight, one in uncertain and other in uncertain, first_at, last_at, examples)
        )
    return edges


def _close_posts(store: Store, interval: int) -> Iterator[tuple[int, int, str, str]]:
    """Cascade number, time, id and author of each post that has a neighbour in its cascade within the interval."""
    listed = store.view().listings.members([CASCADES_BY_SIZE])[CASCADES_BY_SIZE]
    for part in in_parts(list(enumerate(entry[-8:] for entry in listed)), _CASCADES_PER_READ):
        view = store.view()
        groups = view.cascade_posts.members(key for _, key in part)
        own = [(number, entry) for number, key in part for entry in groups[key] if not member_is_repost(entry)]
        times = rank_times([member_rank(entry) for _, entry in own])
        close = (np.diff([number for number, _ in own]) == 0) & (np.diff(times) <= interval)
        wanted = [own[at] for at in np.union1d(np.flatnonzero(close), np.flatnonzero(close) + 1).tolist()]
        keys = [member_key(entry) for _, entry in wanted]
        rows = view.load_posts(keys)
        for (number, _), key in zip(wanted, keys, strict=True):
            if (post := rows.get(key)) and post.author is not None and post.timed:
                yield number, post.time, post.id, post.author


def _pairs(cascades: Ints, times: Ints, interval: int) -> tuple[Ints, Ints, Ints]:
    """The earlier and the later post of each pair, and the posts that the cap kept from some of theirs."""
    # Longer gaps, and those between cascades, shrink to just over the interval: then one search finds every window.
    gaps = np.where(
        np.diff(cascades, prepend=-1) == 0, np.minimum(np.diff(times, prepend=0), interval + 1), interval + 1
    )
    line, positions = np.cumsum(gaps), np.arange(len(times))
    opens, closes = np.searchsorted(line, line - interval), np.searchsorted(line, line + interval, "right") - 1
    later, earlier = ranges(np.maximum(opens, positions - MOST_PARTNERS), positions)
    return earlier, later, np.flatnonzero(np.maximum(positions - opens, closes - positions) > MOST_PARTNERS)
