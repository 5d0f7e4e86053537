import os
import uuid
from unittest.mock import patch

import pytest
from hypothesis import HealthCheck, settings

from streamer.compiled import use_machine_code
from streamer.copies import tracer as tracer_module
from streamer.copies.tracer import Tracer
from streamer.store.settings import UNLIMITED, StoreSettings
from streamer.store.store import Store
from tests.support.redis_servers import RedisServer, redis_cluster

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def machine_code():
    use_machine_code()


@pytest.fixture(scope="session", autouse=True)
def islands_in_small_batches():
    """Few batches of a test are as large as those that get them in use."""
    with patch.object(tracer_module, "FEWEST_POSTS", 4):
        yield


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs everything, so a skip there hides a fault."""
    report = yield
    if report.skipped and os.environ.get("CI") == "true":
        report.outcome = "failed"
        report.longrepr = f"skipped under CI=true: {report.longrepr[-1]}"
    return report


@pytest.fixture(scope="session")
def redis_server(tmp_path_factory):
    with RedisServer(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture(scope="session")
def cluster_nodes(tmp_path_factory):
    with redis_cluster(tmp_path_factory.mktemp("cluster")) as nodes:
        yield nodes


@pytest.fixture
def redis_url(request):
    """One server, unless the test is marked `on_server_and_cluster`."""
    if getattr(request, "param", None) == "cluster":
        return request.getfixturevalue("cluster_nodes")[0].url
    return request.getfixturevalue("redis_server").url


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("on_server_and_cluster") and "redis_url" in metafunc.fixturenames:
        metafunc.parametrize("redis_url", ["server", "cluster"], indirect=True)


@pytest.fixture
def new_store(redis_url):
    """Opens an empty store, or with `namespace` the same one again."""
    stores = []

    def open_one(**chosen):
        chosen = {"redis": redis_url, "namespace": f"test-{uuid.uuid4().hex[:12]}"} | chosen
        stores.append(Store(chosen["redis"], StoreSettings(**chosen), UNLIMITED))
        return stores[-1]

    yield open_one
    for opened in stores:
        opened.close()


@pytest.fixture
def store(new_store):
    return new_store()


@pytest.fixture
def tracer(store):
    return Tracer(store)
