import signal
import subprocess
import sys
import uuid
from pathlib import Path

import pytest

from streamer.copies.settings import TraceSettings
from streamer.copies.tracer import Tracer
from streamer.errors import StoreMismatchError, StoreUnavailableError, StreamerError
from streamer.jobs.opening import open_store
from streamer.store import embedded
from streamer.store.settings import StoreSettings
from streamer.store.store import Store
from tests.support.posts import DAM, post
from tests.support.redis_servers import RedisServer, free_port, wait_until


def test_a_later_process_adopts_the_settings_or_is_refused(new_store):
    namespace = uuid.uuid4().hex
    Tracer(new_store(namespace=namespace, retention="24h"), TraceSettings(window=9))
    assert Tracer(new_store(namespace=namespace, retention="1d")).settings["window"] == 9
    with pytest.raises(StoreMismatchError, match="--window 9, not 7"):
        Tracer(new_store(namespace=namespace), TraceSettings(window=7))
    with pytest.raises(StoreMismatchError, match="--shards 12, not 3"):
        new_store(namespace=namespace, shards=3)


def test_another_format_is_refused(new_store):
    store = new_store(namespace="future")
    store.connection.call("HSET", store.keys.meta, "format", 99)
    with pytest.raises(StoreMismatchError, match="format 99"):
        new_store(namespace="future")


def test_a_server_that_would_evict_is_refused(tmp_path):
    with (
        RedisServer(tmp_path, "--maxmemory-policy", "allkeys-lru") as server,
        pytest.raises(StoreMismatchError, match="noeviction"),
    ):
        Store(server.url, StoreSettings())


def test_errors_name_the_server_but_never_its_password(tmp_path):
    with RedisServer(tmp_path, password="right") as server:
        for port, error in (server.port, StoreMismatchError), (free_port(), StoreUnavailableError):
            with pytest.raises(error, match=f"127.0.0.1:{port}") as caught:
                Store(f"redis://:hunter2@127.0.0.1:{port}", StoreSettings())
            assert "hunter2" not in str(caught.value)


def test_a_full_server_takes_nothing_of_a_batch_until_it_has_room(tmp_path):
    with RedisServer(tmp_path) as server:
        tracer = Tracer(Store(server.url, StoreSettings()))
        server.client.config_set("maxmemory", 1)
        with pytest.raises(StoreUnavailableError, match="out of memory"):
            tracer.process([post(1, DAM), post(2, DAM)])
        server.client.config_set("maxmemory", 0)
        assert len(tracer.process([post(1, DAM), post(2, DAM)]).copies) == 1


@pytest.mark.parametrize("on_path", [True, False])
def test_the_private_server_leaves_nothing_behind(on_path, monkeypatch):
    if not on_path:
        monkeypatch.setattr(embedded.shutil, "which", lambda name: None)
    with open_store(StoreSettings()) as store:
        assert len(Tracer(store).process([post(1, DAM), post(2, DAM)]).copies) == 1
        folder = Path(store.connection.address).parent
    assert not folder.exists()


def test_a_data_folder_survives_a_kill_and_is_shared_while_in_use(tmp_path):
    script = (
        "import pathlib, sys, streamer; index = streamer.Index(streamer.StoreSettings(data=pathlib.Path(sys.argv[1])));"
        "index.add({'id': 1, 'text': sys.argv[2]}); print(flush=True); input()"
    )
    with subprocess.Popen(
        [sys.executable, "-c", script, tmp_path, DAM], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as owner:
        owner.stdout.readline()
        with open_store(StoreSettings(data=tmp_path)) as shared:
            assert shared.counts()["posts"] == 1
        owner.send_signal(signal.SIGKILL)
    wait_until(lambda: not Path(shared.connection.address).exists(), what="the orphaned server to stop")
    with open_store(StoreSettings(data=tmp_path)) as store:
        assert [match.source_id for match in Tracer(store).search(DAM)] == ["1"]


def test_a_server_that_cannot_start_says_why(tmp_path):
    (tmp_path / "appendonlydir").write_text("not a folder")
    with pytest.raises(StreamerError, match=r"did not start: .+"), open_store(StoreSettings(data=tmp_path)):
        pass
