import shutil
import subprocess
from types import SimpleNamespace

import pytest

from tests.stream.pipeline import Pipeline
from tests.support.kafka import KafkaBroker, missing_tools
from tests.support.redis_servers import RedisServer


@pytest.fixture(scope="session")
def certificate(tmp_path_factory):
    """For 127.0.0.1, and its own authority."""
    if not shutil.which("openssl"):
        pytest.skip("the test broker's certificate needs openssl")
    folder = tmp_path_factory.mktemp("tls")
    files = SimpleNamespace(public=folder / "cert.pem", key=folder / "key.pem", with_key=folder / "both.pem")
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        ["openssl", *request.split(), "-keyout", files.key, "-out", files.public], check=True, capture_output=True
    )
    files.with_key.write_text(files.key.read_text() + files.public.read_text())
    return files


@pytest.fixture(scope="package")
def broker(tmp_path_factory, certificate):
    if missing := missing_tools():
        pytest.skip(f"a real Kafka broker needs {' and '.join(missing)}")
    with KafkaBroker(tmp_path_factory.mktemp("kafka"), certificate=certificate) as running:
        yield running


@pytest.fixture
def own_redis(tmp_path):
    """A server that the test may kill or fill. It keeps only what SAVE has written."""
    with RedisServer(tmp_path / "redis") as server:
        yield server


@pytest.fixture
def pipeline_on(broker, tmp_path, new_store):
    pipelines = []

    def build(url, **options):
        pipelines.append(Pipeline(broker, url, tmp_path, new_store, **options))
        return pipelines[-1]

    yield build
    for built in pipelines:
        built.close()


@pytest.fixture
def pipeline(pipeline_on, redis_url):
    return pipeline_on(redis_url)
