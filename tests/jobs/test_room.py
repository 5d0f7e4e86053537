"""A Redis that fills up, and a retention that is changed."""

import logging

import pytest

from streamer.copies.tracer import Tracer
from streamer.errors import StoreUnavailableError, UsageError
from streamer.jobs.live import LiveJob
from streamer.jobs.upkeep import Upkeep, fullness, troubles
from streamer.records import Delete
from streamer.store.retention import holding
from streamer.times import DAY, HOUR, from_datetime
from streamer.web.answers.status import Pulse
from tests.stream.pipeline import campaigns, expirable
from tests.support.posts import results
from tests.support.redis_servers import RedisServer, wait_until


@pytest.fixture
def server(tmp_path):
    with RedisServer(tmp_path) as running:
        yield running


def limit(server, room):
    server.client.config_set("maxmemory", server.client.info("memory")["used_memory"] + room)


def keep_up(tracer):
    upkeep = Upkeep(tracer)
    while tracer.catch_up() | upkeep.step():
        pass


def assert_like_a_clean_run_of_what_it_holds(tracer, posts, new_store):
    held = {row.id for _, row in tracer.store.view().all_posts()}
    clean = Tracer(new_store())
    clean.process([one for one in posts if one.id in held])
    assert results(tracer) == results(clean)
    return held


def test_a_limited_retention_sheds_its_oldest_posts_and_says_how_much_it_holds(server, new_store, caplog):
    tracer, posts = Tracer(new_store(redis=server.url, retention="7d")), expirable(20_000)
    job = LiveJob(tracer)
    limit(server, 8_000_000)
    with caplog.at_level(logging.WARNING):
        for start in range(0, len(posts), 500):
            job.process(posts[start : start + 500])  # which a full server would refuse
            keep_up(tracer)
    held, said = assert_like_a_clean_run_of_what_it_holds(tracer, posts, new_store), Pulse(tracer).status().holding
    assert held >= {one.id for one in posts if one.time >= from_datetime(said.shed_before)}
    assert 5000 < said.held_seconds <= len(held) < 1.1 * said.held_seconds  # a post a second
    assert "not the retention of 7d" in said.note and "Redis ran short of memory" in caplog.text


def test_a_redis_that_is_already_over_its_limit_recovers(server, new_store):
    tracer, posts = Tracer(new_store(redis=server.url, retention="7d")), expirable(10_100)
    tracer.process(posts[:10_000])
    limit(server, -500_000)
    with LiveJob(tracer) as job:
        job.consume([posts[10_000:]])
        wait_until(lambda: fullness(tracer.store) < 0.85)
    keep_up(tracer)
    assert "10099" in assert_like_a_clean_run_of_what_it_holds(tracer, posts, new_store)


def test_an_unlimited_retention_drops_nothing_names_the_cure_and_can_be_shortened(server, new_store):
    tracer, posts = Tracer(new_store(redis=server.url)), expirable(10_100)
    job, again = LiveJob(tracer), {"redis": server.url, "namespace": tracer.store.namespace}
    job.process(posts[:10_000])
    buffers = sum(int(client["tot-mem"]) for client in server.client.client_list())  # Redis soon shrinks these
    limit(server, -500_000 - buffers)
    with pytest.raises(StoreUnavailableError, match=r"raise its maxmemory, or .* --retention"):
        job.process(posts[10_000:])
    job.process([Delete("9999")])
    keep_up(tracer)
    assert tracer.store.counts()["posts"] == 9_999 and "drops no post" in troubles(tracer.store)["memory"]

    new_store(**again, retention="1h", confirm_retention=True)
    wait_until(lambda: tracer.store.retention == HOUR)
    keep_up(tracer)
    job.process(posts[10_000:])
    assert 3600 <= len(assert_like_a_clean_run_of_what_it_holds(tracer, posts, new_store)) < 4200
    assert not troubles(tracer.store)


def test_a_longer_retention_is_taken_and_a_shorter_says_what_would_go(new_store):
    store = new_store(retention="1d")
    LiveJob(Tracer(store)).process(campaigns(1000, step=60))
    assert new_store(namespace=store.namespace, retention="2d").retention == 2 * DAY
    with pytest.raises(UsageError, match=r"about 399 of its 1,000 posts, .* 2024-03-01 06:38 UTC.*--confirm-retention"):
        new_store(namespace=store.namespace, retention="10h")
    assert holding(new_store(namespace=store.namespace)).retention_seconds == 2 * 86400
