"""What more workers, a large store and a large deletion cost, on a real broker.

usage: python -m benchmarks.scaling [POSTS.jsonl[.gz]] [--skip N] [--posts N] [--only workers|shards|full|deletion]

Without a file, the stream is generated. CPU time leaves out start-up and the processes that cluster and find groups.
"""

import argparse
import json
import signal
import string
import sys
import threading
import time
from datetime import datetime, timedelta

from benchmarks import streams
from benchmarks.compare import streamer
from benchmarks.worker import backlog_seconds, sharing_workers
from benchmarks.worker_rig import cpu_seconds, open_rig, resident_bytes
from streamer.copies.tracer import Tracer
from streamer.records import Delete, DeleteAuthor
from streamer.store.settings import UNLIMITED, StoreSettings
from streamer.store.store import Store
from tests.support.posts import DAM, gibberish, post
from tests.support.redis_servers import redis_cluster, wait_until

_PER_MESSAGE = 100
_SHARDS = 12
_PREFILLED = 2_000_000
_LARGE = 200_000
_ALPHABETS = string.ascii_lowercase, "абвгдежзиклмнопрстуфхцчшщыэюя"


def cost(rig, workers, posts):
    """Seconds: of the whole backlog, of each worker's CPU, and of Redis's."""
    processes = [worker.process for worker in workers]
    before, redis = [cpu_seconds(process.pid) for process in processes], rig.redis_cpu_seconds()
    elapsed = backlog_seconds(rig, processes, posts, _PER_MESSAGE)
    spent = [cpu_seconds(process.pid) - start for process, start in zip(processes, before, strict=True)]
    return elapsed, spent, rig.redis_cpu_seconds() - redis


def turns(worker):
    worker.process.send_signal(signal.SIGUSR1)
    return [float(seconds) for seconds in worker.says(r"turns: (\S+) (\S+)\n").groups()]


def final_events(events):
    latest = {event["post_id"]: event for event in sorted(events, key=lambda event: event["revision"])}
    return {post_id: event | {"revision": 0} for post_id, event in latest.items() if event["matches"]}


def more_workers(rig, posts, _):
    each, alone = 1e6 / len(posts), None
    by_file = final_events(
        map(json.loads, streamer("trace", streams.write_posts(rig.folder / "posts.jsonl", posts))[1].splitlines())
    )
    print(
        "workers  posts/s  µs: workers  Redis  ratio  at index  at lock  busiest  MB each  B/post  events that differ"
    )
    for count in 1, 2, 4, 8:
        rig.reset()
        with sharing_workers(rig, count) as workers:
            elapsed, spent, redis = cost(rig, workers, posts)
            at_index, at_lock = zip(*map(turns, workers), strict=True)
            megabytes = max(resident_bytes(worker.process.pid) for worker in workers) / 1e6
        rest = [total - index - lock for total, index, lock in zip(spent, at_index, at_lock, strict=True)]
        events, alone = final_events(rig.kafka.events(rig.names.copies)), alone or sum(spent) + redis
        differing = sum(events.get(post_id) != by_file.get(post_id) for post_id in events.keys() | by_file.keys())
        print(
            f"{count:7}{len(posts) / elapsed:9,.0f}{sum(spent) * each:13.1f}{redis * each:7.1f}"
            f"{(sum(spent) + redis) / alone:7.2f}{sum(at_index) * each:10.1f}{sum(at_lock) * each:9.1f}"
            f"{max(rest) * count / sum(rest):8.2f}x{megabytes:9.0f}{rig.redis_bytes() / len(posts):8.0f}"
            f"  {differing} of {len(by_file):,}",
            flush=True,
        )


def shards(rig, posts, _):
    rig.reset()
    with redis_cluster(rig.folder / "cluster", _SHARDS) as nodes, sharing_workers(rig, 4, nodes[0].url) as workers:
        before = [cpu_seconds(node.process.pid) for node in nodes]
        cost(rig, workers, posts)
        spent = [cpu_seconds(node.process.pid) - start for node, start in zip(nodes, before, strict=True)]
    print(
        f"4 workers, a node for each shard: the busiest takes {max(spent) * _SHARDS / sum(spent):.2f} times its share,"
    )
    print(f"  {max(spent) * 1e6 / len(posts):.1f} µs a post")


def in_other_letters(posts, shift, earlier):
    """Posts that copy each other as these do, and share no word with them."""
    table = {}
    for letters in (*_ALPHABETS, *map(str.upper, _ALPHABETS)):
        table |= str.maketrans(letters, letters[shift:] + letters[:shift])
    for one in posts:
        words = (word if word.startswith(("http", "@")) else word.translate(table) for word in one["text"].split(" "))
        moment = datetime.fromisoformat(one["created_at"]) - earlier
        yield one | {"id": f"{shift}{one['id']}", "text": " ".join(words), "created_at": moment.isoformat()}


def full_store(rig, posts, everything):
    client, each, costs = rig.redis.client, 1e6 / len(posts), []
    span = datetime.fromisoformat(everything[-1]["created_at"]) - datetime.fromisoformat(everything[0]["created_at"])
    for held in 0, _PREFILLED:
        rig.reset()
        client.config_set("appendonly", "no")
        for shift in range(-(-held // len(everything)), 0, -1):
            others = list(in_other_letters(everything, shift, (span + timedelta(days=1)) * shift))
            where = "--redis", rig.redis.url, "--namespace", rig.namespace
            streamer("trace", streams.write_posts(rig.folder / "others.jsonl", others), *where)
        client.config_set("auto-aof-rewrite-percentage", 0, "appendonly", "yes")
        wait_until(
            lambda: not any(client.info()[name] for name in ("aof_rewrite_in_progress", "aof_rewrite_scheduled"))
        )
        with sharing_workers(rig, 1) as workers:
            logged = client.info()["aof_current_size"]
            _, (own,), redis = cost(rig, workers, posts)
            logged = client.info()["aof_current_size"] - logged
        costs.append(own + redis)
        stored = Store(rig.redis.url, StoreSettings(namespace=rig.namespace)).counts()["posts"]
        print(
            f"{stored - len(posts):9,} stored: worker {own * each:.1f} µs a post, Redis {redis * each:.1f}"
            f" ({costs[-1] / costs[0]:.2f}x); log {logged / len(posts):,.0f} B a post;"
            f" memory {rig.redis_bytes() / stored:.0f} B a post",
            flush=True,
        )
    client.config_set("appendonly", "no")


def longest_wait(tracer, work):
    """The seconds that `work` takes, and the longest that another writer's single post takes meanwhile."""
    waits, done = [], threading.Event()
    other = Tracer(Store(tracer.store.url, StoreSettings(namespace=tracer.store.namespace)))

    def write():
        while not done.wait(0.05):
            started = time.perf_counter()
            other.process([post(f"other{started}", gibberish(started), _LARGE)])
            waits.append(time.perf_counter() - started)

    writer, started = threading.Thread(target=write), time.perf_counter()
    writer.start()
    work()
    elapsed = time.perf_counter() - started
    done.set()
    writer.join()
    return elapsed, max(waits, default=0)


def deletions(rig, *_):
    cases = {
        "the origin of 200,000 wordings": (lambda n: post(n, f"{DAM} {gibberish(n, 2)}", n, f"u{n}"), Delete("0")),
        "an author of 200,000 posts": (lambda n: post(n, gibberish(n // 2), n, "ana"), DeleteAuthor("ana")),
        "a post with 200,000 reposts": (lambda n: post(n, f"RT @u0: {DAM}", n, f"u{n}", repost_of="0"), Delete("0")),
    }
    for name, (numbered, deletion) in cases.items():
        rig.reset()
        tracer = Tracer(Store(rig.redis.url, StoreSettings(namespace=rig.namespace), UNLIMITED))
        tracer.process([post(0, DAM, 0, "u0")])
        for start in range(1, _LARGE, 10_000):
            tracer.process([numbered(number) for number in range(start, start + 10_000)])
        elapsed, wait = longest_wait(tracer, lambda tracer=tracer, deletion=deletion: tracer.process([deletion]))
        print(f"Deleting {name}: {elapsed:.0f} s, and another post waits at most {wait:.2f} s", flush=True)


def main():
    parts = {"workers": more_workers, "shards": shards, "full": full_store, "deletion": deletions}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", nargs="?", help="JSON Lines with id, text and created_at, in time order")
    parser.add_argument("--skip", type=int, default=0, help="posts of the file to pass over")
    parser.add_argument("--posts", type=int, default=150_000, help="how many to send")
    parser.add_argument("--only", choices=parts)
    options = parser.parse_args()
    everything = streams.read_posts(options.file) if options.file else streams.generated(options.skip + options.posts)
    with open_rig() as rig:
        for name in [options.only] if options.only else parts:
            parts[name](rig, everything[options.skip :][: options.posts], everything)
            sys.stdout.flush()


if __name__ == "__main__":
    main()
