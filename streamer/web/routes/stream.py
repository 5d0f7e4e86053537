"""The stream as a whole: its state, its overview, its events, and what monitoring asks."""

from collections.abc import Callable
from typing import Annotated, get_args

from fastapi import Header, Query, Response
from fastapi.responses import JSONResponse, StreamingResponse
from msgspec.structs import asdict
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest

from streamer.copies.tracer import Tracer
from streamer.errors import StreamerError
from streamer.events import CascadeEvent, CopyEvent, GroupEvent, ReviewEvent, TopicEvent
from streamer.jobs.upkeep import troubles
from streamer.review.silenced import silenced
from streamer.web.answers.overview import Overview, Span, overview
from streamer.web.answers.status import Pulse, Status
from streamer.web.events import EVENT_ID, EventType, Subscription
from streamer.web.guard import caller
from streamer.web.metrics import StoreMetrics
from streamer.web.routing import Api

_EVENT_STREAM = "text/event-stream"


class StatusForCaller(Status):
    """With the name and the role of the token that asked."""

    name: str
    role: str
    may_change: bool
    """Whether it may review, mute and watch."""


def add_stream(api: Api, tracer: Tracer, pulse: Pulse, stopping: Callable[[], bool]) -> None:
    @api.answer("GET", "/api/status")
    def get_status() -> StatusForCaller:
        name, role, _ = caller.get()
        return StatusForCaller(**asdict(pulse.status()), name=name, role=role, may_change=role != "viewer")

    @api.answer("GET", "/api/overview")
    def get_overview(span: Span = "1h") -> Overview:
        """Activity, growing cascades, topics and watchlist hits, in the span that ends with the newest post."""
        return overview(tracer, span, silenced(tracer.store))

    shapes = [api.schema(one) for one in (CopyEvent, CascadeEvent, TopicEvent, GroupEvent, ReviewEvent)]
    described = {"content": {_EVENT_STREAM: {"schema": {"oneOf": shapes}}}}

    @api.get("/api/events", operation_id="follow_events", response_class=StreamingResponse, responses={200: described})
    def follow_events(
        types: Annotated[list[EventType] | None, Query(alias="type", description="Only these; repeatable.")] = None,
        after: Annotated[str | None, Query(pattern=EVENT_ID, description="Resume after this event id.")] = None,
        last_event_id: Annotated[str | None, Header(pattern=EVENT_ID)] = None,
    ) -> StreamingResponse:
        """Server-sent events, named copy, cascade, topic, group, alert and decision. They resume from Last-Event-ID."""
        subscription = Subscription(tracer, types or get_args(EventType), last_event_id or after)
        unbuffered = {"X-Accel-Buffering": "no"}
        return StreamingResponse(subscription.frames(stopping), media_type=_EVENT_STREAM, headers=unbuffered)


def add_monitoring(api: Api, tracer: Tracer, pulse: Pulse) -> None:
    registry = CollectorRegistry()
    registry.register(StoreMetrics(tracer.store, pulse))

    @api.get("/healthz", operation_id="get_health")
    def get_health() -> JSONResponse:
        """503 if Redis is away or full, or the clock stands still. It needs no token, so it names no address."""
        try:
            causes = troubles(tracer.store)
        except StreamerError:
            return JSONResponse({"status": "unavailable", "detail": "Redis is unavailable, or lost the store."}, 503)
        if causes:
            return JSONResponse({"status": "unhealthy", "detail": "; ".join(causes.values())}, 503)
        return JSONResponse({"status": "ok"})

    @api.get("/metrics", operation_id="get_metrics", response_class=Response)
    def get_metrics() -> Response:
        """For Prometheus."""
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)
