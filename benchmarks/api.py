"""How quickly `streamer serve` answers on a large store while posts are written to it, and what the report costs.

The store has the file's posts, filled up with generated ones, and a generated cascade of a twentieth of its size.
"""

import argparse
import http.client
import json
import multiprocessing
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager, nullcontext
from itertools import count, pairwise
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, urlencode

import redis

from benchmarks import streams
from streamer.copies.tracer import Tracer
from streamer.jobs.demo_stream import generated_posts
from streamer.jobs.opening import open_store
from streamer.readers.messages import encode_record
from streamer.records import Post
from streamer.store.settings import StoreSettings
from streamer.times import SECOND
from streamer.web.report import write_report
from tests.support.posts import DAM, gibberish
from tests.support.redis_servers import RedisServer, free_port, wait_until

STREAMER = [sys.executable, "-m", "streamer"]
KINDS_OF_ACCOUNT = "press", "party", "fan", "shop", "unknown"
NOT_TIMED = {"GET /api/events", "POST /api/search/meaning"}  # one never ends, and the other needs the model


class Request(NamedTuple):
    path: str
    body: object = None
    method: str = "GET"


class Client:
    """One request at a time, on one connection."""

    def __init__(self, port):
        self._connection = http.client.HTTPConnection("127.0.0.1", port)

    def ask(self, path, body=None, method="GET"):
        self._connection.request(method, path, body and json.dumps(body).encode())
        answer = self._connection.getresponse()
        content = answer.read()
        if answer.status != 200:
            raise RuntimeError(f"{path}: {answer.status} {content}")
        return content

    def json(self, *request):
        return json.loads(self.ask(*request))

    def hang_up(self):
        """After a pause, in which the server may have. The next request connects again."""
        self._connection.close()

    def is_up(self):
        try:
            return self.ask("/healthz")
        except ConnectionError:
            self.hang_up()
            return False


@contextmanager
def served(settings):
    port = free_port()
    where = "--redis", settings.redis, "--namespace", settings.namespace
    with subprocess.Popen([*STREAMER, "serve", *where, "--port", str(port)]) as server:
        try:
            client = Client(port)
            wait_until(client.is_up, 300)
            yield client
        finally:
            server.terminate()


def write_for_ever(settings, rate, started):
    """A batch a second, dated just after the newest post."""
    texts = [post["text"] for post in streams.generated(100 * rate, seed=2)]
    with open_store(settings) as store:
        tracer, first = Tracer(store), store.state().newest
        for batch in count():
            began, numbers = time.monotonic(), range(batch * rate, (batch + 1) * rate)
            posts = [
                Post(f"live-{first}-{n}", texts[n % len(texts)], first + n * SECOND // rate, f"u{n % 5000}")
                for n in numbers
            ]
            tracer.process(posts, posts[-1].time)
            started.set()
            time.sleep(max(0, began + 1 - time.monotonic()))


@contextmanager
def writing(settings, rate):
    processes = multiprocessing.get_context("spawn")
    writer = processes.Process(target=write_for_ever, args=(settings, rate, started := processes.Event()))
    writer.start()
    try:
        started.wait(300)
        yield
        if not writer.is_alive():
            raise RuntimeError("the writer stopped")
    finally:
        writer.terminate()


def add_viral_cascade(tracer, size):
    """One text from many accounts, a second apart up to the newest post. It is watched, and one in 100 is edited."""
    tracer.watchlist.add(DAM, "viral")
    first, words = tracer.store.state().newest - size * SECOND, DAM.split()
    edited = [" ".join([*words[: 4 + n % 8], f"word{n}x", *words[5 + n % 8 :]]) for n in range(size // 100)]
    posts = [
        Post(f"viral-{n}", edited[n // 100] if n % 100 == 99 else DAM, first + n * SECOND, f"account{n}")
        for n in range(size)
    ]
    for start in range(0, size, 20_000):
        tracer.process(posts[start : start + 20_000])


def paths(client, listing, name, key):
    """Of each thing in a list."""
    return [f"{listing.partition('?')[0]}/{quote(one[key])}" for one in client.json(listing)[name]]


def cascade_questions(client, ranges):
    viral, *largest = paths(client, "/api/cascades?limit=101", "cascades", "cascade_id")
    orders = [f"/api/cascades?order={order}" for order in ("size", "copies", "authors", "latest")]
    return {
        "cascades": orders,
        "cascades by time": [f"{path}&{within}" for within in ranges for path in orders],
        "cascades by a kept value": [f"{path}&where=side={kind}" for kind in KINDS_OF_ACCOUNT for path in orders],
        "cascades by kind and size": [f"{orders[-1]}&kind={kind}&min_size=20" for kind in ("edited", "reposted")],
        "a large cascade": largest,
        "its posts": [f"{path}/posts" for path in largest],
        "the largest cascade": [viral],
        "its posts, of a kind": [f"{viral}/posts?{kind}" for kind in ("kind=near", "only=copies", "only=edits")],
    }


def post_questions(posts, ranges):
    words = [max(re.findall(r"\w+", post["text"]) or ["the"], key=len) for post in posts]
    return {
        "a post": [f"/api/posts/{quote(str(post['id']))}" for post in posts],
        "search for a text": [Request("/api/search", {"text": f"so true: {post['text']}"}, "POST") for post in posts],
        "search for a word": [f"/api/posts?q={quote(word)}" for word in ["the", *words[:19]]],
        "posts by time": [f"/api/posts?{within}" for within in ranges],
        "sending a post": [
            Request(
                "/api/posts", {"id": f"sent-{n}", "text": gibberish(n), "created_at": posts[0]["created_at"]}, "POST"
            )
            for n in range(100)
        ],
    }


def account_questions(client, ranges):
    authors = paths(client, "/api/authors?order=posts", "authors", "author")
    groups = paths(client, "/api/groups?limit=20", "groups", "group_id")
    edges = client.json("/api/accounts")["edges"]
    orders = [f"/api/authors?order={order}" for order in ("originated", "was_copied", "copies", "posts")]
    return {
        "accounts": orders,
        "accounts by time": [f"{path}&{within}" for within in ranges for path in orders],
        "an account": authors,
        "its posts and cascades": [
            f"/api/{name}?author={path.split('/')[-1]}" for path in authors for name in ("posts", "cascades")
        ],
        "columns": ["/api/columns"],
        "flows": ["/api/flows?by=side"],
        "flows by time": [f"/api/flows?by=side&{within}" for within in ranges],
        "groups": ["/api/groups"],
        "a group": [path + part for path in groups for part in ("", "/members", "/bursts", "/posts")],
        "the network": ["/api/accounts", "/api/accounts?thinned=true&limit=400"],
        "a link of it": [
            f"/api/accounts/edge?{urlencode({end: one[end] for end in ('source', 'target')})}" for one in edges
        ],
    }


def stream_questions(client):
    topics = paths(client, "/api/topics?order=size&limit=20", "topics", "topic_id")
    return {
        "topics": ["/api/topics", "/api/topics?order=size"],
        "a large topic": topics,
        "its lists": [f"{path}/{part}" for path in topics for part in ("posts", "cascades")],
        "overview of an hour, a day, a week": [f"/api/overview?span={span}" for span in ("1h", "24h", "7d")],
        "overview of everything": ["/api/overview?span=all"],
        "status, health, metrics": ["/api/status", "/healthz", "/metrics"],
    }


def lead_questions(client, posts):
    """The store has no sentence model, so its echoes are empty."""
    viral = f"/api/watchlist/{client.json('/api/watchlist', {'text': DAM}, 'POST')['watch_id']}"
    cascades = paths(client, "/api/cascades?limit=20", "cascades", "cascade_id")
    spare = [{"text": gibberish(f"spare {n}")} for n in range(100)]
    added = [client.json("/api/watchlist", entry, "POST")["watch_id"] for entry in spare]
    return {
        "the watchlist and its hits": ["/api/watchlist", "/api/watchlist/hits"],
        "an entry with many hits": [viral, f"{viral}/hits"],
        "removing an entry": [Request(f"/api/watchlist/{watch_id}", None, "DELETE") for watch_id in added],
        "adding an entry": [Request("/api/watchlist", entry, "POST") for entry in spare],
        "adding a file of one": [Request("/api/watchlist/file?name=claims.jsonl", one, "POST") for one in spare],
        "echoes": [
            "/api/meaning",
            f"/api/echoes/posts/{quote(str(posts[0]['id']))}",
            *(path.replace("/api/", "/api/echoes/") for path in cascades),
        ],
    }


def desk_questions(client):
    alerts = paths(client, "/api/alerts?status=open&limit=20", "alerts", "alert_id")
    spare = [{"account": f"account{n}"} for n in range(20)]
    muted = [client.json("/api/mutes", one, "POST")["mute_id"] for one in spare]
    return {
        "the queue of alerts": ["/api/alerts?status=open"],
        "an alert": alerts,
        "a note on one": [Request(path, {"note": "Seen"}, "POST") for path in alerts],
        "mutes, audit, the caller": ["/api/mutes", "/api/audit", "/api/me"],
        "unmuting and muting again": [
            request
            for one, mute_id in zip(spare, muted, strict=True)
            for request in (Request(f"/api/mutes/{mute_id}", None, "DELETE"), Request("/api/mutes", one, "POST"))
        ],
    }


def questions(client, posts):
    """For each kind of request, those to take turns with."""
    times = sorted({one["first_at"] for one in client.json("/api/cascades?limit=200")["cascades"]})
    ranges = [urlencode({"since": since, "until": until}) for since, until in pairwise(times[::10])]
    ranges += [urlencode({"since": since}) for since in times[::40]]
    random.Random(1).shuffle(ranges)
    kinds = cascade_questions(client, ranges) | post_questions(posts, ranges) | account_questions(client, ranges)
    kinds |= stream_questions(client) | desk_questions(client) | lead_questions(client, posts)
    return {
        name: [Request(one) if isinstance(one, str) else one for one in requests] for name, requests in kinds.items()
    }


def untimed_routes(client, asked):
    routes = client.json("/openapi.json")["paths"]
    seen = {f"{request.method} {request.path.partition('?')[0]}" for request in asked}
    named = {f"{method.upper()} {path}" for path, methods in routes.items() for method in methods} - NOT_TIMED
    return sorted(
        name for name in named if not any(re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", name), one) for one in seen)
    )


def measure_api(settings, posts, turns, rate):
    with served(settings) as client:
        started = time.perf_counter()
        client.ask("/api/cascades")
        print(f"The first list of cascades came {time.perf_counter() - started:.1f} s after the server was up\n")
        wait_until(lambda: not client.json("/api/accounts")["pending"], 600)
        kinds = questions(client, posts)
        print(
            f"| request ({turns} of each) | median, ms | 95th percentile, ms | largest answer, kB |\n|---|--:|--:|--:|"
        )
        with writing(settings, rate) if rate else nullcontext():
            client.hang_up()
            for name, requests in kinds.items():
                took, sizes = [], []
                for turn in range(turns if requests else 0):
                    started = time.perf_counter()
                    sizes.append(len(client.ask(*requests[turn % len(requests)])))
                    took.append((time.perf_counter() - started) * 1000)
                if took:
                    median, slow = statistics.median(took), statistics.quantiles(took, n=20, method="inclusive")[-1]
                    print(f"| {name} | {median:.0f} | {slow:.0f} | {max(sizes) / 1000:.0f} |", flush=True)
        if missing := untimed_routes(client, [request for requests in kinds.values() for request in requests]):
            print(f"\nNot timed: {', '.join(missing)}")


def measure_report(tracer, path):
    started = time.process_time()
    write_report(tracer, path)
    took, posts = time.process_time() - started, tracer.store.counts()["posts"]
    print(
        f"Report on {posts:,} posts, with its groups: {took:.1f} CPU s, {path.stat().st_size / 1e6:.1f} MB\n",
        flush=True,
    )


def input_posts(path, size):
    """The demo's stream brings topics and groups, which invented words have none of."""
    posts = streams.read_posts(path)[:size] if path else []
    posts += (json.loads(encode_record(post)) | {"id": f"demo-{post.id}"} for post in generated_posts())
    posts += (post | {"id": f"filler-{post['id']}"} for post in streams.generated(max(0, size - len(posts))))
    for post in posts:
        post["side"] = KINDS_OF_ACCOUNT[sum(str(post.get("author")).encode()) % len(KINDS_OF_ACCOUNT)]
    return posts


def fill(settings, posts, folder):
    source = streams.write_posts(folder / "posts.jsonl", posts)
    run = ["run", source, "--keep-columns", "side", "--redis", settings.redis, "--out", folder / "out"]
    subprocess.run([*STREAMER, *run], check=True, capture_output=True)
    with open_store(settings) as store:
        measure_report(Tracer(store), folder / "report.html")
        add_viral_cascade(Tracer(store), len(posts) // 2000 * 100)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", help="POSTS.jsonl[.gz]")
    parser.add_argument("--posts", type=int, default=2_000_000)
    parser.add_argument("--rate", type=int, default=1000, help="posts written a second meanwhile; 0 for no writer")
    parser.add_argument("--requests", type=int, default=100, help="of each kind, up to 100")
    parser.add_argument("--redis", help="a server of its own, which it fills only if it is empty")
    options = parser.parse_args()
    posts = input_posts(options.file, options.posts)
    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        settings = StoreSettings(redis=options.redis or stack.enter_context(RedisServer(Path(name) / "redis")).url)
        with redis.Redis.from_url(settings.redis) as server:
            if not server.dbsize():
                fill(settings, posts, Path(name))
        posts = random.Random(1).sample(posts, 100)
        measure_api(settings, posts, options.requests, options.rate)


if __name__ == "__main__":
    main()
