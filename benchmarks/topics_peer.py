"""Streamer and BERTopic side by side, both with their default settings.

usage: python -m benchmarks.topics_peer LABELLED.jsonl[.gz] ...

Needs `pip install bertopic`, which downloads its model on first use. Streamer is timed as a whole process; BERTopic
once it is imported and the posts are in memory.
"""

import json
import sys
import time
from types import SimpleNamespace

from bertopic import BERTopic

from benchmarks.compare import streamer
from benchmarks.topics import read_labelled, scores

OUTLIER = -1


def by_bertopic(posts):
    started = time.perf_counter()
    numbers, _ = BERTopic().fit_transform([post.text for post in posts])
    seconds, members = time.perf_counter() - started, {number: [] for number in numbers}
    for post, number in zip(posts, numbers, strict=True):
        members[number].append(post.id)
    members.pop(OUTLIER, None)
    return seconds, [SimpleNamespace(topic_id=number, post_ids=ids) for number, ids in members.items()]


def by_streamer(path):
    seconds, output = streamer("topics", path)
    return seconds, [SimpleNamespace(**json.loads(line)) for line in output.splitlines()]


if __name__ == "__main__":
    for path in sys.argv[1:] or sys.exit(__doc__):
        posts, labels = read_labelled(path)
        for name, (seconds, topics) in ("Streamer", by_streamer(path)), ("BERTopic", by_bertopic(posts)):
            print(f"{path}, {name}: {scores(posts, labels, topics)}, {len(topics)} topics, {seconds:.1f} s", flush=True)
