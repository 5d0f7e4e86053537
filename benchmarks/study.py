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


def megabytes(pid):
    """Of a process and all that it has started, as Linux tells them. Pages that they share count for each."""
    try:
        children = [
            child for path in Path(f"/proc/{pid}/task").glob("*/children") for child in path.read_text().split()
        ]
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    except OSError:
        return 0
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6 + sum(map(megabytes, children))


def measured(*arguments):
    """Seconds, CPU seconds, and the peak megabytes of its largest process and of all together.

    A Redis server that it starts counts too.
    """
    started, together = time.perf_counter(), 0
    process = subprocess.Popen(
        [sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        together = max(together, megabytes(process.pid))
        time.sleep(0.05)
    _, status, used = ended
    if status:
        raise RuntimeError(f"{arguments} failed")
    peak = used.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return time.perf_counter() - started, used.ru_utime + used.ru_stime, peak, together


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
    print("| posts | job | seconds | times `trace` | CPU seconds | peak MB, largest process | all processes |")
    print("|--:|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as name:
        # In a process of its own, since a child's peak memory starts at its parent's.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(write_inputs, options.file, options.posts, Path(name)).result()
        for size in options.posts:
            (folder := Path(name) / str(size)).mkdir()
            trace = None
            for job, (seconds, cpu, *peaks) in measure(folder.with_suffix(".jsonl"), folder, options.frames):
                trace = trace or seconds
                memory = " | ".join(f"{peak:,.0f}" if peak else "" for peak in peaks)
                print(
                    f"| {size:,} | {job} | {seconds:.1f} | {seconds / trace:.1f} | {cpu:.1f} | {memory} |", flush=True
                )


if __name__ == "__main__":
    main()
