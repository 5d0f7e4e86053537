"""The stream as a whole: its state, its overview, its events, and what monitoring asks."""

from collections.abc import Callable
from typing import Annotated, get_args

from fastapi import Header, Query, Response
from fastapi.responses import JSONResponse, StreamingResponse
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest

from streamer.copies.tracer import Tracer
from streamer.errors import StreamerError
from streamer.events import CascadeEvent, CopyEvent, TopicEvent
from streamer.jobs.upkeep import troubles
from streamer.web.answers.overview import Overview, Span, overview
from streamer.web.answers.status import Pulse, Status
from streamer.web.events import EVENT_ID, EventType, Subscription
from streamer.web.metrics import StoreMetrics
from streamer.web.routing import Api

_EVENT_STREAM = "text/event-stream"


def add_stream(api: Api, tracer: Tracer, pulse: Pulse, stopping: Callable[[], bool]) -> None:
    @api.answer("GET", "/api/status")
    def get_status() -> Status:
        return pulse.status()

    @api.answer("GET", "/api/overview")
    def get_overview(span: Span = "1h") -> Overview:
        """Activity, growing cascades, topics and watchlist hits, in the span that ends with the newest post."""
        return overview(tracer, span)

    shapes = [api.schema(one) for one in (CopyEvent, CascadeEvent, TopicEvent)]
    described = {"content": {_EVENT_STREAM: {"schema": {"oneOf": shapes}}}}

    @api.get("/api/events", operation_id="follow_events", response_class=StreamingResponse, responses={200: described})
    def follow_events(
        types: Annotated[list[EventType] | None, Query(alias="type", description="Only these; repeatable.")] = None,
        after: Annotated[str | None, Query(pattern=EVENT_ID, description="Resume after this event id.")] = None,
        last_event_id: Annotated[str | None, Header(pattern=EVENT_ID)] = None,
    ) -> StreamingResponse:
        """Server-sent events, named copy, cascade and topic. They resume from Last-Event-ID."""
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
