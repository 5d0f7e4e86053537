"""The store's figures for Prometheus. They are read from Redis at each scrape, so they cover every worker."""

from collections.abc import Iterator

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from streamer.errors import StreamerError
from streamer.store.store import Store
from streamer.web.answers.status import Pulse

_COUNTERS = {
    "received": "New and edited posts taken in.",
    "expired": "Posts that have expired, or been shed for lack of memory.",
    "too_old": "Posts older than the retention, which were looked up but not kept.",
    "skipped_seconds": "Time that a followed stream's server no longer had, whose posts are missing.",
    "watchlist_hits": "Posts that copied a text on the watchlist, or made its claim.",
}


class StoreMetrics(Collector):
    def __init__(self, store: Store, pulse: Pulse) -> None:
        self._store = store
        self._pulse = pulse

    def collect(self) -> Iterator[Metric]:
        try:
            figures = list(self._figures())
        except StreamerError:
            figures = []
        yield GaugeMetricFamily("streamer_store_up", "Whether Redis answers.", bool(figures))
        yield from figures

    def _figures(self) -> Iterator[Metric]:
        status = self._pulse.status()
        for name in "posts", "copies", "reposts", "cascades":
            yield GaugeMetricFamily(
                f"streamer_stored_{name}", f"The {name} in the store.", getattr(status.totals, name)
            )
        yield GaugeMetricFamily("streamer_store_bytes", "Memory that Redis uses.", self._store.used_memory())
        yield GaugeMetricFamily(
            "streamer_store_healthy", "0 if the clock stands or Redis is full.", not status.troubles
        )
        yield GaugeMetricFamily("streamer_store_backlog", "Tasks left of large deletions and changes.", status.backlog)
        if (held := status.holding.held_seconds) is not None:
            yield GaugeMetricFamily("streamer_store_held_seconds", "The retention, or less if memory is short.", held)
        if status.lag_seconds is not None:
            yield GaugeMetricFamily("streamer_newest_post_age_seconds", "Age of the newest post.", status.lag_seconds)
        for name, meaning in _COUNTERS.items():
            yield CounterMetricFamily(f"streamer_store_{name}", meaning, status.counts.get(name, 0))
        caps = CounterMetricFamily("streamer_store_caps_hit", "Times that a cap limited the matching.", labels=["cap"])
        for name, count in status.counts.items():
            if name.startswith("cap_"):
                caps.add_metric([name.removeprefix("cap_")], count)
        yield caps
