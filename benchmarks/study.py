"""What all the results cost beside `streamer trace`, and how that grows with the input."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks import streams
from tests.support.redis_servers import RedisServer

FROM_A_FRAME = "import sys, pandas, streamer; dict(streamer.find_tables(pandas.read_json(sys.argv[1], lines=True)))"


def measured(*arguments):
    """Seconds, CPU seconds and peak megabytes of one process. A Redis server that it starts counts too."""
    started = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, used = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{arguments} failed")
    peak = used.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return time.perf_counter() - started, used.ru_utime + used.ru_stime, peak


def measure(source, folder, with_frames):
    with RedisServer(folder / "redis") as server:
        store, out = ("--redis", server.url), ("--out", folder / "out", "--overwrite")
        yield "trace", measured("-m", "streamer", "trace", source, *store)
        server.client.flushall()
        yield "run", measured("-m", "streamer", "run", source, *store, *out)
        yield "export", measured("-m", "streamer", "export", *store, *out)
    if with_frames:
        yield "find_tables, with its Redis", measured("-c", FROM_A_FRAME, source)


def write_inputs(file, sizes, folder):
    posts = streams.read_posts(file) if file else []
    posts += (post | {"id": f"filler-{post['id']}"} for post in streams.generated(max(0, max(sizes) - len(posts))))
    for size in sizes:
        streams.write_posts(folder / f"{size}.jsonl", posts[:size])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", help="POSTS.jsonl[.gz], filled up with generated posts where it is short")
    parser.add_argument("--posts", type=int, nargs="+", default=[150_000, 500_000])
    parser.add_argument("--frames", action="store_true", help="also time find_tables on a pandas frame")
    options = parser.parse_args()
    print("| posts | job | seconds | times `trace` | CPU seconds | peak MB |\n|--:|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as name:
        # In a process of its own, since a child's peak memory starts at its parent's.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(write_inputs, options.file, options.posts, Path(name)).result()
        for size in options.posts:
            (folder := Path(name) / str(size)).mkdir()
            trace = None
            for job, (seconds, cpu, peak) in measure(folder.with_suffix(".jsonl"), folder, options.frames):
                trace = trace or seconds
                print(
                    f"| {size:,} | {job} | {seconds:.1f} | {seconds / trace:.1f} | {cpu:.1f} | {peak:,.0f} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
