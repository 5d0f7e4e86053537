"""The watchlist in the report."""

from streamer.copies.tracer import Tracer
from streamer.web.answers.watched import hit_page
from streamer.web.report.contents import Contents

_MOST_HITS = 500


def add_watchlist(contents: Contents, tracer: Tracer) -> None:
    contents.add("watchlist/hits", hit_page(tracer, None, _MOST_HITS))
