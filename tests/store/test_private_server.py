import os
import signal
from contextlib import suppress
from pathlib import Path

from streamer.copies.tracer import Tracer
from streamer.errors import StoreUnavailableError
from streamer.jobs.opening import open_store
from streamer.records import Delete
from streamer.store import embedded
from streamer.store.embedded import EmbeddedServer
from streamer.store.settings import StoreSettings
from streamer.store.store import Store
from tests.support.commands import streamer, write_records
from tests.support.posts import DAM, VOTE, post
from tests.support.redis_servers import wait_until


def is_on_disk(text, folder):
    while True:
        with suppress(FileNotFoundError):  # a rewrite has replaced it
            return any(text.encode() in file.read_bytes() for file in folder.rglob("*") if file.is_file())


def test_deleted_text_has_left_the_disk_when_a_file_command_ends(tmp_path):
    data = tmp_path / "data"
    streamer("trace", write_records(tmp_path / "posts.jsonl", [post(1, DAM), post(2, VOTE)]), "--data", data)
    assert is_on_disk(DAM, data)
    streamer("trace", write_records(tmp_path / "more.jsonl", [Delete("1"), post(3, VOTE)]), "--data", data)
    assert not is_on_disk(DAM, data) and is_on_disk(VOTE, data)


def test_deleted_text_leaves_the_disk_of_a_running_server(tmp_path, monkeypatch):
    monkeypatch.setattr(embedded, "_REWRITE_SECONDS", 0.1)
    with open_store(StoreSettings(data=tmp_path)) as store:
        tracer = Tracer(store)
        tracer.process([post(1, DAM), post(2, VOTE)])
        wait_until(lambda: is_on_disk(DAM, tmp_path))
        tracer.process([Delete("1")])
        wait_until(lambda: not is_on_disk(DAM, tmp_path))


def test_a_server_that_is_killed_comes_back_with_its_data(tmp_path):
    def posts():
        with suppress(StoreUnavailableError):
            return store.counts()["posts"]

    with open_store(StoreSettings(data=tmp_path)) as store:
        Tracer(store).process([post(1, DAM)])
        server = store.connection.call("INFO", "server")["process_id"]
        os.kill(server, signal.SIGKILL)
        assert wait_until(posts) == 1
        assert store.connection.call("INFO", "server")["process_id"] != server


def test_a_shared_server_lasts_until_its_last_user_leaves(tmp_path):
    first = EmbeddedServer(tmp_path)
    url = first.wait()
    second = EmbeddedServer(tmp_path)
    first.stop()
    assert len(Tracer(Store(second.wait(), StoreSettings())).process([post(1, DAM), post(2, DAM)]).copies) == 1
    second.stop()
    assert not Path(url.removeprefix("unix://")).parent.exists()
