# Kafka, Redis, two workers and the dashboard, on one machine. docs/operations.md has the steps.
x-streamer: &streamer
  build:
    context: .
    dockerfile: deploy/Dockerfile
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  kafka:
    image: apache/kafka:4.0.0
    restart: unless-stopped
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_LISTENERS: INSIDE://:19092,HOST://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_NUM_PARTITIONS: "12"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "kafka:19092"]
      interval: 20s
      timeout: 20s
      start_period: 60s

  redis:
    image: redis:7.2
    restart: unless-stopped
    command: [redis-server, --appendonly, "yes", --maxmemory, "${REDIS_MAXMEMORY:-4gb}", --maxmemory-policy, noeviction]
    volumes: ["redis:/data"]
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 5s
      start_period: 5m # for reading a large log back

  worker:
    <<: *streamer
    restart: unless-stopped
    command: [worker]
    environment:
      STREAMER_KAFKA: kafka:19092
      STREAMER_REDIS: redis://redis:6379
      STREAMER_METRICS_HOST: 0.0.0.0
      STREAMER_METRICS_PORT: "9464"
    deploy:
      replicas: 2
    stop_grace_period: 30s
    depends_on:
      kafka: {condition: service_healthy}
      redis: {condition: service_healthy}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:9464/healthz')"]
      interval: 10s
      start_period: 60s

  dashboard:
    <<: *streamer
    restart: unless-stopped
    command: [serve]
    environment:
      STREAMER_REDIS: redis://redis:6379
      STREAMER_HOST: 0.0.0.0
      STREAMER_PORT: "8000"
      STREAMER_TOKEN: ${STREAMER_TOKEN:?set STREAMER_TOKEN to a long random string, which the dashboard will ask for}
    ports: ["127.0.0.1:8000:8000"]
    depends_on:
      redis: {condition: service_healthy}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 10s
      start_period: 60s

  demo-feed:
    <<: *streamer
    profiles: [demo]
    restart: on-failure
    entrypoint: [sh, -c]
    command: ["python /opt/streamer/demo_feed.py | streamer send -"]
    environment:
      STREAMER_KAFKA: kafka:19092
      STREAMER_PACE: "240"
    depends_on:
      kafka: {condition: service_healthy}

volumes:
  kafka:
  redis:
