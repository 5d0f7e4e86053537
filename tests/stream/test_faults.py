"""Whatever fails, the store ends like a clean single run, and no copy's event is missing."""

import asyncio
import os
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from aiokafka import AIOKafkaConsumer
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType

from streamer.records import Delete
from streamer.times import SECOND
from tests.stream.pipeline import campaigns
from tests.support.posts import DAM, START, VOTE, gibberish, post
from tests.support.redis_servers import RedisServer, redis_cluster, wait_until


def instalments(count, size=300):
    posts = campaigns(count * size)
    return (posts[start : start + size] for start in range(0, len(posts), size))


def limit_messages(pipeline, topic, size):
    limit = ConfigResource(ConfigResourceType.TOPIC, topic, {"max.message.bytes": str(size)})
    pipeline.kafka.admin(lambda admin: admin.alter_configs([limit]))


def group_state(pipeline):
    (response,) = pipeline.kafka.admin(lambda admin: admin.describe_consumer_groups([pipeline.namespace]))
    return response.groups[0][2]


def test_workers_that_join_leave_and_are_killed_mid_batch(pipeline):
    parts = instalments(4, 3000)
    first = pipeline.start().ready()
    second = pipeline.start_doomed()
    pipeline.send(next(parts))
    second.ready()
    assert first.says(r"are on (\S+)")[1] != second.says(r"are on (\S+)")[1]

    pipeline.send(next(parts))
    assert first.stop() == 0

    third = pipeline.start().ready()
    pipeline.settle()
    before = pipeline.stored()
    pipeline.send([*next(parts), Delete("0"), Delete("3001")], per_message=10)
    wait_until(lambda: pipeline.stored() > before)
    second.kill()
    pipeline.send(next(parts))
    pipeline.assert_like_a_clean_run()
    assert third.stop() == 0


def test_sigterm_commits_what_is_done_so_that_nothing_is_sent_twice(pipeline):
    worker = pipeline.start().ready()
    pipeline.send(campaigns(3000), partition=0)
    wait_until(pipeline.stored)
    assert worker.stop() == 0
    assert pipeline.stored() + pipeline.lag() == 3000


def test_a_refused_output_is_named_and_is_delivered_by_the_next_worker(pipeline):
    limit_messages(pipeline, pipeline.names.copies, 2000)
    limit_messages(pipeline, pipeline.names.cascades, 100)
    pipeline.send(campaigns(300) + [post(f"p{number}", DAM, 500 + number) for number in range(9)], per_message=500)
    refused = pipeline.start_doomed()
    assert refused.exit_status() == 1
    assert f"refused messages to {pipeline.names.cascades}" in refused.log and "MessageSizeTooLarge" in refused.log
    assert pipeline.stored() == 309 and pipeline.lag() == 1 and pipeline.tracer.store.outbox.pending()

    limit_messages(pipeline, pipeline.names.cascades, 1_000_000)
    pipeline.start()
    pipeline.assert_like_a_clean_run()
    assert any(event["origin_id"] == "p0" for event in pipeline.kafka.events(pipeline.names.cascades))


def test_redis_that_is_late_then_restarted_then_full_is_waited_for(pipeline_on, tmp_path):
    server = RedisServer(tmp_path / "redis", "--appendonly", "yes", "--appendfsync", "always")
    pipeline, parts = pipeline_on(server.url), instalments(3)
    worker = pipeline.start()
    worker.says(rf"waits: Redis at 127.0.0.1:{server.port} is unavailable")
    with server:
        pipeline.send(next(parts))
        worker.ready()
        pipeline.settle()

    pipeline.send(next(parts))
    worker.says("(intake|tracing) waits: Redis at .* is unavailable")
    status, body = worker.get("/healthz")
    assert status == 503 and "unavailable" in body
    with server:
        pipeline.settle()
        server.client.config_set("maxmemory", server.client.info("memory")["used_memory"] + 100_000)
        pipeline.send(next(parts) + campaigns(3000, seed=1, first_id=1000), per_message=100)
        worker.says("(intake|tracing) waits: Redis at .* is out of memory")
        assert pipeline.lag()
        server.client.config_set("maxmemory", 0)
        pipeline.assert_like_a_clean_run()
        wait_until(lambda: worker.get("/healthz")[0] == 200)


def test_redis_that_comes_back_older_or_empty_is_refilled(pipeline_on, own_redis):
    pipeline, parts = pipeline_on(own_redis.url), instalments(4)
    workers = [pipeline.start(), pipeline.start()]
    pipeline.send(next(parts))
    for worker in workers:
        worker.ready()
    pipeline.settle()
    own_redis.client.save()
    pipeline.send([*next(parts), Delete("0")])
    pipeline.settle()

    own_redis.kill()
    own_redis.start()  # with no new message to show it
    pipeline.assert_like_a_clean_run()
    assert any("Redis has less than Kafka has committed" in worker.log for worker in workers)

    own_redis.kill()
    pipeline.send(next(parts))  # with a batch in hand
    own_redis.start()
    pipeline.assert_like_a_clean_run()

    own_redis.client.flushall()
    pipeline.send(next(parts))
    pipeline.assert_like_a_clean_run()
    assert pipeline.tracer.store.state().keeps_outbox
    assert all(worker.process.poll() is None for worker in workers)


def test_a_long_replay_gives_way_to_a_rebalance_and_is_then_finished(pipeline_on, own_redis):
    async def join_and_leave():
        async with AIOKafkaConsumer(
            pipeline.names.posts,
            bootstrap_servers=pipeline.kafka.address,
            group_id=pipeline.namespace,
            enable_auto_commit=False,
        ):
            pass

    pipeline, posts = pipeline_on(own_redis.url), campaigns(15_000)
    pipeline.send(posts[:-100], per_message=2000)
    worker = pipeline.start().ready()
    pipeline.settle()
    worker.process.send_signal(signal.SIGSTOP)
    pipeline.tracer.store.clear()
    pipeline.send(posts[-100:])
    worker.process.send_signal(signal.SIGCONT)

    worker.says("replaying")
    lock = pipeline.tracer.store.keys.lock
    wait_until(lambda: own_redis.client.set(lock, "held until the rebalance has begun", nx=True))
    with ThreadPoolExecutor(1) as thread:
        visit = thread.submit(asyncio.run, join_and_leave())
        wait_until(lambda: group_state(pipeline) == "PreparingRebalance")
        own_redis.client.delete(lock)
        visit.result()
    pipeline.assert_like_a_clean_run()


def test_a_cluster_is_filled_evenly_and_refilled_when_one_node_comes_back_older(pipeline_on, tmp_path):
    with redis_cluster(tmp_path / "cluster") as nodes:
        pipeline, parts = pipeline_on(nodes[0].url), instalments(3, 1000)
        worker = pipeline.start()
        pipeline.send(next(parts), per_message=20)
        worker.ready()
        pipeline.settle()
        (stale, *_) = (node for node in nodes if not node.client.keys("*:meta"))
        stale.client.save()
        pipeline.send(next(parts), per_message=20)
        pipeline.settle()

        stale.kill()
        stale.start()
        pipeline.send(next(parts), per_message=20)
        worker.says("starting it afresh")
        pipeline.assert_like_a_clean_run()
        shares = [sum(map(node.client.hlen, node.client.keys("*:post"))) for node in nodes]
        assert sum(shares) == 3000 and min(shares) > 850


def test_a_broker_that_is_killed_and_restarted(pipeline, broker):
    parts = instalments(2, 3000)
    worker = pipeline.start_doomed().ready()
    pipeline.send(next(parts))
    broker.kill()
    try:
        worker.says("Kafka at .* is unavailable|exiting: the Kafka consumer has stopped")
    finally:
        broker.start()
    pipeline.send(next(parts))

    def supervised():
        if pipeline.workers[-1].process.poll() is not None:
            assert "Kafka" in pipeline.workers[-1].says("exiting: .*")[0]
            pipeline.start_doomed()
        return not pipeline.lag()

    wait_until(supervised)
    pipeline.assert_like_a_clean_run()


def test_a_worker_that_consumes_nothing_while_there_is_lag_exits(pipeline_on, own_redis):
    pipeline = pipeline_on(own_redis.url)
    worker = pipeline.start(stall_timeout="2s").ready()
    own_redis.client.set(pipeline.tracer.store.keys.lock, "a writer that never ends")
    pipeline.send([post(1, DAM)], partition=1)
    assert worker.exit_status() == 1
    assert f"{pipeline.names.posts}/1 has messages, but has stood at offset 0" in worker.log


def test_two_workers_link_a_text_and_its_copy_that_they_take_at_the_same_instant(pipeline_on, redis_url):
    pipeline = pipeline_on(redis_url, partitions=2)
    workers = [pipeline.start(), pipeline.start()]
    for worker in workers:
        worker.says(r"reading \S+/\d\n")
    for turn in range(10):
        texts = [gibberish(f"{turn}-{number}") for number in range(30)]
        for worker in workers:
            worker.process.send_signal(signal.SIGSTOP)
        pipeline.send([post(f"a{turn}-{n}", text, turn) for n, text in enumerate(texts)], turn % 2, 30)
        pipeline.send([post(f"b{turn}-{n}", f"{text} zzz", turn + 1) for n, text in enumerate(texts)], 1 - turn % 2, 30)
        for worker in workers:
            worker.process.send_signal(signal.SIGCONT)
        wait_until(lambda turn=turn: pipeline.stored() == 60 * (turn + 1))
    pipeline.assert_like_a_clean_run()
    assert len(pipeline.standing_copies()) == 300
    assert all(worker.metric("streamer_posts_total") for worker in workers)


def test_a_slow_partition_on_another_worker_holds_expiry_back(pipeline_on, redis_url):
    pipeline, hour = pipeline_on(redis_url, partitions=2), 3600
    workers = [pipeline.start(retention="1h") for _ in range(2)]
    slow, fast = sorted(workers, key=lambda worker: worker.says(r"reading \S+/(\d)\n")[1])
    early = [
        *campaigns(200),
        post("source", VOTE, 300),
        post("forged", DAM, time.time() - START / SECOND + 365 * 24 * hour),
    ]
    pipeline.send(early[:100], partition=0)
    pipeline.settle()

    slow.process.send_signal(signal.SIGSTOP)
    pipeline.send(early[100:], partition=0)
    pipeline.send([*campaigns(200, 1, 1000, 5 * hour), post("copy", VOTE, 5 * hour)], partition=1)
    wait_until(lambda: pipeline.stored() == 301)
    wait_until(lambda: fast.metric("streamer_idle_partitions"), what="the fast partition to become idle")
    assert pipeline.stored() == 301
    slow.process.send_signal(signal.SIGCONT)

    wait_until(lambda: "copy" in pipeline.standing_copies())
    assert pipeline.standing_copies()["copy"]["matches"][0]["origin_id"] == "source"
    wait_until(lambda: pipeline.stored() == 202, what="the early posts to expire, once their partition is idle")
    assert not pipeline.tracer.store.counts().get("too_old")


def test_partitions_hours_apart_end_like_ordered_input(pipeline):
    posts = campaigns(900, step=60)
    pipeline.start().ready()
    for partition in 2, 0, 1:
        pipeline.send(posts[300 * partition :][:300], partition, per_message=7)
        wait_until(lambda: pipeline.stored() == len(pipeline.sent))
    pipeline.assert_like_a_clean_run()


def test_clustering_runs_once_outlives_its_process_and_passes_to_another_worker(pipeline):
    workers = [pipeline.start(), pipeline.start()]
    pipeline.send(campaigns(100))
    leader = wait_until(lambda: next((worker for worker in workers if "clustering in" in worker.log), None))
    (other,) = set(workers) - {leader}
    os.kill(int(leader.says(r"clustering in process (\d+)")[1]), signal.SIGKILL)
    child = int(leader.says(r"(?s)clustering process died.*clustering in process (\d+)")[1])
    assert "clustering in" not in other.log

    leader.kill()
    store = pipeline.tracer.store
    assert store.connection.call("PTTL", store.keys.lease("clustering")) > 0
    store.connection.call("DEL", store.keys.lease("clustering"))  # as when it runs out
    other.says("clustering in process")
    wait_until(lambda: not is_running(child), what="the orphan to end")


def is_running(pid):
    status = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return bool(status) and not status.startswith("Z")


def test_a_private_store_in_a_folder_survives_a_killed_worker(pipeline, tmp_path):
    options = {"redis": None, "data": tmp_path / "data"}
    pipeline.send([post(1, DAM)])
    first = pipeline.start_doomed(**options).ready()
    wait_until(lambda: not pipeline.lag())
    first.kill()
    pipeline.send([post(2, DAM, 5)])
    second = pipeline.start(**options).ready()
    wait_until(lambda: "2" in pipeline.standing_copies())
    assert "replaying" not in second.log


@pytest.mark.parametrize(
    ("policy", "flags", "complaint"),
    [("allkeys-lru", [], "set it to noeviction"), ("noeviction", ["--window", "9"], "made with --window 7")],
)
def test_a_store_that_would_give_wrong_answers_is_refused(pipeline_on, own_redis, policy, flags, complaint):
    pipeline = pipeline_on(own_redis.url)
    assert pipeline.stored() == 0
    own_redis.client.config_set("maxmemory-policy", policy)
    worker = pipeline.start(*flags)
    assert worker.exit_status() == 1
    assert complaint in worker.log and "Traceback" not in worker.log


def test_rounds_and_the_backlog_of_late_posts_do_not_wait_for_each_other(pipeline):
    posts = campaigns(1200)
    pipeline.start().ready()
    for start in reversed(range(0, len(posts), 30)):
        pipeline.send(posts[start : start + 30], per_message=5)
    pipeline.assert_like_a_clean_run()
