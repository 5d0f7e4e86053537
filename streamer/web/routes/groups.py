"""Accounts that act together: the groups, and the networks of a fixed interval."""

from typing import Annotated

from fastapi import HTTPException, Query

from streamer.copies.settings import CoordinationSettings
from streamer.copies.tracer import Tracer
from streamer.groups.case import Case
from streamer.groups.network import Shared
from streamer.groups.reading import Group, Groups, Order
from streamer.groups.storage import Saved, is_stale
from streamer.review.silenced import silenced
from streamer.store.store import Store
from streamer.times import to_datetime
from streamer.web.answers.accounts import EdgeDetail, EdgePage
from streamer.web.answers.groups import (
    BurstPage,
    GroupDetail,
    GroupPage,
    GroupPostPage,
    MemberPage,
    burst_page,
    group_detail,
    group_page,
    group_post_page,
    member_page,
)
from streamer.web.network_cache import NetworkCache
from streamer.web.routes.parameters import Limit, Offset, Since, Until, as_time
from streamer.web.routing import Api

Signal = Annotated[Shared, Query(description="What links two accounts: the same text, or the same repost.")]


def add_groups(api: Api, tracer: Tracer, settings: CoordinationSettings | None) -> None:
    _add_groups(api, tracer.store)
    _add_networks(api, NetworkCache(tracer.store, settings or CoordinationSettings()))


def _add_groups(api: Api, store: Store) -> None:
    groups = Groups(store)

    def found(group_id: str) -> tuple[Group, Case]:
        if (group := groups.find(group_id)) and (case := groups.case(group.group_id)):
            return group, case
        raise HTTPException(404, "No group has this id now. Its posts may have expired or been deleted.")

    @api.answer("GET", "/api/groups")
    def list_groups(
        order: Order = "accounts",
        since: Since = None,
        until: Until = None,
        with_muted: bool = False,
        limit: Limit = 50,
        cursor: Offset = 0,
    ) -> GroupPage:
        """Accounts that act together more than chance, where their active period overlaps the times given."""
        last = Saved(store).refresh()
        muted = frozenset[str]() if with_muted else silenced(store).groups
        page = group_page(groups, order, limit, cursor, as_time(since), as_time(until), muted)
        if is_stale(store, last):
            page.pending, page.refreshed_at = last is None, to_datetime(last.at) if last else None
        if last and last.since is not None:
            page.searched_since = to_datetime(last.since)
        return page

    @api.answer("GET", "/api/groups/{group_id}")
    def get_group(group_id: str) -> GroupDetail:
        """With its members, what it pushed and its timeline. Also by the id of a group that has merged into it."""
        return group_detail(*found(group_id))

    @api.answer("GET", "/api/groups/{group_id}/members")
    def list_group_members(group_id: str, limit: Limit = 100, cursor: Offset = 0) -> MemberPage:
        """Those with most posts in its bursts first."""
        return member_page(found(group_id)[1], limit, cursor)

    @api.answer("GET", "/api/groups/{group_id}/bursts")
    def list_group_bursts(group_id: str, limit: Limit = 50, cursor: Offset = 0) -> BurstPage:
        """What it pushed and when, the least likely first."""
        return burst_page(found(group_id)[1], limit, cursor)

    @api.answer("GET", "/api/groups/{group_id}/posts")
    def list_group_posts(
        group_id: str,
        burst: Annotated[int | None, Query(ge=0, le=1_000_000_000)] = None,
        author: str | None = None,
        limit: Limit = 50,
        cursor: Offset = 0,
    ) -> GroupPostPage:
        """Every post behind it, burst by burst."""
        return group_post_page(found(group_id)[1], limit, cursor, burst, author)


def _add_networks(api: Api, cache: NetworkCache) -> None:
    @api.answer("GET", "/api/accounts")
    def list_edges(
        signal: Signal = "passage",
        thinned: Annotated[bool, Query(description="For a picture: only each account's heaviest few.")] = False,
        author: Annotated[str | None, Query(description="All the edges of this account.")] = None,
        limit: Limit = 100,
        cursor: Offset = 0,
    ) -> EdgePage:
        """Pairs of accounts that repeatedly posted the same text at nearly the same time, the heaviest first."""
        if network := cache.get(signal):
            return network.page(limit, cursor, thinned=thinned, author=author)
        return EdgePage(
            [], None, 0, cache.settings.coordination_interval, cache.settings.coordination_weight, pending=True
        )

    @api.answer("GET", "/api/accounts/edge")
    def get_edge(
        source: str, target: str, signal: Signal = "passage", limit: Limit = 100, cursor: Offset = 0
    ) -> EdgeDetail:
        """The posts behind the edge between two accounts."""
        if not (network := cache.get(signal)):
            raise HTTPException(503, "The network is being worked out. On a large store this takes some seconds.")
        if detail := network.detail(source, target, limit, cursor):
            return detail
        raise HTTPException(404, "The network has no edge between these accounts.")
