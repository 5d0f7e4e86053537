"""One worker's figures for Prometheus, counted by the batch."""

import math
from collections.abc import Mapping

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from streamer.jobs.upkeep import fullness
from streamer.store.retention import holding
from streamer.store.store import Store
from streamer.stream.kafka.history import Extent
from streamer.stream.kafka.messages import Partition

_BATCH_BUCKETS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)
_CLUSTERING_BUCKETS = (0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 150, 300)


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(f"streamer_{name}", meaning, labels, registry=registry)

        def gauge(name: str, meaning: str, *labels: str) -> Gauge:
            return Gauge(f"streamer_{name}", meaning, labels, registry=registry)

        self.posts = counter("posts", "Posts traced, redeliveries among them.")
        self.copies = counter("copies", "Copy events of those posts, without reposts.")
        self.reposts = counter("reposts", "Repost events of those posts.")
        self.rejections = counter("rejections", "Records that could not be used.")
        self.replayed = counter("replayed_messages", "Messages read again because Redis lacked them.")
        self.webhooks = counter("webhooks", "Webhook requests: delivered, failed, abandoned or gone.", "outcome")
        self.clustering_failures = counter("clustering_failures", "Times that the clustering process died.")
        self.healthy = gauge("healthy", "0 while the worker starts, replays, or waits for Redis or Kafka.")
        self.clusters = gauge("clustering_lease", "1 on the worker that clusters.")
        self.clock = gauge("watermark_seconds", "Unix time of the slowest active partition.")
        self.idle = gauge("idle_partitions", "Partitions that have no say in the watermark.")
        self._redis_bytes = gauge("redis_used_bytes", "Memory that Redis uses, on all primaries.")
        self._redis_fullness = gauge("redis_fullness_ratio", "Share of maxmemory in use on the fullest primary.")
        self._expired = gauge("expired_posts", "Posts that have expired or been shed, in the whole store.")
        self._too_old = gauge("too_old_posts", "Posts that came too old to be kept, in the whole store.")
        self._backlog = gauge("backlog_tasks", "Tasks left of large deletions and changes.")
        self._retention = gauge("retention_seconds", "How long posts should be kept.")
        self._held = gauge("held_seconds", "How long they are kept: less, if Redis is short of memory.")
        self._caps = gauge("caps_hit", "Times that a cap limited the matching, in the whole store.", "cap")
        self._lag = gauge(
            "lag_messages", "Messages not yet committed, in this worker's partitions.", "topic", "partition"
        )
        self.batch_seconds = Histogram(
            "streamer_batch_seconds", "Time to trace and deliver a batch.", buckets=_BATCH_BUCKETS, registry=registry
        )
        self.clustering_seconds = Histogram(
            "streamer_clustering_seconds", "Time of a clustering run.", buckets=_CLUSTERING_BUCKETS, registry=registry
        )

    def show_lag(self, extents: Mapping[Partition, Extent]) -> None:
        self._lag.clear()
        for partition, extent in extents.items():
            self._lag.labels(*partition).set(extent.lag)

    def show_store(self, store: Store) -> None:
        counts, held = store.counts(), holding(store)
        for name, count in counts.items():
            if name.startswith("cap_"):
                self._caps.labels(name.removeprefix("cap_")).set(count)
        self._expired.set(counts.get("expired", 0))
        self._too_old.set(counts.get("too_old", 0))
        self._backlog.set(len(store.view().backlog))
        self._retention.set(held.retention_seconds or math.inf)
        self._held.set(math.inf if held.held_seconds is None else held.held_seconds)
        self._redis_bytes.set(store.used_memory())
        self._redis_fullness.set(fullness(store))
