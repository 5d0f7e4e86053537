"""The stream's time, across partitions and topics."""

import time
from itertools import count

from streamer.records import Delete, Post
from streamer.times import HOUR, SECOND
from tests.stream.pipeline import campaigns
from tests.support.posts import START, gibberish
from tests.support.redis_servers import wait_until


def watermark(worker):
    return worker.metric("streamer_watermark_seconds") * SECOND


def test_two_posts_with_no_time_do_not_end_the_tracing_of_an_archive(pipeline):
    worker, posts = pipeline.start(), campaigns(900)
    pipeline.send(posts[:600], 0)
    for partition in 0, 1:
        pipeline.send([Post(f"now{partition}{twin}", gibberish(f"{partition}{twin}")) for twin in "ab"], partition)
    wait_until(lambda: pipeline.tracer.store.counts().get("topic_runs") and watermark(worker))
    pipeline.settle()
    pipeline.send(posts[600:], 2)
    wait_until(lambda: watermark(worker) == START + 898 * SECOND)
    assert pipeline.stored() == 904 and not pipeline.tracer.store.counts().get("too_old")


def test_the_stores_clock_reaches_the_last_post_though_no_batch_follows(pipeline):
    pipeline.start()
    pipeline.send(campaigns(300), 0)
    wait_until(lambda: pipeline.stored() == 300 and pipeline.tracer.store.state().clock == START + 298 * SECOND)


def test_a_topic_of_deletions_alone_does_not_hold_expiry_back(pipeline):
    deletions, numbers = f"{pipeline.namespace}-deletions", count()
    pipeline.kafka.create(deletions)
    worker = pipeline.start("--topic", pipeline.names.posts, "--topic", deletions, retention="1h").ready()
    pipeline.send([*campaigns(200), *campaigns(200, 1, 1000, 5 * 3600)], 0)

    def expired():
        pipeline.send([Delete(f"absent{next(numbers)}")], 0, topic=deletions)
        return watermark(worker) > START + 5 * HOUR and pipeline.stored() == 200

    wait_until(expired)


def test_a_feed_that_is_dated_an_hour_ahead_is_clustered(pipeline):
    ahead = time.time() - START / SECOND + 3600
    worker = pipeline.start()
    pipeline.send(campaigns(300, first_second=ahead - 300), per_message=10)
    wait_until(lambda: watermark(worker) > (time.time() + 600) * SECOND)
    wait_until(lambda: pipeline.tracer.store.counts().get("topic_runs"))


def test_a_clock_that_stands_while_posts_arrive_is_unhealthy(pipeline):
    worker, numbers = pipeline.start(stall_timeout="15s").ready(), count()
    pipeline.send(campaigns(100), 0)
    pipeline.settle()

    def says_so():
        pipeline.send(campaigns(5, first_id=1000 + 5 * next(numbers), step=0), 0)
        status, body = worker.get("/healthz")
        return status == 503 and "the clock is still 2024-03-01" in body

    wait_until(says_so)
