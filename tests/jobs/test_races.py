"""Writers against expiry, and against a cluster that moves its slots."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from streamer.copies.tracer import Tracer
from streamer.records import Delete
from streamer.times import SECOND
from tests.stream.pipeline import campaigns, expirable
from tests.support.posts import results
from tests.support.redis_servers import cluster, move_slot, redis_cluster, wait_until


def drain(tracer):
    while tracer.catch_up():
        pass


@pytest.mark.on_server_and_cluster
def test_expiry_that_races_a_writer_of_copies_of_what_expires(new_store):
    writer, posts, written = Tracer(new_store(retention="100s")), expirable(1500), Event()
    sweeper = Tracer(new_store(namespace=writer.store.namespace))

    def sweep():
        while not written.is_set():
            sweeper.sweep()

    with ThreadPoolExecutor(1) as thread:
        sweeping = thread.submit(sweep)
        try:
            for start in range(0, len(posts), 15):
                writer.process(posts[start : start + 15], posts[start].time)
        finally:
            written.set()
        sweeping.result()
    assert writer.store.counts()["expired"]
    while sweeper.sweep(posts[-1].time):
        pass
    drain(sweeper)

    held = {row.id for _, row in writer.store.view().all_posts()}
    assert held >= {one.id for one in posts if one.time >= posts[-1].time - 100 * SECOND} and len(held) < 120
    clean = Tracer(new_store())
    clean.process([one for one in posts if one.id in held])
    assert results(writer) == results(clean)


def test_a_cluster_that_moves_every_slot_under_traffic_loses_no_write(new_store, tmp_path):
    def write():
        for start in range(0, len(posts), 20):
            batch = [*posts[start : start + 20], Delete(str(start // 2))]
            tracer.process(batch)
            sent.extend(batch)
            if moved.is_set():
                return

    with redis_cluster(tmp_path) as nodes, ThreadPoolExecutor(1) as thread:
        tracer, posts, sent, moved = Tracer(new_store(redis=nodes[0].url)), campaigns(20_000), [], Event()
        writing, prefixes = thread.submit(write), tracer.store.keys.prefixes
        try:
            for prefix in [*prefixes, tracer.store.keys.lease("")]:
                before = len(sent)
                wait_until(lambda before=before: len(sent) > before + 40 or writing.done())
                slot = cluster(nodes[0], "KEYSLOT", prefix)
                source = nodes[slot * len(nodes) // 16384]
                move_slot(slot, source, nodes[nodes.index(source) - 1], nodes)
        finally:
            moved.set()
        writing.result()
        drain(tracer)
        clean = Tracer(new_store())
        clean.process(sent)
        drain(clean)
        assert results(tracer) == results(clean)
