"""One cascade: how it grew, who posted it, and its posts."""

from datetime import datetime

import numpy as np
from msgspec import Struct, structs

from streamer.arrays import NONE, distinct
from streamer.compiled import Ints
from streamer.copies.cascades.reading import Cascade
from streamer.copies.tracer import Tracer
from streamer.events import Kind
from streamer.store.view import View
from streamer.study.scope import EVERYTHING, Scope
from streamer.times import to_datetime
from streamer.web.answers.members import CascadeMembers, Standing
from streamer.web.answers.posts import TracedPost, brief, traced
from streamer.web.answers.wordings import Variant, wording_tree

MOST_WORDINGS = 30
MOST_ACCOUNTS = 50
_CURVE_POINTS = 100


class MemberPost(TracedPost):
    is_repeat: bool
    """Its account had already posted the passage."""


class CascadePostPage(Struct):
    """With `kind`, a page may be short, or empty, and still have a `next`; `total` is then null."""

    posts: list[MemberPost]
    next: str | None
    total: int | None
    catching_up: bool


class Growth(Struct):
    """The cascade's size, and how many of its posts dispute it, at each of these times."""

    times: list[datetime]
    sizes: list[int]
    disputes: list[int]


class Account(Struct):
    """`posts` includes `reposts`."""

    author: str
    first_at: datetime | None
    posts: int
    reposts: int
    tied_first: bool


class CascadeDetail(Cascade):
    """`tree` has the most posted wordings, each after its parent. `accounts_from` posts were counted for the lists."""

    origin_url: str | None
    first_dispute_at: datetime | None
    growth: Growth | None
    tree: list[Variant]
    accounts: list[Account]
    """Those tied for first, and then the most active."""
    accounts_from: int
    catching_up: bool


def cascade_detail(
    tracer: Tracer,
    cascade: Cascade,
    members: CascadeMembers,
    wordings: int = MOST_WORDINGS,
    accounts: int = MOST_ACCOUNTS,
) -> CascadeDetail:
    view, is_timed = tracer.store.view(), cascade.first_at is not None
    times, disputes = np.sort(members.times), np.sort(members.times[members.having("disputes")])
    tree = wording_tree(tracer, view, members, wordings)
    return CascadeDetail(
        **structs.asdict(brief(cascade)),
        origin_url=next((one.first.url for one in tree if one.first.post_id == cascade.origin_id), None),
        first_dispute_at=to_datetime(int(disputes[0])) if is_timed and len(disputes) else None,
        growth=_growth(times, disputes) if is_timed and len(times) else None,
        tree=tree,
        accounts=_accounts(view, members, accounts),
        accounts_from=len(members),
        catching_up=members.catching_up,
    )


def member_page(
    tracer: Tracer,
    members: CascadeMembers,
    limit: int,
    after: bytes | None = None,
    *,
    scope: Scope = EVERYTHING,
    only: Standing | None = None,
    kind: Kind | None = None,
) -> CascadePostPage:
    chosen = members.having(only).copy() if only else np.ones(len(members), bool)
    if scope.since is not None:
        chosen &= members.times >= scope.since
    if scope.until is not None:
        chosen &= members.times < scope.until
    if kind:  # only a post's event tells its kind, so this narrows down where to look
        is_edit = members.having("edits")
        chosen &= members.is_repost if kind == "repost" else ~members.is_repost & (is_edit != (kind == "exact"))
    places = np.flatnonzero(chosen)
    skip = int(places.searchsorted(members.place_of(after), "right")) if after else 0
    end = skip + limit
    posts = [post for post in member_posts(tracer, members, places[skip:end]) if kind in (None, post.kind)]
    is_last = end >= len(places)
    total = len(places) if not kind else len(posts) if is_last and not skip else None
    return CascadePostPage(
        posts, None if is_last else members.cursor(int(places[end - 1])).hex(), total, members.catching_up
    )


def member_posts(tracer: Tracer, members: CascadeMembers, places: Ints) -> list[MemberPost]:
    view = tracer.store.view()
    repeats = dict(zip(members.keys(places), members.having("repeats")[places].tolist(), strict=True))
    posts = view.load_posts(repeats)
    return [
        MemberPost(**structs.asdict(post), is_repeat=repeats[key])
        for key, post in zip(posts, traced(tracer, view, posts.values(), members.cascade_id), strict=True)
    ]


def _growth(times: Ints, disputes: Ints) -> Growth:
    """A large one's points are taken both at even times and at even sizes, so that a burst keeps its shape."""
    points = distinct(times)
    if len(points) > 2 * _CURVE_POINTS:
        by_size = times[np.linspace(0, len(times) - 1, _CURVE_POINTS).astype(int)]
        by_time = times[times.searchsorted(np.linspace(times[0], times[-1], _CURVE_POINTS).astype(np.int64)[1:-1])]
        points = np.unique(np.concatenate([by_size, by_time, disputes[:1]]))
    sizes, disputed = (side.searchsorted(points, "right").tolist() for side in (times, disputes))
    return Growth(list(map(to_datetime, points.tolist())), sizes, disputed)


def _accounts(view: View, members: CascadeMembers, limit: int) -> list[Account]:
    """Each is named by reading its first post again, so that a deleted one never shows."""
    places = np.flatnonzero(members.authors != NONE)
    places = places[np.argsort(members.times[places], kind="stable")]
    _, firsts, numbers, posts = np.unique(members.authors[places], True, True, True)
    reposts, tied = (np.bincount(numbers, flags[places]) for flags in (members.is_repost, members.is_tied_first))
    ranked = np.lexsort((members.times[places[firsts]], -posts, -tied))[:limit]
    keys = dict(zip(members.keys(places[firsts[ranked]]), ranked.tolist(), strict=True))
    return [
        Account(post.author or "", post.moment, int(posts[keys[key]]), int(reposts[keys[key]]), bool(tied[keys[key]]))
        for key, post in view.load_posts(keys).items()
    ]
