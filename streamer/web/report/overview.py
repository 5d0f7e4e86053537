"""The report's first page."""

from typing import get_args

from streamer.copies.tracer import Tracer
from streamer.web.answers.overview import Span, overview
from streamer.web.answers.status import totals
from streamer.web.report.contents import Contents


def add_overview(contents: Contents, tracer: Tracer) -> None:
    contents.add("status", {"stream": "report", "totals": totals(tracer)})
    overviews = {span: overview(tracer, span) for span in get_args(Span)}
    contents.add("overview", overviews)
    contents.featured += [growing.cascade for one in overviews.values() for growing in one.growing]
