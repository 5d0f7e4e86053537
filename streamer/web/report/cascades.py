"""Cascades in the report: a long list that the page can filter, and the leading ones in full."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise, zip_longest
from typing import get_args

import numpy as np

from streamer.arrays import NONE, Flags
from streamer.compiled import Ints
from streamer.copies.cascades.reading import Cascades
from streamer.copies.tracer import Tracer
from streamer.study.cascades import Figures, Order
from streamer.study.columns import best
from streamer.study.scope import Scope
from streamer.study.study import Study
from streamer.times import SECOND
from streamer.web.answers.cascades import cascade_detail, member_posts
from streamer.web.answers.members import CascadeMembers, Standing
from streamer.web.answers.study import ListedCascade, column_list, listed_cascades
from streamer.web.report.contents import Contents

_LEADING = 600
"""How many the list has in each order, and so how far it is sure to be the true ranking."""
_LEADING_IN_A_PART = 30
_STRETCHES_OF_TIME = 12
_MOST_VALUES = 24
_BYTES_OF_LIST = 1_800_000
_MOST_MEMBERS = 100_000
_MOST_IN_FULL = 200
_FIRST_POSTS = 15
_FIRST_POSTS_OF_A_KIND = 3
_WORDINGS = 12
_DEEPER_CASCADES, _DEEPER_BY = 30, 4
"""The leading ones hold this many times as much."""
_FEW_CASCADES = 2000
"""Up to this many are all listed."""


def add_cascade_list(contents: Contents, tracer: Tracer) -> list[ListedCascade]:
    study, scope = contents.study, contents.scope
    chosen = study.posts.within(scope)
    figures = Figures.within(study.members, chosen)
    total = int(np.count_nonzero(figures.size))
    rankings = [
        _leading(study, figures, order, total if total <= _FEW_CASCADES else _LEADING) for order in get_args(Order)
    ]
    for part in (Figures.within(study.members, part) for part in _parts(study, scope, chosen)):
        rankings += [_leading(study, part, order, _LEADING_IN_A_PART) for order in ("size", "copies", "authors")]
    rankings.append(np.argsort(-figures.disputes, kind="stable")[: min(_LEADING, np.count_nonzero(figures.disputes))])
    positions = dict.fromkeys(at for turn in zip_longest(*rankings) for at in turn if at is not None)
    cascades = listed_cascades(tracer, study, scope, chosen, np.array(list(positions), np.int64))
    page = {"cascades": cascades, "total": total, "leading": _LEADING}
    while not contents.add("cascades", page, _BYTES_OF_LIST) and cascades:
        del cascades[len(cascades) * 3 // 4 :]
        page["leading"] = len(cascades) // len(rankings)
    contents.add("members", _traits(study, chosen, cascades))
    return cascades


def add_cascades_in_full(contents: Contents, tracer: Tracer, listed: list[ListedCascade]) -> None:
    """Until the report is full. A cascade's own page counts all of its posts, whatever the report's scope."""
    wanted = list(dict.fromkeys(one.cascade_id for one in [*contents.featured, *listed]))[:_MOST_IN_FULL]
    for place, cascade in enumerate(Cascades(tracer).summaries(tracer.store.view(), list(map(bytes.fromhex, wanted)))):
        depth = _DEEPER_BY if place < _DEEPER_CASCADES else 1
        members, path = CascadeMembers(contents.study, cascade.cascade_id), f"cascades/{cascade.cascade_id}"
        if not contents.add(f"{path}/posts", _first_posts(tracer, members, depth)):
            return
        contents.add(path, cascade_detail(tracer, cascade, members, depth * _WORDINGS))


def _leading(study: Study, figures: Figures, order: Order, count: int) -> Ints:
    present = np.flatnonzero(figures.size)
    return present[best(figures.scores(order)[present], study.members.keys[present], count)]


def _parts(study: Study, scope: Scope, chosen: Flags) -> Iterator[Flags]:
    """What readers are likely to filter by: stretches of time, and the commonest kept values."""
    if len(times := study.posts.times[chosen & study.posts.is_timed]):
        edges = np.linspace(times.min(), times.max() + 1, _STRETCHES_OF_TIME + 1).astype(np.int64).tolist()
        yield from (
            study.posts.within(replace(scope, since=start, until=end)) & chosen for start, end in pairwise(edges)
        )
    values = [(-one.posts, column.name, one.value) for column in column_list(study).columns for one in column.values]
    for _, name, value in sorted(values)[:_MOST_VALUES]:
        yield study.posts.within(Scope(where=((name, value),))) & chosen


def _traits(study: Study, chosen: Flags, cascades: list[ListedCascade]) -> dict[str, object]:
    """Of each post of these cascades, what static/data/recount.js needs to count them again."""
    members, posts, room = study.members, study.posts, _MOST_MEMBERS
    marks = members.is_copy + 2 * members.is_repeat + 4 * members.is_repost + 8 * members.disputes
    values = {column.name: [one.value for one in column.values] for column in column_list(study).columns}
    codes = {}
    for name, listed in values.items():
        labels = posts.columns[name]
        places = np.full(len(labels) + 1, NONE)
        places[list(map(labels.code, listed))] = np.arange(len(listed))
        codes[name] = places[labels.codes]
    traits = {}
    for cascade in cascades:
        start = members.starts[at := members.position(cascade.cascade_id)]
        rows = np.arange(start, start + members.sizes[at])
        rows = rows[chosen[members.post[rows]]]
        if (cost := len(rows) * (4 + len(codes)) // 5) <= room:
            room -= cost
            traits[cascade.cascade_id] = {
                "seconds": (members.time[rows] // SECOND - members.time[start] // SECOND).tolist(),
                "marks": marks[rows].tolist(),
                "authors": np.where(members.author[rows] == NONE, NONE, _numbered(members.author[rows])).tolist(),
                "wordings": _numbered(members.wording[rows]).tolist(),
                "values": {name: column[members.post[rows]].tolist() for name, column in codes.items()},
            }
    return {"columns": values, "cascades": traits}


def _numbered(numbers: Ints) -> Ints:
    return np.unique(numbers, return_inverse=True)[1]


def _first_posts(tracer: Tracer, members: CascadeMembers, depth: int) -> dict[str, object]:
    """The first of all, and the first of each kind. A list names its posts by their places in `posts`."""
    kinds = {"all": np.arange(len(members))}
    kinds |= {standing: np.flatnonzero(members.having(standing)) for standing in get_args(Standing)}
    held = np.unique(
        np.concatenate(
            [kinds["all"][: depth * _FIRST_POSTS], *(one[: depth * _FIRST_POSTS_OF_A_KIND] for one in kinds.values())]
        )
    )

    def leading(places: Ints) -> list[int]:
        """Up to the first that is not held, so that a list has no gaps."""
        first = places[: len(held)]
        found: list[int] = held.searchsorted(first[np.logical_and.accumulate(np.isin(first, held))]).tolist()
        return found

    lists = {name: {"places": leading(places), "total": len(places)} for name, places in kinds.items()}
    return {"posts": member_posts(tracer, members, held), "lists": lists}
