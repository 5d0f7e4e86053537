"""`streamer serve`: the HTTP API and the dashboard."""

from typing import Annotated

from cyclopts import Parameter

from streamer.cli.follow import log_to_terminal
from streamer.cli.options import (
    CoordinationOptions,
    MeaningOptions,
    ReadOptions,
    ServeOptions,
    StoreOptions,
    TopicOptions,
    TraceOptions,
)
from streamer.jobs.webhook_settings import WebhookSettings
from streamer.review.settings import ReviewSettings
from streamer.store.settings import StoreSettings
from streamer.topics.settings import TopicSettings
from streamer.web.settings import ServeSettings


def serve(
    *,
    serving: ServeOptions = None,
    store: StoreOptions = None,
    tracing: TraceOptions = None,
    coordination: CoordinationOptions = None,
    topics: TopicOptions = None,
    reading: ReadOptions = None,
    meaning: MeaningOptions = None,
    review: Annotated[ReviewSettings | None, Parameter(name="*", group="Desk")] = None,
    webhooks: Annotated[WebhookSettings | None, Parameter(name="*", group="Webhooks")] = None,
) -> None:
    """Serve the HTTP API and the dashboard. Without --redis, on a private store that POST /api/posts fills."""
    from streamer.copies.tracer import Tracer
    from streamer.jobs.opening import open_store
    from streamer.review.queue import Queue
    from streamer.web import server

    log_to_terminal()
    with open_store(store or StoreSettings()) as opened:
        Queue(opened).configure(review)
        server.serve(
            Tracer(opened, tracing),
            serving or ServeSettings(),
            topics or TopicSettings(),
            reading=reading,
            coordination=coordination,
            meaning=meaning,
            webhooks=webhooks,
        )
