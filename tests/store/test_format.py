"""A store that format 1 wrote must open, whole, in every later release.

The first release wrote `format_1.aof.gz` from generated posts, and was killed halfway through its last commit.
`format_1.json.gz` is what it read from that store afterwards.
"""

import gzip
import itertools
import json
from contextlib import contextmanager
from pathlib import Path

import pytest
from msgspec import ValidationError, msgpack

from streamer.copies.cascades.reading import Cascades
from streamer.copies.tracer import Tracer
from streamer.errors import StoreUnavailableError
from streamer.jobs.opening import open_store
from streamer.jobs.upgrade import format_1, posts
from streamer.records import Delete
from streamer.store.connection import Connection
from streamer.store.embedded import EmbeddedServer
from streamer.store.keys import Keys
from streamer.store.settings import StoreSettings
from streamer.times import DAY
from streamer.topics.live.storage import TopicStorage
from tests.support.members import cascade_members
from tests.support.posts import CURE, DAM, VOTE, post, results
from tests.support.stores import end_leases

HERE = Path(__file__).parent
RELEASED = json.loads(gzip.decompress((HERE / "format_1.json.gz").read_bytes()))
MIXED_SCRIPTS = "Северная плотина треснула, жителей трёх сёл эвакуируют 北部大坝出现裂缝"


def old_folder(path):
    path.mkdir()
    (path / "appendonly.aof").write_bytes(gzip.decompress((HERE / "format_1.aof.gz").read_bytes()))
    return path


@contextmanager
def old_server(path):
    server = EmbeddedServer(old_folder(path))
    try:
        yield server.wait()
    finally:
        server.stop()


def assert_whole(tracer):
    store, reader = tracer.store, Cascades(tracer)
    stored = {row.id: row for _, row in store.view().all_posts()}
    assert {id: [row.text, row.time, row.author, row.repost_of, row.url] for id, row in stored.items()} == {
        id: fields[:-1] for id, fields in RELEASED["posts"].items()
    }
    assert all(stored[id].revision >= fields[-1] for id, fields in RELEASED["posts"].items())
    assert store.counts()["posts"] == len(stored)
    members = {cascade.cascade_id: cascade_members(tracer, cascade.cascade_id) for cascade in reader.listed()}
    assert {id: [member.post_id for member in held] for id, held in members.items()} == RELEASED["cascades"]
    assert RELEASED["merged"]
    assert {id: reader.find(id).cascade_id for id in RELEASED["merged"]} == RELEASED["merged"]
    assert (
        sorted(row.key.hex() for row in TopicStorage(store).rows(list(map(bytes.fromhex, RELEASED["topics"]))))
        == (RELEASED["topics"])
    )
    assert [(entry.text, entry.label) for entry in tracer.watchlist.entries()] == [(CURE, "quack cure")]
    assert [id for id, row in stored.items() if row.watched] == ["w"]
    pending = [event for parcel in store.outbox.pending().values() for event in parcel]
    assert [getattr(event, "event_id", None) or event.post_id for event in pending] == RELEASED["outbox"]
    assert store.offsets() == {"streamer.posts/0": 41, "streamer.posts/1": 5}
    assert (store.retention, store.state().clock, store.state().keeps_outbox) == (30 * DAY, RELEASED["clock"], True)


def test_a_store_of_format_1_opens_whole_and_goes_on(tmp_path, caplog):
    with open_store(StoreSettings(data=old_folder(tmp_path / "store"))) as store:
        tracer = Tracer(store)
        assert_whole(tracer)
        assert f"Upgrading: {len(RELEASED['posts'])} of {len(RELEASED['posts'])} posts." in caplog.messages
        names = {name.partition(b"}:")[2] for name in store.connection.scan(store.keys.everything)}
        assert not names & {b"posts", b"variants", b"windows", b"cascades", b"journal", b"monitor", b"watchlist"}

        later = 20 * 86_400
        arriving = [post("gone", VOTE, later), post("x", DAM, later, "banned"), post("y", MIXED_SCRIPTS, later)]
        outcome = tracer.process([*arriving, Delete("w-alias")])
        assert [(event.post_id, event.matches[0].source_id) for event in outcome.copies] == [("y", "ru")]
        assert store.counts()["posts"] == len(RELEASED["posts"])


def test_an_upgrade_that_is_cut_off_again_and_again_ends_like_a_clean_one(tmp_path, monkeypatch):
    monkeypatch.setattr(posts, "_BATCH_CHARACTERS", 20_000)
    monkeypatch.setattr(posts, "_BATCH_POSTS", 100)
    with open_store(StoreSettings(data=old_folder(tmp_path / "clean"))) as store:
        clean = results(Tracer(store))
    run = Connection.run
    with old_server(tmp_path / "cut") as url:
        other = Connection(url)
        for allowed in itertools.count(5, 3):
            calls = itertools.count()

            def dying(connection, commands, allowed=allowed, calls=calls):
                if next(calls) < allowed:
                    return run(connection, commands)
                raise StoreUnavailableError("cut off")

            try:
                with monkeypatch.context() as patched:
                    patched.setattr(Connection, "run", dying)
                    with open_store(StoreSettings(redis=url)):
                        break
            except StoreUnavailableError:
                end_leases(other, Keys("streamer"))
        assert allowed > 30
        with open_store(StoreSettings(redis=url)) as store:
            assert_whole(Tracer(store))
            assert results(Tracer(store)) == clean


def test_a_process_of_format_1_cannot_commit_once_the_upgrade_has_begun(tmp_path):
    with old_server(tmp_path / "store") as url:
        connection, meta = Connection(url), Keys("streamer").meta
        format_1.OldStore(connection, "streamer")
        with pytest.raises(ValidationError):
            msgpack.decode(connection.call("HGET", meta, "state"), type=format_1.State)
        assert connection.call("HGET", meta, "format") == b"2"
