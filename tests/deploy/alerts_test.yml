# For `promtool test rules`.
rule_files: [../../deploy/alerts.yml]
tests:
  - name: a healthy worker raises nothing
    interval: 1m
    input_series:
      - {series: 'streamer_healthy{instance="a"}', values: 1x60}
      - {series: 'process_start_time_seconds{instance="a"}', values: 5x60}
      - {series: 'process_start_time_seconds{instance="another-program"}', values: 0+60x60}
      - {series: 'streamer_lag_messages{instance="a"}', values: 90000-1000x60}
      - {series: 'streamer_redis_fullness_ratio{instance="a"}', values: 0.5x60}
      - {series: 'streamer_posts_total{instance="a"}', values: 0+1000x60}
      - {series: 'streamer_rejections_total{instance="a"}', values: 0+1x60}
      - {series: 'streamer_clustering_lease{instance="a"}', values: 1x60}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 50m, exp_samples: []}
  - name: a worker with every trouble raises every alert but one
    interval: 1m
    input_series:
      - {series: 'streamer_healthy{instance="a"}', values: 0x60}
      - {series: 'process_start_time_seconds{instance="a"}', values: 0+60x60}
      - {series: 'streamer_lag_messages{instance="a"}', values: 0+1000x60}
      - {series: 'streamer_redis_fullness_ratio{instance="a"}', values: 0.9x60}
      - {series: 'streamer_posts_total{instance="a"}', values: 0+1000x60}
      - {series: 'streamer_rejections_total{instance="a"}', values: 0+50x60}
      - {series: 'streamer_clustering_failures_total{instance="a"}', values: 0+1x60}
      - {series: 'streamer_webhooks_total{instance="a",outcome="failed"}', values: 0+1x60}
      - {series: 'streamer_webhooks_total{instance="a",outcome="gone"}', values: 1x60}
      - {series: 'streamer_too_old_posts{instance="a"}', values: 0+50x60}
      - {series: 'streamer_held_seconds{instance="a"}', values: 3600x60}
      - {series: 'streamer_retention_seconds{instance="a"}', values: 86400x60}
    promql_expr_test:
      - expr: count(ALERTS{alertstate="firing",alertname!="StreamerHasNoWorker"})
        eval_time: 50m
        exp_samples: [{labels: "{}", value: 10}]
  - name: no worker at all
    interval: 1m
    input_series: []
    promql_expr_test:
      - expr: count(ALERTS{alertstate="firing",alertname="StreamerHasNoWorker"})
        eval_time: 10m
        exp_samples: [{labels: "{}", value: 1}]
