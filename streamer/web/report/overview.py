"""The report's first page."""

from typing import get_args

import numpy as np

from streamer.copies.tracer import Tracer
from streamer.store.retention import holding
from streamer.study.scope import EVERYTHING
from streamer.times import SECOND, to_datetime
from streamer.web.answers.overview import SHOWN, Activity, Growing, Overview, Span, overview, steps_over
from streamer.web.answers.study import cascade_page
from streamer.web.report.contents import Contents


def add_overview(contents: Contents, tracer: Tracer) -> None:
    study, scope = contents.study, contents.scope
    if scope == EVERYTHING:
        overviews = {span: overview(tracer, span) for span in get_args(Span)}
    else:
        overviews = {"all": _scoped_overview(contents, tracer)}
    since, until = (None if time is None else to_datetime(time) for time in (scope.since, scope.until))
    totals = {**study.totals(study.posts.within(scope)), "newest_at": overviews["all"].newest_at}
    lost = {name: tracer.store.counts().get(name, 0) for name in ("expired", "too_old")}
    scoped = {"totals": totals, "since": since, "until": until}
    contents.add("status", {"stream": "report", "holding": holding(tracer.store), **lost, **scoped})
    contents.add("overview", overviews)
    contents.featured += [growing.cascade for one in overviews.values() for growing in one.growing]


def _scoped_overview(contents: Contents, tracer: Tracer) -> Overview:
    """The store counts whole minutes of all its posts, so a part of them is counted here."""
    study, posts = contents.study, contents.study.posts
    chosen = posts.within(contents.scope)
    if not chosen.any():
        return Overview("all", None, None, None, 0, [], [], [])
    newest = int(posts.times[chosen].max())
    start, length, steps = steps_over(int(posts.times[chosen].min()), newest)
    kinds = {"posts": chosen, "copies": study.is_copy, "reposts": posts.is_repost, "repeats": study.is_repeat}
    series = {
        name: np.bincount((posts.times[flags & chosen] - start) // length, minlength=steps).tolist()
        for name, flags in kinds.items()
    }
    largest = cascade_page(tracer, study, contents.scope, limit=SHOWN)
    growing = [Growing(cascade, cascade.size, []) for cascade in largest.cascades]
    activity = Activity(to_datetime(start), length // SECOND, **series)
    return Overview("all", None, to_datetime(newest), activity, largest.total, growing, [], [])
