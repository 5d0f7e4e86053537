"""All that a worker is told."""

from dataclasses import dataclass

from streamer.copies.settings import TraceSettings
from streamer.errors import UsageError
from streamer.jobs.webhook_settings import WebhookSettings
from streamer.leads.settings import MeaningSettings
from streamer.readers.settings import ReadSettings
from streamer.review.settings import ReviewSettings
from streamer.store.settings import StoreSettings
from streamer.stream.kafka.broker import TopicNames
from streamer.stream.settings import KafkaSettings, WorkerSettings
from streamer.topics.settings import TopicSettings


@dataclass(frozen=True)
class Setup:
    kafka: KafkaSettings
    store: StoreSettings
    worker: WorkerSettings
    webhooks: WebhookSettings
    reading: ReadSettings
    tracing: TraceSettings
    topics: TopicSettings
    meaning: MeaningSettings
    review: ReviewSettings

    def __post_init__(self) -> None:
        if loops := set(self.worker.topic) & set(TopicNames(self.store.namespace).own):
            raise UsageError(f"--topic {min(loops)} is one of this worker's own outputs")

    @property
    def inputs(self) -> list[str]:
        return sorted(set(self.worker.topic)) or [TopicNames(self.store.namespace).posts]
