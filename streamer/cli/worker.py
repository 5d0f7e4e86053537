"""`streamer worker`: trace and cluster the posts on Kafka."""

from typing import Annotated

from cyclopts import Parameter

from streamer.cli.live import KafkaOptions, ReviewOptions, WebhookOptions
from streamer.cli.options import MeaningOptions, ReadOptions, StoreOptions, TopicOptions, TraceOptions
from streamer.copies.settings import TraceSettings
from streamer.errors import UsageError
from streamer.jobs.webhook_settings import WebhookSettings
from streamer.leads.settings import MeaningSettings
from streamer.readers.settings import ReadSettings
from streamer.review.settings import ReviewSettings
from streamer.stream.settings import WorkerSettings
from streamer.topics.settings import TopicSettings


def worker(
    *,
    kafka: KafkaOptions = None,
    store: StoreOptions = None,
    running: Annotated[WorkerSettings | None, Parameter(name="*", group="Worker")] = None,
    webhooks: WebhookOptions = None,
    reading: ReadOptions = None,
    tracing: TraceOptions = None,
    clustering: TopicOptions = None,
    meaning: MeaningOptions = None,
    review: ReviewOptions = None,
) -> None:
    """Trace and cluster the posts on Kafka. More workers share the partitions."""
    if kafka is None or kafka.kafka is None:
        raise UsageError("give a broker with --kafka HOST:PORT")
    if store is None or not (store.redis or store.data):
        raise UsageError("workers share one store: give --redis URL, or --data DIR on a single machine")

    from streamer.stream.lifetime import live
    from streamer.stream.setup import Setup

    live(
        Setup(
            kafka,
            store,
            running or WorkerSettings(),
            webhooks or WebhookSettings(),
            reading or ReadSettings(),
            tracing or TraceSettings(),
            clustering or TopicSettings(),
            meaning or MeaningSettings(),
            review or ReviewSettings(),
        )
    )
