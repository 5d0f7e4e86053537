"""The report: the dashboard's page, with its answers inside. Each module here adds those of one subject."""

from pathlib import Path

from msgspec import json

from streamer.copies.settings import CoordinationSettings
from streamer.copies.tracer import Tracer
from streamer.groups.network import Edge
from streamer.web.page import render_page
from streamer.web.report.cascades import add_cascades
from streamer.web.report.contents import Contents
from streamer.web.report.groups import add_groups
from streamer.web.report.overview import add_overview
from streamer.web.report.topics import add_topics
from streamer.web.report.watchlist import add_watchlist


def write_report(
    tracer: Tracer,
    path: Path,
    coordination_settings: CoordinationSettings | None = None,
    edges: list[Edge] | None = None,
) -> None:
    """One file that opens offline. Give `edges` if the coordination network has been worked out already."""
    contents = Contents()
    add_overview(contents, tracer)
    add_watchlist(contents, tracer)
    add_groups(contents, tracer, coordination_settings, edges)
    add_topics(contents, tracer)
    add_cascades(contents, tracer)
    Path(path).write_bytes(render_page(json.encode(contents.answers)).encode())
