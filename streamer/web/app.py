"""The web application: the page, the routes, and the guard in front of them."""

from collections.abc import Callable
from importlib.metadata import version

from fastapi import Request
from fastapi.responses import HTMLResponse, JSONResponse

from streamer.copies.settings import CoordinationSettings
from streamer.copies.tracer import Tracer
from streamer.errors import StreamerError, UsageError
from streamer.jobs.live import LiveJob
from streamer.readers.messages import MessageReader
from streamer.readers.settings import ReadSettings
from streamer.review.tokens import Tokens
from streamer.study.cache import StudyCache
from streamer.topics.settings import TopicSettings
from streamer.web.answers.status import Pulse
from streamer.web.guard import Guard
from streamer.web.page import content_policy, render_page
from streamer.web.routes.cascades import add_cascades
from streamer.web.routes.echoes import add_echoes
from streamer.web.routes.groups import add_groups
from streamer.web.routes.posts import add_posts
from streamer.web.routes.review import add_review
from streamer.web.routes.stream import add_monitoring, add_stream
from streamer.web.routes.study import add_study
from streamer.web.routes.topics import add_topics
from streamer.web.routes.watchlist import add_watchlist
from streamer.web.routing import Api


def create_app(
    tracer: Tracer,
    job: LiveJob,
    *,
    token: str | None,
    topics: TopicSettings,
    reading: ReadSettings | None,
    coordination: CoordinationSettings | None,
    stopping: Callable[[], bool],
) -> Guard:
    summary = "Who copied which words from whom, and which topics are emerging. Offsets count Unicode code points."
    api, pulse = Api(title="Streamer", summary=summary, version=version("streamer")), Pulse(tracer)
    add_posts(api, tracer, job, MessageReader(reading))
    studies = StudyCache(tracer)
    add_study(api, tracer, studies)
    add_cascades(api, tracer, studies)
    add_topics(api, tracer, studies, topics)
    add_groups(api, tracer, coordination)
    add_watchlist(api, tracer)
    add_review(api, tracer, job.scout)
    add_echoes(api, tracer, job.leads.meaning)
    add_stream(api, tracer, pulse, stopping)
    add_monitoring(api, tracer, pulse)
    page, headers = render_page(), {"Content-Security-Policy": f"{content_policy()}; frame-ancestors 'none'"}

    @api.get("/", include_in_schema=False)
    async def dashboard() -> HTMLResponse:
        return HTMLResponse(page, headers=headers)

    @api.exception_handler(StreamerError)
    async def explain(_: Request, error: StreamerError) -> JSONResponse:
        return JSONResponse({"detail": str(error)}, 422 if isinstance(error, UsageError) else 503)

    return Guard(api, token, Tokens(tracer.store))
