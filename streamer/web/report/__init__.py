"""The report: the dashboard's page, with its answers inside. Each module here adds those of one subject."""

from pathlib import Path

from msgspec import json

from streamer.copies.settings import CoordinationSettings
from streamer.copies.tracer import Tracer
from streamer.groups.coordination import Coordination
from streamer.study.scope import EVERYTHING, Scope
from streamer.study.study import Study, read_study
from streamer.web.page import render_page
from streamer.web.report.authors import add_authors, add_flows
from streamer.web.report.cascades import add_cascade_list, add_cascades_in_full
from streamer.web.report.contents import Contents
from streamer.web.report.groups import add_groups
from streamer.web.report.overview import add_overview
from streamer.web.report.topics import add_topics
from streamer.web.report.watchlist import add_echoes, add_watchlist


def write_report(
    tracer: Tracer,
    path: Path,
    coordination_settings: CoordinationSettings | None = None,
    coordination: Coordination | None = None,
    *,
    study: Study | None = None,
    scope: Scope = EVERYTHING,
) -> None:
    """One file that opens offline. Give `coordination` and `study` if they have been worked out already."""
    contents = Contents(study or read_study(tracer), scope)
    add_overview(contents, tracer)
    add_flows(contents)
    listed = add_cascade_list(contents, tracer)
    add_watchlist(contents, tracer)
    add_groups(contents, tracer, coordination_settings, coordination)
    add_topics(contents, tracer)
    add_authors(contents, tracer)
    add_cascades_in_full(contents, tracer, listed)
    add_echoes(contents, tracer)
    Path(path).write_bytes(render_page(json.encode(contents.answers)).encode())
