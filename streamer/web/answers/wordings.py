"""The tree of a cascade's wordings: which was made from which."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from msgspec import Struct

from streamer.arrays import NONE, Lookup, distinct
from streamer.compiled import Ints
from streamer.copies.tracer import Tracer
from streamer.store.view import View
from streamer.web.answers.members import CascadeMembers
from streamer.web.answers.posts import TracedPost, traced


class Variant(Struct):
    """A distinct wording, shown by its earliest post."""

    variant_id: str
    parent_id: str | None
    posts: int
    first: TracedPost
    tied: int
    """How many accounts posted it at that instant, if several did."""


def wording_tree(tracer: Tracer, view: View, members: CascadeMembers, limit: int) -> list[Variant]:
    """The most posted wordings and their ancestors, depth first. Here a wording is the place of its first post."""
    _, firsts, numbers, sizes = np.unique(members.wordings, True, True, True)
    sources = Lookup(members.posts, distinct=True).find(members.sources[firsts])
    made_from = firsts[numbers[sources]]
    parents = dict(
        zip(firsts.tolist(), np.where((sources != NONE) & (made_from < firsts), made_from, NONE).tolist(), strict=True)
    )
    ranked = firsts[np.lexsort((firsts, -sizes))[:limit]].tolist()
    shown = list(_depth_first(sorted(_with_ancestors(ranked, parents, limit)), parents))
    keys = dict(zip(shown, members.keys(np.array(shown, np.int64)), strict=True))
    posts = view.load_posts(keys.values())
    names = {place: posts[key].wording.hex() for place, key in keys.items() if key in posts}
    tied = _tied(members, numbers, firsts)
    return [
        Variant(names[place], names.get(parents[place]), int(sizes[numbers[place]]), first, int(tied[numbers[place]]))
        for place, first in zip(names, traced(tracer, view, posts.values(), members.cascade_id), strict=True)
    ]


def _tied(members: CascadeMembers, numbers: Ints, firsts: Ints) -> Ints:
    level = (members.times == members.times[firsts[numbers]]) & ~members.is_repost & (members.authors != NONE)
    accounts = np.bincount(distinct(numbers[level] << 32 | members.authors[level]) >> 32, minlength=len(firsts))
    return np.where(accounts > 1, accounts, 0)


def _with_ancestors(ranked: list[int], parents: dict[int, int], limit: int) -> set[int]:
    chosen: set[int] = set()
    for wording in ranked:
        line = []
        while wording != NONE and wording not in chosen:
            line.append(wording)
            wording = parents[wording]
        chosen.update(line[::-1][: limit - len(chosen)])
    return chosen


def _depth_first(wordings: list[int], parents: dict[int, int]) -> Iterator[int]:
    children = defaultdict(list)
    for wording in reversed(wordings):
        children[parents[wording]].append(wording)
    waiting = children[NONE]
    while waiting:
        yield (wording := waiting.pop())
        waiting += children[wording]
