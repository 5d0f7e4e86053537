# Prometheus rules for the workers' /metrics.
groups:
  - name: streamer
    rules:
      - alert: StreamerHasNoWorker
        expr: absent(streamer_healthy)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No worker answers. Posts wait in Kafka for as long as its retention.
      - alert: StreamerWorkerWaits
        expr: streamer_healthy == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} waits for Redis or Kafka, or replays. Its /healthz names the cause."
      - alert: StreamerWorkerKeepsExiting
        expr: changes(process_start_time_seconds[30m]) > 3 and max_over_time(streamer_healthy[30m]) >= 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} keeps exiting. The last line of its log names the cause."
      - alert: StreamerFallsBehind
        expr: sum(streamer_lag_messages) > 1000 and sum(streamer_lag_messages) > sum(streamer_lag_messages offset 10m)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Lag keeps growing. See docs/sizing.md.
      - alert: StreamerRedisNearlyFull
        expr: max(streamer_redis_fullness_ratio) > 0.8
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Redis is past 80% of maxmemory. When it is full, the workers stop until it is given more.
      - alert: StreamerRejectsMany
        expr: sum(rate(streamer_rejections_total[10m])) > 0.01 * sum(rate(streamer_posts_total[10m]))
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over 1% of records are rejected. The rejected topic has the reasons.
      - alert: StreamerClusteringFails
        expr: sum(increase(streamer_clustering_failures_total[30m])) > 2 or max(streamer_clustering_lease) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: No topics are being found. The clustering process keeps dying, or no worker runs it.
      - alert: StreamerWebhookFails
        expr: sum(rate(streamer_webhooks_total{outcome="failed"}[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The webhook's receiver fails. An event is given up when it is a day old.
