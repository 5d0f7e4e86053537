"""TLS and passwords, on loopback. No secret reaches a log, even at debug level."""

import subprocess
from urllib.parse import quote

import pytest

from streamer.readers.messages import encode_record
from tests.support.kafka import PASSWORD, USER
from tests.support.kafka_workers import STREAMER
from tests.support.posts import DAM, post
from tests.support.redis_servers import RedisServer, free_port, wait_until

REDIS_PASSWORD = "redis/pass@Hx42"


@pytest.fixture
def secure_redis_url(tmp_path, certificate):
    port = free_port()
    tls = ["--tls-port", str(port), "--tls-cert-file", certificate.public, "--tls-key-file", certificate.key]
    with RedisServer(tmp_path / "redis", *tls, "--tls-auth-clients", "no") as server:
        server.client.config_set("requirepass", REDIS_PASSWORD)
        yield f"rediss://:{quote(REDIS_PASSWORD, safe='')}@127.0.0.1:{port}?ssl_ca_certs={certificate.public}"


def send(pipeline, *flags):
    posts = b"\n".join(encode_record(post(number, DAM, number)) for number in range(20))
    command = [*STREAMER, "send", "-", "--namespace", pipeline.namespace, *map(str, flags)]
    return subprocess.run(command, input=posts.decode(), capture_output=True, text=True)


def test_a_worker_logs_in_over_tls_to_both_servers(pipeline_on, broker, certificate, secure_redis_url):
    pipeline = pipeline_on(secure_redis_url)
    login = {"kafka_ca": certificate.public, "kafka_user": USER, "kafka_password": PASSWORD}
    worker = pipeline.start(kafka=broker.sasl_address, kafka_mechanism="SCRAM-SHA-512", log_level="debug", **login)
    flags = [part for name, value in login.items() for part in (f"--{name.replace('_', '-')}", value)]
    assert send(pipeline, "--kafka", broker.sasl_address, *flags).returncode == 0
    worker.ready()
    wait_until(lambda: "1" in pipeline.standing_copies())
    wait_until(lambda: worker.metric("streamer_clustering_seconds_count"), what="clustering, over TLS too")
    shown = worker.get("/metrics")[1] + worker.get("/healthz")[1]
    assert worker.stop() == 0
    assert not any(secret in worker.log + shown for secret in (PASSWORD, "Hx42", "***"))


def test_a_worker_shows_a_client_certificate(pipeline, broker, certificate):
    files = {"kafka_ca": certificate.public, "kafka_cert": certificate.public, "kafka_key": certificate.key}
    pipeline.send([post(1, DAM), post(2, DAM, 1)])
    pipeline.start(kafka=broker.tls_address, **files).ready()
    pipeline.assert_like_a_clean_run()


def test_wrong_passwords_are_refused_and_not_shown(pipeline, broker, certificate, secure_redis_url):
    login = {"kafka_ca": certificate.public, "kafka_user": USER, "kafka_password": "wrong-Hx42"}
    at_kafka = pipeline.start(kafka=broker.sasl_address, log_level="debug", **login)
    at_redis = pipeline.start(redis=secure_redis_url.replace("redis%2F", "wrong"), log_level="debug")
    for worker, complaint in (at_kafka, "SaslAuthenticationFailed"), (at_redis, "refused the user or password"):
        assert complaint in worker.says("exiting: .*")[0]
        assert worker.exit_status() == 1
        assert "Hx42" not in worker.log


def test_a_password_goes_neither_to_an_untrusted_broker_nor_in_the_clear(pipeline, broker):
    login = ["--kafka-user", USER, "--kafka-password", PASSWORD]
    untrusted = send(pipeline, "--kafka", broker.sasl_address, *login)
    assert untrusted.returncode == 1 and "CERTIFICATE_VERIFY_FAILED" in untrusted.stderr
    unencrypted = send(pipeline, "--kafka", broker.address, *login)
    assert unencrypted.returncode == 1 and "TLS" in unencrypted.stderr
    assert PASSWORD not in untrusted.stderr + unencrypted.stderr
    assert not pipeline.kafka.messages(pipeline.names.posts)
