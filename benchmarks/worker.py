"""A worker's speed, cost and latency, on a real broker.

usage: python -m benchmarks.worker [POSTS.jsonl[.gz]] [--posts N] [--only rate|cost|latency]

Without a file, the stream is generated. The broker, Redis and this program share the machine with the worker.
"""

import argparse
import asyncio
import gc
import json
import resource
import signal
import statistics
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager
from itertools import cycle

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer

from benchmarks import streams
from benchmarks.worker_rig import PARTITIONS, clustering_pid, cpu_seconds, open_rig, resident_bytes
from tests.support.kafka_workers import STREAMER

_BACKLOG_FLAGS = ("--retention", "unlimited", "--session-timeout", "120s")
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
def sharing_workers(rig, count):
    """The processes of new workers on an empty store, once each has its share of the partitions."""
    rig.reset()
    with ExitStack() as stack:
        workers = [stack.enter_context(rig.worker(*_BACKLOG_FLAGS)) for _ in range(count)]
        for worker in workers:
            worker.says(rf"reading (\S+ ){{{PARTITIONS // count - 1}}}\S+\n")
        yield [worker.process for worker in workers]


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
        with sharing_workers(rig, count) as processes:
            before = sum(cpu_seconds(process.pid) for process in processes)
            traced = len(posts) / backlog_seconds(rig, processes, posts, 1)
            each = (sum(cpu_seconds(process.pid) for process in processes) - before) / len(posts) * 1e6
        print(f"  {count} worker(s): {traced:,.0f} posts/s, {traced / forwarded:.0%} of that; {each:.0f} µs a post")


@contextmanager
def lock_watch(rig):
    """Samples the commit lock. The list gets the seconds of each interval that found it held."""
    held, done = [], threading.Event()

    def sample():
        last = time.perf_counter()
        while not done.wait(0.01):
            is_held, now = rig.redis.client.exists(rig.keys.lock), time.perf_counter()
            held.append((now - last) * is_held)
            last = now

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        yield held
    finally:
        done.set()
        sampler.join()


def trace_cpu_seconds(rig, posts):
    rig.reset()
    path = streams.write_posts(rig.folder / "posts.jsonl", posts)
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) + rig.redis_cpu_seconds()
    subprocess.run([*STREAMER, "trace", path, "--redis", rig.redis.url], capture_output=True, check=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) + rig.redis_cpu_seconds() - before


def cost(rig, posts):
    by_trace = min(trace_cpu_seconds(rig, posts) for _ in range(2))
    print(
        f"100 posts a message. `streamer trace` and its Redis take {by_trace / len(posts) * 1e6:.0f} µs of CPU a post"
    )
    for count in 1, 2:
        with sharing_workers(rig, count) as processes:
            _cost_of(rig, processes, posts, by_trace)


def _cost_of(rig, processes, posts, by_trace):
    start_up, redis_before = sum(cpu_seconds(process.pid) for process in processes), rig.redis_cpu_seconds()
    with lock_watch(rig) as held:
        elapsed = backlog_seconds(rig, processes, posts, 100)
    own = sum(cpu_seconds(process.pid) for process in processes) - start_up
    redis = rig.redis_cpu_seconds() - redis_before
    each = 1e6 / len(posts)
    megabytes = max(resident_bytes(process.pid) for process in processes) / 1e6
    print(f"  {len(processes)} worker(s): {len(posts) / elapsed:,.0f} posts/s, in {megabytes:.0f} MB each")
    print(f"    µs a post: workers {own * each:.0f}, Redis {redis * each:.0f}, commit lock held {sum(held) * each:.0f}")
    print(f"    Redis holds {rig.redis_bytes() * each / 1e6:.0f} bytes a post")
    print(
        f"    posts for each CPU second, as a share of trace's: {by_trace / (own + redis):.0%}"
        f" ({by_trace / (own + redis + start_up):.0%} with start-up), without clustering"
    )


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
                await producer.send(rig.names.posts, json.dumps(live).encode(), key)
        await asyncio.to_thread(rig.wait_for_commits)
        listening.cancel()
    return list(delays.values())


def latency(rig, posts):
    rig.reset()
    with rig.worker("--topic-window", "5m", "--topic-interval", "5s") as worker:
        before = cpu_seconds(worker.ready().process.pid), rig.redis_cpu_seconds()
        delays = asyncio.run(_live_delays(rig, posts))
        own, redis = cpu_seconds(worker.process.pid) - before[0], rig.redis_cpu_seconds() - before[1]
        runs, spent = (worker.metric(f"streamer_clustering_seconds_{part}") for part in ("count", "sum"))
        clustering_bytes = resident_bytes(clustering_pid(worker))
    cuts = statistics.quantiles(delays, n=100)
    print(
        f"{_LIVE_RATE:,} posts/s for {_LIVE_SECONDS} s, one a message: from producing a post to reading its copy event"
    )
    print(f"  median {cuts[49] * 1e3:.0f} ms, 99th percentile {cuts[98] * 1e3:.0f} ms, of {len(delays):,} events")
    print(f"  share of a core: worker {own / _LIVE_SECONDS:.0%}, Redis {redis / _LIVE_SECONDS:.0%}")
    print(f"  meanwhile {runs:.0f} clustering runs took {spent:.1f} s, in {clustering_bytes / 1e6:.0f} MB")


def main():
    parts = {"rate": rate, "cost": cost, "latency": latency}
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
