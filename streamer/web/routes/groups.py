"""Accounts that post together."""

from typing import Annotated

from fastapi import HTTPException, Query

from streamer.copies.settings import CoordinationSettings
from streamer.copies.tracer import Tracer
from streamer.web.answers.accounts import EdgeDetail, EdgePage
from streamer.web.network_cache import NetworkCache
from streamer.web.routes.parameters import Limit, Offset
from streamer.web.routing import Api


def add_groups(api: Api, tracer: Tracer, settings: CoordinationSettings | None) -> None:
    cache = NetworkCache(tracer.store, settings or CoordinationSettings())

    @api.answer("GET", "/api/accounts")
    def list_edges(
        strongest: Annotated[bool, Query(description="Thin a large network to each account's heaviest.")] = False,
        author: Annotated[str | None, Query(description="All the edges of this account.")] = None,
        limit: Limit = 100,
        cursor: Offset = 0,
    ) -> EdgePage:
        """Pairs of accounts that repeatedly posted the same text at nearly the same time."""
        if network := cache.get():
            return network.page(limit, cursor, strongest=strongest, author=author)
        return EdgePage([], None, 0, cache.settings.coordination_interval, cache.settings.coordination_weight, True)

    @api.answer("GET", "/api/accounts/edge")
    def get_edge(source: str, target: str) -> EdgeDetail:
        """Posts behind the edge between two accounts."""
        if (network := cache.get()) and (details := network.details([(source, target)])):
            return details[0]
        raise HTTPException(404, "The network has no edge between these accounts.")
