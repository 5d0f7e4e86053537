# Workers and the dashboard, beside your own Kafka and Redis. docs/operations.md has the steps.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - worker.yaml
  - dashboard.yaml
images:
  - name: streamer
    newName: registry.example/streamer
    newTag: 0.1.0
configMapGenerator:
  - name: streamer
    literals:
      - STREAMER_KAFKA=kafka:9092
      - STREAMER_RETENTION=7d
      - STREAMER_LOG_FORMAT=json
