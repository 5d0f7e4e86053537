"""`streamer serve`: the HTTP API and the dashboard."""

from streamer.cli.live import ReviewOptions, WebhookOptions, log_to_terminal
from streamer.cli.options import (
    CoordinationOptions,
    MeaningOptions,
    ReadOptions,
    ServeOptions,
    StoreOptions,
    TopicOptions,
    TraceOptions,
)
from streamer.store.settings import StoreSettings
from streamer.topics.settings import TopicSettings
from streamer.web.settings import ServeSettings


def serve(
    *,
    serving: ServeOptions = None,
    store: StoreOptions = None,
    tracing: TraceOptions = None,
    coordination: CoordinationOptions = None,
    clustering: TopicOptions = None,
    reading: ReadOptions = None,
    meaning: MeaningOptions = None,
    review: ReviewOptions = None,
    webhooks: WebhookOptions = None,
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
            clustering or TopicSettings(),
            reading=reading,
            coordination=coordination,
            meaning=meaning,
            webhooks=webhooks,
        )
