"""Streamer and its peers side by side: speed, memory and accuracy.

usage: python -m benchmarks.compare [POSTS.jsonl[.gz]] [--posts N] [--words N]

Without a file, the stream is generated. Streamer is timed as a whole process, Redis included. The peers are timed in
this process, after the file is read and their imports are done.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import peers, streams
from tests.support.redis_servers import RedisServer

_SPEED_THRESHOLD, _SPEED_BANDS = 0.5, 32
_ACCURACY_THRESHOLD, _ACCURACY_BANDS = 0.25, 64
_DATASKETCH_POSTS = 3000
_PLANTED_CHARACTERS = 800_000
_ROUNDS = 3


def streamer(*arguments):
    """The seconds that a command took, and its output."""
    started = time.perf_counter()
    done = subprocess.run([sys.executable, "-m", "streamer", *map(str, arguments)], capture_output=True, check=True)
    return time.perf_counter() - started, done.stdout


def peer_rate(posts, shingle, index):
    started = time.perf_counter()
    peers.closest_earlier(posts, shingle, index)
    return len(posts) / (time.perf_counter() - started)


def peer_f1(posts, truth, shingle, index):
    """At the cut-off that suits the peer best on this very data."""
    found = peers.closest_earlier(posts, shingle, index)
    return max(streams.f1([(a, b) for a, b, alike in found if alike >= cut / 20], truth) for cut in range(2, 18))


def redis_bytes(server, work):
    server.client.flushall()
    before = server.client.info("memory")["used_memory"]
    result = work()
    return result, server.client.info("memory")["used_memory"] - before


def compare(posts, folder, server):
    path = streams.write_posts(folder / "posts.jsonl", posts)
    # At the peers' most accurate settings, long posts are nearly all candidates of each other, so there are fewer.
    mixed, truth = streams.planted(posts, _PLANTED_CHARACTERS * len(posts) // sum(len(post["text"]) for post in posts))
    events = map(json.loads, streamer("trace", streams.write_posts(folder / "planted.jsonl", mixed))[1].splitlines())
    our_f1 = streams.f1([(event["post_id"], m["source_id"]) for event in events for m in event["matches"]], truth)
    _, our_bytes = redis_bytes(server, lambda: streamer("trace", path, "--redis", server.url))

    shingles = {"rensa, character 5-grams": peers.character_grams, "rensa, word 3-grams": peers.word_grams}
    rates = {name: [] for name in ("Streamer", *shingles)}
    for _ in range(_ROUNDS):  # in turn, so that a noisy machine slows all alike
        rates["Streamer"].append(len(posts) / streamer("trace", path)[0])
        for name, shingle in shingles.items():
            rates[name].append(peer_rate(posts, shingle, peers.Rensa(_SPEED_THRESHOLD, _SPEED_BANDS)))
    yield "Streamer", max(rates["Streamer"]), our_bytes / len(posts), our_f1
    for name, shingle in shingles.items():
        yield (
            name,
            max(rates[name]),
            None,
            peer_f1(mixed, truth, shingle, peers.Rensa(_ACCURACY_THRESHOLD, _ACCURACY_BANDS)),
        )

    few, on_redis = posts[: min(_DATASKETCH_POSTS, len(mixed))], lambda: peers.Datasketch(_SPEED_THRESHOLD, server.port)
    rate, used = redis_bytes(server, lambda: peer_rate(few, peers.character_grams, on_redis()))
    in_memory = peers.Datasketch(_ACCURACY_THRESHOLD, None)
    yield (
        f"datasketch on Redis ({len(few):,} posts)",
        rate,
        used / len(few),
        peer_f1(mixed, truth, peers.character_grams, in_memory),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", nargs="?", help="JSON Lines with id, text and created_at, in time order")
    parser.add_argument("--posts", type=int, default=150_000, help="how many to generate")
    parser.add_argument("--words", type=int, default=14, help="the mean length of a generated post")
    options = parser.parse_args()
    posts = streams.read_posts(options.file) if options.file else streams.generated(options.posts, options.words)
    print(f"{len(posts):,} posts from {options.file or 'a generated stream'}; the best of {_ROUNDS} rounds")
    print(f"{'':36}{'posts/s':>9}{'Streamer is':>13}{'Redis B/post':>14}{'F1, planted':>13}")
    with tempfile.TemporaryDirectory() as folder, RedisServer(Path(folder) / "redis") as server:
        ours = None
        for name, rate, memory, accuracy in compare(posts, Path(folder), server):
            ours = ours or rate
            print(
                f"{name:36}{rate:9,.0f}{ours / rate:12.2f}x{f'{memory:,.0f}' if memory else '-':>14}{accuracy:13.3f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
