"""Groups of accounts, and the evidence for each."""

from datetime import datetime

import numpy as np
from msgspec import Struct, structs

from streamer.groups.case import Burst, Case, Member
from streamer.groups.reading import Group, Groups, Order
from streamer.groups.signals import Signal, signals_in
from streamer.store.keys import as_numbers, author_digest
from streamer.times import SECOND
from streamer.web.answers.posts import Excerpt, excerpt

_TIMELINE_ROWS = 60
_TIMELINE_MARKS = 3000
_BURSTS_IN_DETAIL = 10


class GroupPage(Struct):
    """`pending` means that the groups are being worked out for the first time: ask again."""

    groups: list[Group]
    next: str | None
    total: int
    pending: bool = False
    refreshed_at: datetime | None = None
    """When they were last worked out, if posts have come or gone since."""
    searched_since: datetime | None = None
    """In a store too large to search whole while it is live."""


class Timeline(Struct):
    """A row for each of `members`, and a mark for each post of theirs in the least likely bursts."""

    rows: list[int]
    seconds: list[int]
    """Since the group's `first_at`."""
    bursts: list[int]


class GroupDetail(Group):
    """With its first members and what it pushed in its least likely bursts. Routes of their own page through all."""

    members: list[Member]
    pushed: list[Burst]
    timeline: Timeline


class MemberPage(Struct):
    members: list[Member]
    next: str | None
    total: int


class BurstPage(Struct):
    bursts: list[Burst]
    next: str | None
    total: int


class GroupPost(Excerpt):
    burst: int
    signals: list[Signal]


class GroupPostPage(Struct):
    posts: list[GroupPost]
    next: str | None
    total: int


def group_page(
    groups: Groups,
    order: Order,
    limit: int,
    skip: int = 0,
    since: int | None = None,
    until: int | None = None,
    without: frozenset[str] = frozenset(),
) -> GroupPage:
    rows = [(name, row) for name, row in groups.rows(order, since, until).items() if name not in without]
    asked = dict(rows[skip : skip + limit])
    shown = groups.described(asked)
    return GroupPage(shown, _next(skip, limit, len(rows)), len(rows) - (len(asked) - len(shown)))


def group_detail(group: Group, case: Case, most_marks: int = _TIMELINE_MARKS) -> GroupDetail:
    members, posts = case.members(range(min(len(case.evidence.members), _TIMELINE_ROWS))), case.evidence.posts
    marks = posts[np.isin(posts["member"], list(members))][:most_marks]
    timeline = Timeline(
        np.searchsorted(list(members), marks["member"]).tolist(),
        ((marks["time"] - posts["time"].min()) // SECOND).tolist(),
        marks["burst"].tolist(),
    )
    pushed = burst_page(case, _BURSTS_IN_DETAIL).bursts
    return GroupDetail(**structs.asdict(group), members=list(members.values()), pushed=pushed, timeline=timeline)


def member_page(case: Case, limit: int, skip: int = 0) -> MemberPage:
    total = len(case.evidence.members)
    return MemberPage(list(case.members(range(total)[skip : skip + limit]).values()), _next(skip, limit, total), total)


def burst_page(case: Case, limit: int, skip: int = 0) -> BurstPage:
    total = len(case.evidence.bursts)
    return BurstPage(case.bursts(range(total)[skip : skip + limit]), _next(skip, limit, total), total)


def group_post_page(
    case: Case, limit: int, skip: int = 0, burst: int | None = None, author: str | None = None
) -> GroupPostPage:
    posts, members, bursts = case.evidence.posts, case.evidence.members, case.evidence.bursts
    wanted = np.ones(len(posts), bool)
    if burst is not None:
        wanted &= posts["burst"] == burst
    if author is not None:
        wanted &= members["account"][posts["member"]] == as_numbers([author_digest(author)])
    places = np.flatnonzero(wanted)
    shown = [
        GroupPost(**structs.asdict(excerpt(post)), burst=number, signals=signals_in(int(bursts["signal_bits"][number])))
        for post, number in case.posts(places[skip : skip + limit])
    ]
    return GroupPostPage(shown, _next(skip, limit, len(places)), len(places))


def _next(skip: int, limit: int, total: int) -> str | None:
    return str(skip + limit) if skip + limit < total else None
