"""What the side-by-side comparison leaves out: start-up, scaling, single posts, deletion, expiry, a cluster.

usage: python -m benchmarks.tracer [POSTS.jsonl[.gz]]      (by default 500,000 generated posts)
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import streams
from benchmarks.compare import streamer
from streamer import Index, StoreSettings
from streamer.compiled import use_machine_code
from streamer.copies.tracer import Tracer
from streamer.records import Delete
from streamer.store.store import Store
from tests.support.posts import DAM, post
from tests.support.redis_servers import RedisServer, redis_cluster


def seconds(work, *arguments):
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def commands(posts, folder):
    ten, tenth, whole = (
        streams.write_posts(folder / f"{n}.jsonl", posts[:n]) for n in (10, len(posts) // 10, len(posts))
    )
    for name, arguments in ("--help", ["--help"]), ("trace, ten posts", ["trace", ten]):
        yield name, f"{statistics.median(streamer(*arguments)[0] for _ in range(7)):.2f} s"
    small, large = min(streamer("trace", tenth)[0] for _ in range(3)), streamer("trace", whole)[0]
    yield "trace, a tenth and all", f"{small:.1f} s, {large:.1f} s ({large / small:.1f}x)"
    run = streamer("run", whole, "--out", folder / "out")[0]
    yield (
        "run",
        f"{run:.1f} s ({run / large:.1f}x trace), report {(folder / 'out/report.html').stat().st_size / 1e6:.1f} MB",
    )
    with redis_cluster(folder / "cluster") as nodes:
        yield "trace on a cluster of three", f"{streamer('trace', whole, '--redis', nodes[0].url)[0]:.1f} s"


def full_store(posts, folder, server):
    held, fresh = posts[:-300], posts[-300:]
    streamer(
        "run",
        streams.write_posts(folder / "held.jsonl", held),
        "--out",
        folder / "held",
        "--redis",
        server.url,
        "--retention",
        "9999d",
    )
    yield "Redis memory after run", f"{server.client.info('memory')['used_memory'] / len(held):.0f} bytes a post"
    with Index(StoreSettings(redis=server.url)) as index:
        for name, call in ("search", lambda one: index.search(one["text"])), ("add", index.add):
            yield f"Index.{name}, one post", f"{1000 * statistics.median(seconds(call, one) for one in fresh):.2f} ms"
    tracer = Tracer(store := Store(server.url, StoreSettings()))
    doomed = [Delete(str(one["id"])) for one in held[::100]]
    yield "deletion", f"{len(doomed) / seconds(tracer.process, doomed):,.0f} posts/s"
    started, count = time.perf_counter(), store.counts()["posts"]
    while tracer.sweep(store.state().newest + 2 * store.retention):
        pass
    yield "expiry", f"{count / (time.perf_counter() - started):,.0f} posts/s"


def viral_text(server):
    tracer = Tracer(Store(server.url, StoreSettings(namespace="viral")))
    batches, reroots = [], []
    for turn in range(10):
        copies = [post(f"{turn}-{number}", DAM, turn, f"u{turn}-{number}") for number in range(10_000)]
        batches.append(seconds(tracer.process, copies) * 100)
        reroots.append(seconds(tracer.process, [post(f"early{turn}", DAM, -1 - turn)]) * 1000)
    yield "a copy, among 20,000 and 100,000", f"{batches[1]:.0f} µs, {batches[-1]:.0f} µs"
    yield "re-rooting 20,000 and 100,000", f"{reroots[1]:.1f} ms, {reroots[-1]:.1f} ms"


def slowest_call(server):
    slowest = max(server.client.slowlog_get(1000), key=lambda entry: entry["duration"], default=None)
    yield "slowest Redis call", f"{slowest['duration'] / 1000:.0f} ms" if slowest else "under 10 ms"


def main():
    posts = streams.read_posts(sys.argv[1]) if len(sys.argv) > 1 else streams.generated(500_000)
    use_machine_code()
    with (
        tempfile.TemporaryDirectory() as name,
        RedisServer(Path(name) / "redis", "--slowlog-max-len", "1000") as server,
    ):
        for part in (
            commands(posts, Path(name)),
            full_store(posts, Path(name), server),
            viral_text(server),
            slowest_call(server),
        ):
            for what, figure in part:
                print(f"{what:36}{figure}", flush=True)


if __name__ == "__main__":
    main()
