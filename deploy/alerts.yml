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
          summary: "{{ $labels.instance }} waits or replays, or the clock stands. Its /healthz names the cause."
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
        expr: max(streamer_redis_fullness_ratio) > 0.88
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Redis is nearly full, and nothing is being shed. When it is full, the workers stop.
      - alert: StreamerHoldsLessThanItsRetention
        expr: min(streamer_held_seconds) < min(streamer_retention_seconds)
        labels: {severity: warning}
        annotations:
          summary: The oldest posts are being shed for lack of memory. Raise maxmemory, or shorten --retention.
      - alert: StreamerPostsComeTooOld
        expr: max(delta(streamer_too_old_posts[10m])) > 0.01 * sum(increase(streamer_posts_total[10m]))
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over 1% of posts are older than the retention, and are not kept.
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
      - alert: StreamerWebhookIsGone
        expr: sum(streamer_webhooks_total{outcome="gone"}) > 0
        labels: {severity: warning}
        annotations:
          summary: The webhook's receiver answered 410, and gets nothing more until the workers restart.
