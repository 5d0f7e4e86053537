"""How quickly `streamer serve` answers on a large store, and what the report costs.

usage: python -m benchmarks.api [POSTS.jsonl[.gz]]      (by default 500,000 generated posts, and the demo's)
"""

import http.client
import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from urllib.parse import quote, urlencode

from benchmarks import streams
from streamer.copies.tracer import Tracer
from streamer.jobs.demo_stream import generated_posts
from streamer.readers.messages import encode_record
from streamer.records import Post
from streamer.store.settings import StoreSettings
from streamer.store.store import open_store
from streamer.times import SECOND
from streamer.web.report import write_report
from tests.support.posts import DAM
from tests.support.redis_servers import RedisServer, free_port, wait_until

STREAMER = [sys.executable, "-m", "streamer"]
REQUESTS = 100
VIRAL_POSTS = 100_000


class Client:
    """One request at a time, on one connection."""

    def __init__(self, port):
        self._connection = http.client.HTTPConnection("127.0.0.1", port)

    def ask(self, path, body=None):
        self._connection.request("POST" if body else "GET", path, body and json.dumps(body).encode())
        answer = self._connection.getresponse()
        content = answer.read()
        if answer.status != 200:
            raise RuntimeError(f"{path}: {answer.status} {content}")
        return content

    def json(self, path):
        return json.loads(self.ask(path))

    def is_up(self):
        try:
            return self.ask("/healthz")
        except ConnectionError:
            self._connection.close()
            return False


@contextmanager
def served(settings):
    port = free_port()
    where = "--redis", settings.redis, "--namespace", settings.namespace
    with subprocess.Popen([*STREAMER, "serve", *where, "--port", str(port)]) as server:
        try:
            client = Client(port)
            wait_until(client.is_up)
            yield client
        finally:
            server.terminate()


def add_viral_cascade(tracer):
    """One text from many accounts, a second apart up to the newest post. It is watched, and one in 100 is edited."""
    tracer.watchlist.add(DAM, "viral")
    first, words = tracer.store.state().newest - VIRAL_POSTS * SECOND, DAM.split()
    edited = [" ".join([*words[: 4 + n % 8], f"word{n}x", *words[5 + n % 8 :]]) for n in range(VIRAL_POSTS // 100)]
    posts = [
        Post(f"viral-{n}", edited[n // 100] if n % 100 == 99 else DAM, first + n * SECOND, f"account{n}")
        for n in range(VIRAL_POSTS)
    ]
    for start in range(0, VIRAL_POSTS, 20_000):
        tracer.process(posts[start : start + 20_000])


def questions(client, posts):
    """For each kind of request, the paths (and bodies) to take turns with."""
    viral, *largest = (
        f"/api/cascades/{one['cascade_id']}" for one in client.json("/api/cascades?limit=101")["cascades"]
    )
    topics = [one["topic_id"] for one in client.json("/api/topics?order=size&limit=20")["topics"]]
    times = sorted(one["first_at"] for one in client.json("/api/cascades?limit=200")["cascades"])
    ranges = [urlencode({"since": since, "until": until}) for since, until in pairwise(times)]
    return {
        "cascades": ["/api/cascades", "/api/cascades?order=latest"],
        "cascades by time": [
            f"/api/cascades?order={order}&{within}" for within in ranges for order in ("size", "latest")
        ],
        "cascades by kind and size": [
            f"/api/cascades?order=latest&kind={kind}&min_size=20" for kind in ("edited", "reposted")
        ],
        "a large cascade": largest,
        "its posts": [f"{path}/posts" for path in largest],
        f"a cascade of {VIRAL_POSTS:,}": [viral],
        "its posts, of a kind": [f"{viral}/posts?kind={kind}" for kind in ("exact", "near", "repost")],
        "a post": [f"/api/posts/{quote(str(post['id']))}" for post in posts],
        "search": [("/api/search", {"text": f"so true: {post['text']} wow"}) for post in posts],
        "topics": ["/api/topics", "/api/topics?order=size"],
        "a large topic": [f"/api/topics/{topic_id}" for topic_id in topics],
        "accounts": ["/api/accounts", "/api/accounts?strongest=true&limit=400"],
        "watchlist hits": ["/api/watchlist/hits"],
        "overview of an hour, a day, a week": [f"/api/overview?span={span}" for span in ("1h", "24h", "7d")],
        "overview of everything": ["/api/overview?span=all"],
    }


def measure_api(settings, posts):
    print(
        f"| request ({REQUESTS} of each) | median, ms | 95th percentile, ms | largest answer, kB |\n|---|--:|--:|--:|"
    )
    with served(settings) as client:
        wait_until(lambda: not client.json("/api/accounts")["pending"], 300)
        for name, requests in questions(client, posts).items():
            took, sizes = [], []
            for turn in range(REQUESTS if requests else 0):
                request = requests[turn % len(requests)]
                started = time.perf_counter()
                sizes.append(len(client.ask(*request) if isinstance(request, tuple) else client.ask(request)))
                took.append((time.perf_counter() - started) * 1000)
            if took:
                slow = statistics.quantiles(took, n=20)[-1]
                print(f"| {name} | {statistics.median(took):.1f} | {slow:.1f} | {max(sizes) / 1000:.0f} |", flush=True)


def measure_report(tracer, path):
    started = time.perf_counter()
    write_report(tracer, path)
    took, posts = time.perf_counter() - started, tracer.store.counts()["posts"]
    print(
        f"Report on {posts:,} posts, with its network: {took:.1f} s, {path.stat().st_size / 1e6:.1f} MB\n", flush=True
    )


def main(path=None):
    posts = streams.read_posts(path) if path else streams.generated(500_000)
    with tempfile.TemporaryDirectory() as name, RedisServer(Path(name) / "redis") as redis:
        folder, settings = Path(name), StoreSettings(redis=redis.url)
        if not path:  # the demo's stream brings topics and a network, which invented words have none of
            posts += (json.loads(encode_record(post)) | {"id": f"demo-{post.id}"} for post in generated_posts())
        source = streams.write_posts(folder / "posts.jsonl", posts)
        subprocess.run(
            [*STREAMER, "run", source, "--redis", redis.url, "--out", folder / "out"], check=True, capture_output=True
        )
        posts = random.Random(1).sample(posts, REQUESTS)
        with open_store(settings) as store:
            measure_report(Tracer(store), folder / "report.html")
            add_viral_cascade(Tracer(store))
        measure_api(settings, posts)


if __name__ == "__main__":
    main(*sys.argv[1:])
