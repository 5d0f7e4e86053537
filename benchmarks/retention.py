"""Whether the memory of Redis and of a worker levels off over five retention periods of steady input.

usage: python -m benchmarks.retention [--posts N] [--periods N] [--per-message N]

The stream is generated, with copies, reposts and deletions, one post to each second of its own time. The exit status
is 1 if anything is over 10% larger after the last period than after the third.
"""

import argparse
import random
import sys
import time

from benchmarks import streams
from benchmarks.worker_rig import clustering_pid, open_rig, resident_bytes

_INSTALMENTS_PER_PERIOD = 10
_SETTLING_SECONDS = 7  # for the last sweep, and for the notes of recent commits to expire
_ALLOWED_GROWTH = 1.10
_COLUMNS = ("posts", "Redis keys", "Redis kB", "worker kB", "clustering kB")


def with_reposts_and_deletions(posts):
    pick = random.Random(len(posts))
    for number, post in enumerate(posts):
        earlier, chance = posts[max(0, number - pick.randrange(1, 500))], pick.random()
        yield post | {"repost_of": earlier["id"], "text": earlier["text"]} if chance < 0.1 else post
        if chance > 0.99:
            yield {"delete": earlier["id"]}


def measure(rig, worker):
    client = rig.redis.client
    # The dashboards' feed holds the last 15 minutes by the wall clock, which this stream outruns.
    redis_bytes = rig.redis_bytes() - (client.memory_usage(rig.keys.feed, samples=0) or 0)
    sizes = redis_bytes, resident_bytes(worker.process.pid), resident_bytes(clustering_pid(worker))
    return int(client.hget(rig.keys.counts, "posts")), client.dbsize(), *(size // 1000 for size in sizes)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--posts", type=int, default=50_000, help="in each period")
    parser.add_argument("--periods", type=int, default=5)
    parser.add_argument("--per-message", type=int, default=100, help="posts in a Kafka message")
    options = parser.parse_args()
    posts, step, rows = streams.generated(options.posts * options.periods), options.posts // _INSTALMENTS_PER_PERIOD, []
    print(f"{'period':>6}", *(f"{name:>14}" for name in _COLUMNS))
    with open_rig() as rig:
        rig.reset()
        with rig.worker("--retention", f"{options.posts}s", "--idle-timeout", "2s") as worker:
            worker.ready()
            for period in range(options.periods):
                for start in range(period * options.posts, (period + 1) * options.posts, step):
                    rig.produce(with_reposts_and_deletions(posts[start : start + step]), options.per_message)
                    rig.wait_for_commits()
                time.sleep(_SETTLING_SECONDS)
                rows.append(measure(rig, worker))
                print(f"{period + 1:6}", *(f"{figure:14,}" for figure in rows[-1]), flush=True)
    grown = [
        name for name, was, now in zip(_COLUMNS, rows[:3][-1], rows[-1], strict=True) if now > was * _ALLOWED_GROWTH
    ]
    sys.exit(f"still growing: {', '.join(grown)}" if grown else 0)


if __name__ == "__main__":
    main()
