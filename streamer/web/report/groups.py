"""Accounts that post together, in the report."""

from streamer.copies.settings import CoordinationSettings
from streamer.copies.tracer import Tracer
from streamer.groups.network import Edge, coordination_network
from streamer.web.answers.accounts import Network
from streamer.web.report.contents import Contents

_MOST_EDGES = 400


def add_groups(
    contents: Contents, tracer: Tracer, settings: CoordinationSettings | None, edges: list[Edge] | None
) -> None:
    settings = settings or CoordinationSettings()
    network = Network(tracer.store, settings, coordination_network(tracer.store, settings) if edges is None else edges)
    page = network.page(_MOST_EDGES, strongest=True)
    contents.add("accounts", page)
    contents.add("accounts/edge", network.details((edge.source, edge.target) for edge in page.edges))
