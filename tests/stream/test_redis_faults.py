"""Whatever Redis goes through, the store ends like a clean single run, with all that users did to it."""

from contextlib import suppress

import pytest

from streamer.copies.tracer import Tracer
from streamer.errors import StreamerError
from streamer.jobs.live import LiveJob
from streamer.records import Delete, DeleteAuthor
from streamer.store.handover import workers_run
from streamer.store.kept import Kept
from streamer.store.keys import digest
from tests.stream.pipeline import campaigns, expirable
from tests.support.posts import DAM, VOTE, final_events, post, results
from tests.support.redis_servers import (
    Proxy,
    RedisServer,
    cluster,
    cluster_node,
    cut_off,
    meet,
    move_slot,
    redis_cluster,
    replicate,
    wait_until,
)

POSTS = campaigns(1500)


def keep_notes(store, fields):
    kept = Kept(store, b"notes")
    store.transact(lambda transaction: transaction.other_writes.extend(kept.writes(fields)))
    kept.secure()


def begin(pipeline):
    worker = pipeline.start()
    pipeline.send(POSTS[:500], per_message=20)
    worker.ready()
    pipeline.settle()
    wait_until(lambda: workers_run(pipeline.tracer.store))
    keep_notes(pipeline.tracer.store, {b"early": b"1", b"withdrawn": b"2"})
    return worker


def act_as_users(pipeline):
    """What the replica, or the snapshot, will lack."""
    pipeline.send(POSTS[500:1000], per_message=20)
    pipeline.settle()
    records = [post("api1", DAM, 7), post("api2", DAM, 8), Delete("0"), Delete("600"), DeleteAuthor("user7")]
    LiveJob(pipeline.tracer).process(records)
    pipeline.sent += records
    pipeline.tracer.watchlist.add(VOTE, "late")
    keep_notes(pipeline.tracer.store, {b"late": b"3", b"withdrawn": None})
    pipeline.settle()


def assert_no_revision_goes_back(pipeline):
    """So a consumer that keeps each post's highest revision ends with what the store has."""
    events = pipeline.kafka.events(pipeline.names.copies)
    highest = {event["post_id"]: event for event in sorted(events, key=lambda event: event["revision"])}
    assert any(event["revision"] > 10**12 for event in events)
    assert {post_id for post_id, event in highest.items() if event["matches"]} == final_events(pipeline.tracer).keys()


def assert_nothing_is_lost(pipeline):
    def replayed():
        with suppress(StreamerError):
            return pipeline.tracer.store.view().load_posts([digest("last")]) and not pipeline.lag()

    pipeline.send([*POSTS[1000:], post("last", DAM, 2000)], per_message=20)
    wait_until(replayed)
    pipeline.assert_like_a_clean_run()
    assert Kept(pipeline.tracer.store, b"notes").all() == {b"early": b"1", b"late": b"3"}
    assert [entry.label for entry in pipeline.tracer.watchlist.entries()] == ["late"]
    assert_no_revision_goes_back(pipeline)
    assert all(worker.process.poll() is None for worker in pipeline.workers)


def test_a_redis_that_comes_back_empty(pipeline_on, own_redis):
    pipeline = pipeline_on(own_redis.url)
    begin(pipeline)
    act_as_users(pipeline)
    own_redis.client.flushall()
    assert_nothing_is_lost(pipeline)


def test_a_failover_to_a_lagging_replica_that_leaves_the_old_connections_open(pipeline_on, own_redis, tmp_path):
    with RedisServer(tmp_path / "replica") as replica, Proxy(own_redis) as proxy:
        replicate(replica, own_redis)
        pipeline = pipeline_on(proxy.url)
        worker = begin(pipeline)
        cut_off(replica, own_redis)
        act_as_users(pipeline)

        replica.client.replicaof("NO", "ONE")
        proxy.target = replica
        own_redis.client.replicaof("127.0.0.1", replica.port)
        worker.says("Redis had lost \\d changes that users made")
        assert_nothing_is_lost(pipeline)


@pytest.mark.parametrize("holds_meta", [True, False], ids=["first shard", "another shard"])
def test_a_clusters_failover_to_a_lagging_replica_of_the_node_in_the_url(pipeline_on, tmp_path, holds_meta):
    with redis_cluster(tmp_path) as nodes, cluster_node(tmp_path) as replica:
        primary = nodes[2 if holds_meta else 0]
        meet(replica, primary)
        wait_until(lambda: all(cluster(replica, "MYID") in cluster(node, "NODES") for node in nodes))
        cluster(replica, "REPLICATE", cluster(primary, "MYID"))
        pipeline = pipeline_on(primary.url)
        begin(pipeline)
        assert bool(primary.client.keys("*:meta")) == holds_meta
        cut_off(replica, primary)
        act_as_users(pipeline)

        primary.kill()
        cluster(replica, "FAILOVER", "TAKEOVER")
        assert_nothing_is_lost(pipeline)


def test_workers_go_on_while_a_cluster_moves_its_slots(pipeline_on, tmp_path):
    with redis_cluster(tmp_path) as nodes:
        pipeline, posts = pipeline_on(nodes[0].url), campaigns(12 * 400)
        workers = [pipeline.start(), pipeline.start()]
        for worker in workers:
            worker.ready()
        for number, prefix in enumerate(reversed(pipeline.tracer.store.keys.prefixes)):
            pipeline.send(posts[400 * number :][:400], per_message=10)
            wait_until(lambda number=number: pipeline.stored() >= 400 * number)
            slot = cluster(nodes[0], "KEYSLOT", prefix)
            source = nodes[slot * len(nodes) // 16384]
            move_slot(slot, source, nodes[nodes.index(source) - 1], nodes)
        pipeline.assert_like_a_clean_run()
        assert not any("afresh" in worker.log or "replaying" in worker.log for worker in workers)


def test_a_worker_on_a_small_redis_sheds_its_oldest_posts_and_says_how_much_it_holds(pipeline_on, own_redis, new_store):
    pipeline, posts = pipeline_on(own_redis.url), expirable(30_000)
    worker = pipeline.start().ready()
    own_redis.client.config_set("maxmemory", 12_000_000)
    for start in range(0, len(posts), 3000):
        pipeline.send(posts[start : start + 3000], per_message=100)
    pipeline.settle()
    worker.says("Redis ran short of memory")
    wait_until(lambda: 0 < worker.metric("streamer_held_seconds") < 30_000 and worker.get("/healthz")[0] == 200)
    own_redis.client.config_set("maxmemory", 0)
    assert worker.stop() == 0

    held, clean = {row.id for _, row in pipeline.tracer.store.view().all_posts()}, Tracer(new_store())
    clean.process([one for one in posts if one.id in held])
    assert posts[-1].id in held and results(pipeline.tracer) == results(clean)
