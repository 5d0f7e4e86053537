"""What moves a store's clock, and what must not."""

import logging
import random
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamer.copies.tracer import Tracer
from streamer.copies.watermark import Clock, Watermark
from streamer.errors import StoreDamagedError
from streamer.jobs.live import LiveJob
from streamer.jobs.upkeep import Upkeep, troubles
from streamer.records import Post
from streamer.times import DAY, HOUR, MINUTE, SECOND
from tests.support.posts import START, gibberish, in_batches, post
from tests.support.redis_servers import wait_until


def archive(size, first=0, step=10):
    return [post(number, gibberish(number), number * step) for number in range(first, first + size)]


def timeless(size, name="now"):
    return [Post(f"{name}{number}", gibberish(f"{name}{number}")) for number in range(size)]


def stored(tracer):
    return tracer.store.counts().get("posts", 0)


@pytest.fixture
def tracer(new_store):
    return Tracer(new_store(retention="7d"))


@pytest.mark.parametrize("restarts", [False, True])
def test_a_few_posts_with_no_time_leave_an_archive_alone_and_most_of_the_traffic_moves_on(tracer, restarts):
    job = LiveJob(tracer)
    job.process(archive(600))
    for turn in range(5):
        job = LiveJob(tracer) if restarts else job
        job.process(timeless(2, f"trial{turn}-"))
    assert job.process(archive(100, 600)).too_old == 0
    assert tracer.store.state().clock == START + 6980 * SECOND

    with job:
        job.process(timeless(300))
        wait_until(lambda: stored(tracer) == 310, what="the archive to expire")


def test_a_trial_does_not_shut_out_the_archive_that_follows(tracer):
    job = LiveJob(tracer)
    job.process(timeless(2))
    assert job.process(archive(300)).too_old == job.process(archive(300, 300)).too_old == 0
    assert tracer.store.state().clock == START + 5980 * SECOND


def test_pairs_of_posts_cannot_walk_the_clock_past_the_retention(tracer):
    job = LiveJob(tracer)
    job.process(archive(600))
    for days in 6, 12, 18:
        job.process([post(f"{days}{twin}", gibberish(days), days * 86400) for twin in "ab"])
    assert tracer.store.state().clock < START + 7 * DAY


@given(st.integers(0, 10**9), st.sampled_from([1, 60, 900]))
def test_the_watermark_keeps_up_with_a_stream_however_sparse_and_ignores_a_minority_far_ahead(seed, step):
    pick, watermark = random.Random(seed), Watermark(None, HOUR)
    times = [START + number * step * SECOND for number in range(400)]
    mixed = [time + 400 * DAY if place > 20 and pick.random() < 0.1 else time for place, time in enumerate(times)]
    mixed = [time for pair in zip(times, mixed, strict=True) for time in dict.fromkeys(pair)]
    for batch in in_batches(pick, mixed):
        watermark.observe(batch)
    assert watermark.time == times[-2]


def test_a_whole_feed_may_run_an_hour_ahead_but_a_few_posts_may_not(tracer):
    now = round(time.time() * SECOND)
    assert Clock(tracer.store).observe([now] * 100 + [now + HOUR] * 30) == now
    assert Clock(tracer.store).observe([now + HOUR] * 100) == now + HOUR


def test_a_store_that_a_worker_once_used_expires_and_clusters(tracer):
    tracer.store.keep_outbox()
    with LiveJob(tracer) as job:
        job.process(archive(300))
        job.process(archive(300, 100_000))
        wait_until(lambda: stored(tracer) == 300 and tracer.store.counts().get("topic_runs"))


def test_a_clock_that_stands_while_posts_arrive_is_a_trouble_and_posts_too_old_are_logged(tracer, caplog):
    job, upkeep, numbers = LiveJob(tracer), Upkeep(tracer, standstill_seconds=3), iter(range(10**6))
    job.process(archive(300))

    def noticed():
        job.process([Post(f"old{next(numbers)}", "", START - 30 * DAY + MINUTE)])
        upkeep.step()
        return troubles(tracer.store)

    assert not troubles(tracer.store)
    with caplog.at_level(logging.WARNING):
        assert "the clock is still 2024-03-01" in wait_until(noticed)["clock"]
    assert "came too old to be kept" in caplog.text


def test_a_live_job_starts_afresh_on_a_redis_that_comes_back_empty(tracer):
    with LiveJob(tracer) as job:
        job.process(archive(30))
        store = tracer.store
        store.connection.call("DEL", *store.connection.scan(store.keys.everything))
        wait_until(lambda: store.connection.call("EXISTS", store.keys.meta))
        job.consume([archive(5)])
    assert (stored(tracer), store.retention) == (5, 7 * DAY)


def test_a_live_job_says_that_a_shard_has_lost_writes_and_destroys_nothing(tracer):
    job, store = LiveJob(tracer), tracer.store
    job.process(archive(300))
    store.connection.call("DECR", store.keys.steps[1])
    with pytest.raises(StoreDamagedError):
        job.process(archive(5, 300))
    assert "restore every node" in troubles(store)["shards"] and stored(tracer) == 300
