"""Accuracy and scale of topic finding.

usage: python -m benchmarks.topics accuracy [LABELLED.jsonl[.gz] ...]
       python -m benchmarks.topics hidden [TOPICS.jsonl[.gz] CHATTER.jsonl[.gz]]
       python -m benchmarks.topics stories [LABELLED.jsonl[.gz] ...]
       python -m benchmarks.topics scale [POSTS.jsonl[.gz]]
       python -m benchmarks.topics replay [POSTS.jsonl[.gz]]

A labelled post has a `label`, which is null for chatter. Without files, the posts are generated. Times are CPU seconds.
"""

import gzip
import json
import random
import resource
import statistics
import sys
import time
from collections import Counter, defaultdict
from itertools import accumulate
from math import inf, log

from streamer.readers.files import read_files
from streamer.records import Delete, Post
from streamer.times import HOUR, SECOND, from_datetime
from streamer.topics.finder import find_topics, standing_posts
from streamer.topics.settings import TopicSettings

MODELS = {"linear": TopicSettings(), "quadratic": TopicSettings(topic_model="quadratic")}
HIDDEN_TOPICS, HIDDEN_POSTS, DRAWS = 26, 20, 20
BATCH = 20_000
WARM_UP = 30 * HOUR


def generated(count, seed=1):
    """Posts and their labels, one every 10 s: chatter of Zipfian words, and stories of all sizes that come and go."""
    pick = random.Random(seed)
    words = ["".join(pick.choices("bcdfghjklmnpqrtvwxz", k=7)) for _ in range(50_000)]
    zipf = list(accumulate(1 / (rank + 30) for rank in range(len(words))))
    story_zipf = list(accumulate(1 / (rank + 1) for rank in range(30)))
    posts, labels, running = [], [], []
    for number in range(count):
        if number % 200 == 0:
            running = [*running[-5:], (str(number), pick.sample(words[2000:], 30), pick.paretovariate(1.5))]
        text, label = pick.choices(words, cum_weights=zipf, k=pick.randint(4, 9)), None
        if pick.random() < 0.5:
            label, own, _ = pick.choices(running, [weight for *_, weight in running])[0]
            text[2:] = pick.choices(own, cum_weights=story_zipf, k=pick.randint(3, 7))
        posts.append(Post(str(number), " ".join(text), (1_700_000_000 + 10 * number) * SECOND))
        labels.append(label)
    return posts, labels


def read_posts(path):
    with read_files([path]) as reading:
        return standing_posts(record for batch in reading.batches(BATCH) for record in batch)


def read_labelled(path):
    with (gzip.open if path.endswith(".gz") else open)(path, "rt", encoding="utf-8") as lines:
        labels = {str(row["id"]): row["label"] for row in map(json.loads, lines)}
    posts = read_posts(path)
    return posts, [labels[post.id] for post in posts]


def timed(work, *arguments):
    started = time.process_time()
    return work(*arguments), time.process_time() - started


def scores(posts, labels, topics):
    """NMI and B³ of the labelled posts, where one in no topic is a cluster of its own; and the chatter in topics."""
    topic_of = {post_id: topic.topic_id for topic in topics for post_id in topic.post_ids}
    labelled = list(zip(posts, labels, strict=True))
    pairs = [(label, topic_of.get(post.id, (post.id,))) for post, label in labelled if label is not None]
    chatter = [post.id in topic_of for post, label in labelled if label is None]
    true, found, both = Counter(label for label, _ in pairs), Counter(topic for _, topic in pairs), Counter(pairs)
    h_true, h_found, h_both = (-sum(n * log(n / len(pairs)) for n in c.values()) for c in (true, found, both))
    precision = sum(n * n / found[topic] for (_, topic), n in both.items()) / len(pairs)
    recall = sum(n * n / true[label] for (label, _), n in both.items()) / len(pairs)
    nmi, b3 = 2 - 2 * h_both / (h_true + h_found), 2 * precision * recall / (precision + recall)
    return f"NMI {nmi:.3f}, B³ {b3:.3f}" + (f", {statistics.mean(chatter):.1%} of chatter" if chatter else "")


def accuracy(*paths):
    for name in paths or [None]:
        posts, labels = read_labelled(name) if name else generated(30_000)
        for model, settings in MODELS.items():
            topics, seconds = timed(find_topics, posts, settings)
            print(f"{name or 'generated'}, {model}: {scores(posts, labels, topics)}, {seconds:.1f} s")


def hidden(topics_path=None, chatter_path=None):
    """How many small topics, hidden in chatter, come out with an F1 of at least 0.5."""
    sources = [read_labelled(path) if path else generated(26_000) for path in (topics_path, chatter_path)]
    by_label = defaultdict(list)
    for post, label in zip(*sources[0], strict=True):
        by_label[label].append(Post(f"hidden-{post.id}", post.text))
    chatter = [post for post, label in zip(*sources[1], strict=True) if label is None]
    large = [posts for label, posts in by_label.items() if label is not None and len(posts) >= HIDDEN_POSTS]
    counts = []
    for pick in map(random.Random, range(100, 100 + DRAWS)):
        groups = [pick.sample(posts, HIDDEN_POSTS) for posts in pick.sample(large, HIDDEN_TOPICS)]
        posts = chatter + [post for group in groups for post in group]
        pick.shuffle(posts)
        found = [set(topic.post_ids) for topic in find_topics(posts, TopicSettings(topic_depth=0))]
        wanted = [{post.id for post in group} for group in groups]
        counts.append(sum(any(4 * len(ids & got) >= len(ids) + len(got) for got in found) for ids in wanted))
    print(f"{statistics.mean(counts):.1f} of {HIDDEN_TOPICS} (sd {statistics.stdev(counts):.1f}) in {DRAWS} draws")


def stories(*paths):
    """How early a stream's stories are announced, and how much of each its first topic holds. Decoys are no stories."""
    from streamer.copies.tracer import Tracer
    from streamer.jobs.opening import open_store
    from streamer.store.settings import UNLIMITED, StoreSettings
    from streamer.topics.monitor import TopicMonitor
    from tests.support.members import topic_members

    seen, purity, recall, others = [], [], [], Counter()
    for path in paths or [None]:
        posts, labels = read_labelled(path) if path else generated(30_000)
        label_of, waiting = {post.id: label for post, label in zip(posts, labels, strict=True)}, defaultdict(list)
        for post, label in zip(posts, labels, strict=True):
            if label and not label.startswith("decoy:"):
                waiting[label].append(post.time)
        with open_store(StoreSettings(), UNLIMITED) as store:
            Tracer(store).process(posts)
            for event in (event for event in TopicMonitor(store).finish() if event.event == "emerged"):
                label, at = statistics.mode(map(label_of.get, event.example_ids)), from_datetime(event.at)
                if times := waiting.pop(label, None):
                    members = [label_of[post.id] for post in topic_members(store, event.topic_id)]
                    seen.append(sum(time <= at for time in times))
                    purity.append(members.count(label) / len(members))
                    recall.append(members.count(label) / len(times))
                elif at > posts[0].time + WARM_UP:
                    others["false" if label is None else "decoy" if label.startswith("decoy:") else "repeated"] += 1
        seen += [inf] * len(waiting)
    print(
        f"{len(purity)} of {len(seen)} announced; median at post {statistics.median_low(seen)};"
        f" {sum(post <= 20 for post in seen)} by the 20th; purity {statistics.mean(purity):.3f};"
        f" recall {statistics.mean(recall):.3f}; {dict(others)}"
    )


def scale(path=None):
    posts = read_posts(path) if path else generated(500_000)[0]
    for model, settings in MODELS.items():
        for count in sorted({min(100_000, len(posts)), len(posts)}):
            topics, seconds = timed(find_topics, posts[:count], settings)
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
            print(f"{model}, {count:,} posts: {len(topics):,} topics in {seconds:.1f} s; peak so far {peak:.2f} GB")


def replay(path=None):
    """Traces the posts into a private store, then times the monitor on it, and what deletions cost."""
    from streamer.copies.tracer import Tracer
    from streamer.jobs.opening import open_store
    from streamer.store.settings import UNLIMITED, StoreSettings
    from streamer.store.tables import in_parts
    from streamer.topics.monitor import TopicMonitor
    from streamer.topics.queries import list_topics

    posts = read_posts(path) if path else generated(100_000)[0]
    with open_store(StoreSettings(), UNLIMITED) as store:
        store.keeps_feed, tracer, monitor, events, seconds = False, Tracer(store), TopicMonitor(store), [], 0
        for batch in in_parts(posts, BATCH):
            tracer.process(batch)
            found, spent = timed(monitor.catch_up, store.state().newest)
            events, seconds = events + found, seconds + spent
        found, spent = timed(monitor.finish)
        kinds = dict(Counter(event.event for event in events + found))
        print(f"{len(posts):,} posts: {store.counts()['topic_runs']:,} runs in {seconds + spent:.1f} s; {kinds}")
        tracer.process([Delete(post.id) for post in posts[::100]])
        listing, purging = timed(lambda: list_topics(store, order="size"))[1], timed(monitor.finish)[1]
        print(f"with 1% deleted: the largest topics in {listing * 1000:.0f} ms, and a purge in {purging * 1000:.0f} ms")


if __name__ == "__main__":
    benchmarks = {benchmark.__name__: benchmark for benchmark in (accuracy, hidden, stories, scale, replay)}
    if len(sys.argv) < 2 or sys.argv[1] not in benchmarks:
        sys.exit(__doc__)
    benchmarks[sys.argv[1]](*sys.argv[2:])
