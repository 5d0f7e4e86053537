import itertools
import random
import signal
import time
import uuid

import pytest

from streamer.copies.tracer import Tracer
from streamer.errors import StoreDamagedError, StoreUnavailableError
from streamer.records import Delete
from streamer.store import store as store_module
from streamer.store.connection import Connection
from tests.support.posts import DAM, mutating_stream, post, results
from tests.support.redis_servers import RedisServer
from tests.support.stores import contents, end_leases

pytestmark = pytest.mark.on_server_and_cluster


def cut_off(connection, round_trips):
    """After so many round trips, half of the next reaches Redis and nothing more does, as when a process is killed."""
    run, count = connection.run, itertools.count()

    def failing(commands):
        if not commands or (number := next(count)) < round_trips:
            return run(commands)
        run(commands[: len(commands) // 2] if number == round_trips else [])
        raise StoreUnavailableError("cut off")

    connection.run = failing


def test_a_batch_cut_off_at_any_point_and_redelivered_ends_like_a_clean_one(new_store):
    posts = mutating_stream(random.Random(3), 16)
    early, batch = posts[4:12], [*posts[:4], *posts[12:], Delete("6"), post(7, DAM, 50)]

    def ending(round_trips):
        namespace = uuid.uuid4().hex
        tracer, dying = Tracer(new_store(namespace=namespace, shards=3)), Tracer(new_store(namespace=namespace))
        tracer.process(early)
        tracer.store.keep_outbox()
        cut_off(dying.store.connection, round_trips)
        try:
            copies, survived = dying.process(batch).copies, True
        except StoreUnavailableError:
            end_leases(tracer.store.connection, tracer.store.keys)
            copies, survived = tracer.process(batch).copies, False
            while tracer.catch_up():
                pass
        delivered = copies + [event for parcel in tracer.store.outbox.pending().values() for event in parcel]
        latest = sorted((event for event in delivered if hasattr(event, "revision")), key=lambda event: event.revision)
        reported = {event.post_id: (event.kind, [match.source_id for match in event.matches]) for event in latest}
        index = {name: held for name, held in contents(tracer.store).items() if name.endswith(b"window")}
        return survived, (results(tracer), index, {name: told for name, told in reported.items() if told[1]})

    _, clean = ending(10**6)
    for round_trips in itertools.count():
        survived, ended = ending(round_trips)
        assert ended == clean, f"cut off after {round_trips} round trips"
        if survived:
            break
    assert round_trips > 8


def test_a_writer_whose_lease_ran_out_starts_again_instead_of_overwriting(store, monkeypatch):
    monkeypatch.setattr(store_module, "_LEASE_SECONDS", 0.05)
    seen = []

    def add_one(transaction):
        transaction.state.watchlist_version += 1

    def slow(transaction):
        seen.append(transaction.state.watchlist_version)
        if len(seen) == 1:
            time.sleep(0.06)
            store.transact(add_one)
        add_one(transaction)

    store.transact(slow)
    assert (seen, store.state().watchlist_version) == ([0, 1], 2)


def test_a_shard_that_lost_writes_is_noticed_and_clearing_keeps_the_watchlist(tracer):
    tracer.watchlist.add(DAM)
    tracer.process(mutating_stream(random.Random(1), 40))
    tracer.store.connection.call("DECR", tracer.store.keys.steps[5])
    with pytest.raises(StoreDamagedError):
        tracer.process([post("x", DAM)])
    tracer.store.clear()
    assert [event.event for event in tracer.process([post("x", DAM)]).cascades] == ["watchlist"]
    assert tracer.store.counts()["posts"] == 1


def test_the_outbox_keeps_events_until_they_are_delivered(tracer):
    tracer.store.keep_outbox()
    outcome = tracer.process([post(1, DAM), post(2, DAM)], offsets={"posts/0": 2})
    assert tracer.store.outbox.pending() == {outcome.receipts[0]: outcome.cascades}
    assert tracer.store.offsets() == {"posts/0": 2}
    tracer.store.outbox.delivered(*outcome.receipts)
    assert tracer.store.outbox.pending() == {}


def test_a_long_write_to_a_server_that_has_stopped_times_out(tmp_path):
    with RedisServer(tmp_path) as server:
        connection = Connection(f"{server.url}?socket_timeout=0.5")
        server.process.send_signal(signal.SIGSTOP)
        with pytest.raises(StoreUnavailableError, match="Timeout"):
            connection.run([("SET", "large", bytes(50_000_000))])
