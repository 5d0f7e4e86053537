"""A worker's speed at one post a message, and its latency, on a real broker.

usage: python -m benchmarks.worker [POSTS.jsonl[.gz]] [--posts N] [--only rate|latency]

Without a file, the stream is generated. The broker, Redis and this program share the machine with the worker.
"""

import argparse
import asyncio
import gc
import json
import re
import signal
import statistics
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from itertools import cycle

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer

from benchmarks import streams
from benchmarks.worker_rig import PARTITIONS, cpu_seconds, open_rig
from tests.support.redis_servers import wait_until

_BACKLOG_FLAGS = ("--retention", "unlimited", "--session-timeout", "120s")
_BUSY_PARTITIONS, _LIVE_WORKERS = 8, 3
_LIVE_RATE, _LIVE_SECONDS, _TICKS_PER_SECOND = 1000, 60, 100


@contextmanager
def paused(processes):
    """So that a whole backlog is there before the clock starts."""
    for process in processes:
        process.send_signal(signal.SIGSTOP)
    yield
    for process in processes:
        process.send_signal(signal.SIGCONT)


@contextmanager
def sharing_workers(rig, count, redis=None):
    """New workers, once each has its share of the partitions."""
    with ExitStack() as stack:
        workers = [stack.enter_context(rig.worker(*_BACKLOG_FLAGS, redis=redis)) for _ in range(count)]
        wait_until(lambda: _shares(workers), what="every worker to have its share")
        yield workers


def _shares(workers):
    held = [(re.findall(r"reading (.*)", worker.log) or [""])[-1].count("/") for worker in workers]
    return min(held) > 0 and sum(held) == PARTITIONS


def backlog_seconds(rig, processes, posts, per_message):
    with paused(processes):
        rig.produce(posts, per_message)
    started = time.perf_counter()
    rig.wait_for_commits()
    return time.perf_counter() - started


def rate(rig, posts):
    rig.reset()
    command = [sys.executable, "-m", "benchmarks.worker_forwarding", rig.kafka.address, rig.namespace]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as forwarder:
        try:
            assert forwarder.stdout.readline() == b"ready\n"
            forwarded = len(posts) / backlog_seconds(rig, [forwarder], posts, 1)
        finally:
            forwarder.kill()
    print(f"One post a message. A Faust agent that only forwards does {forwarded:,.0f} posts/s")
    for count in 1, 2:
        rig.reset()
        with sharing_workers(rig, count) as workers:
            processes = [worker.process for worker in workers]
            before = sum(cpu_seconds(process.pid) for process in processes)
            traced = len(posts) / backlog_seconds(rig, processes, posts, 1)
            each = (sum(cpu_seconds(process.pid) for process in processes) - before) / len(posts) * 1e6
        print(f"  {count} worker(s): {traced:,.0f} posts/s, {traced / forwarded:.0%} of that; {each:.0f} µs a post")


async def _live_delays(rig, posts):
    sent, delays, source = {}, {}, cycle(posts)

    async def listen(consumer):
        async for message in consumer:
            delays.setdefault(message.key, time.perf_counter() - sent[message.key])

    servers = {"bootstrap_servers": rig.kafka.address}
    async with (
        AIOKafkaProducer(**servers, acks="all") as producer,
        AIOKafkaConsumer(rig.names.copies, **servers) as consumer,
    ):
        listening, started = asyncio.create_task(listen(consumer)), time.perf_counter() + 1
        for tick in range(_LIVE_SECONDS * _TICKS_PER_SECOND):
            due = started + tick / _TICKS_PER_SECOND
            await asyncio.sleep(due - time.perf_counter())
            for _ in range(_LIVE_RATE // _TICKS_PER_SECOND):
                key = b"%d" % len(sent)
                sent[key] = due  # not the time of sending, which would hide a stall of the producer
                live = next(source) | {"id": key.decode(), "created_at": time.time()}
                await producer.send(rig.names.posts, json.dumps(live).encode(), key, len(sent) % _BUSY_PARTITIONS)
        await asyncio.to_thread(rig.wait_for_commits)
        listening.cancel()
    return list(delays.values())


def latency(rig, posts):
    rig.reset()
    with sharing_workers(rig, _LIVE_WORKERS) as workers:
        before = sum(cpu_seconds(worker.process.pid) for worker in workers), rig.redis_cpu_seconds()
        delays = asyncio.run(_live_delays(rig, posts))
        own = sum(cpu_seconds(worker.process.pid) for worker in workers) - before[0]
        redis = rig.redis_cpu_seconds() - before[1]
    cuts = statistics.quantiles(delays, n=100)
    print(
        f"{_LIVE_RATE:,} posts/s for {_LIVE_SECONDS} s, one a message, to {_BUSY_PARTITIONS} of {PARTITIONS} partitions"
    )
    print(f"  and {_LIVE_WORKERS} workers: from producing a post to reading its copy event,")
    print(f"  median {cuts[49] * 1e3:.0f} ms, 99th percentile {cuts[98] * 1e3:.0f} ms, of {len(delays):,} events")
    print(f"  share of a core: workers {own / _LIVE_SECONDS:.0%}, Redis {redis / _LIVE_SECONDS:.0%}")


def main():
    parts = {"rate": rate, "latency": latency}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", nargs="?", help="JSON Lines with id, text and created_at, in time order")
    parser.add_argument("--posts", type=int, default=150_000, help="how many to read or generate")
    parser.add_argument("--only", choices=parts)
    options = parser.parse_args()
    posts = streams.read_posts(options.file)[: options.posts] if options.file else streams.generated(options.posts)
    print(f"{len(posts):,} posts from {options.file or 'a generated stream'}")
    gc.freeze()  # or collecting among the posts would pause this program, and pass for the worker's delay
    with open_rig() as rig:
        for name in [options.only] if options.only else parts:
            parts[name](rig, posts)
            sys.stdout.flush()


if __name__ == "__main__":
    main()
