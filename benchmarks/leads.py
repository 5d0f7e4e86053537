"""Accuracy and cost of claims and echoes, on labelled JSON Lines.

python -m benchmarks.leads claims POSTS CLAIMS [--meaning] [--pad FILE]   a post's `label` lists the claims it makes
python -m benchmarks.leads echoes POSTS                                   a post's `label` is its family, or null
python -m benchmarks.leads speed POSTS
"""

import argparse
import time
from collections import defaultdict
from pathlib import Path
from statistics import mean

from benchmarks.streams import read_posts
from streamer.copies.watchlist import NewEntry
from streamer.jobs.files import file_job
from streamer.jobs.leads import FileLeads
from streamer.leads.echoes import all_echoes
from streamer.leads.meaning.meaning import Meaning
from streamer.leads.settings import DEFAULT_MODEL, MeaningSettings

PADDED_TIMES = 10
POSTS_TIMED = 3000


def claims(options):
    with file_job([options.posts]) as job:
        watchlist, found = job.tracer.watchlist, defaultdict(set)
        leads = FileLeads(job.tracer, [options.claims], MeaningSettings(meaning=options.meaning))
        if options.pad:
            texts, more = (
                [post["text"] for post in read_posts(options.pad)],
                (PADDED_TIMES - 1) * len(watchlist.by_id()),
            )
            watchlist.add_all([NewEntry(text) for text in texts[:: max(1, len(texts) // more)][:more]])
        job.trace()
        leads.finish()
        entries = watchlist.by_id()
        for _, post, hit in watchlist.hits.listed():
            found[post.id].add(entries[hit.watch_id].label)
    posts = read_posts(options.posts)
    right = mean(not found[post["id"]].isdisjoint(post["label"]) for post in posts if post["label"])
    alarms = mean(bool(found[post["id"]]) for post in posts if not post["label"])
    print(f"{len(entries):,} entries: {right:.1%} found, {1000 * alarms:.2f} alarms in 1,000 unrelated posts")


def echoes(options):
    with file_job([options.posts]) as job:
        job.trace()
        Meaning(job.tracer, DEFAULT_MODEL).complete()
        copied = {
            event.post_id: [match.source_id for match in event.matches] for part in job.copies() for event in part
        }
        echoed = defaultdict(list)
        for echo in all_echoes(job.tracer.store):
            echoed[echo.post.id].append(echo.source.id)
    posts, seen, outcomes = read_posts(options.posts), set(), defaultdict(list)
    family = {post["id"]: post["label"] for post in posts}
    for post in posts:
        if post["label"] is None:
            outcomes[f"{post['kind']}, with an echo"].append(bool(echoed[post["id"]]))
        elif post["label"] in seen:
            sources = echoed[post["id"]] + copied.get(post["id"], [])
            outcomes[f"{post['kind']}, linked to its family"].append(post["label"] in map(family.get, sources))
        seen.add(post["label"])
    for name, flags in sorted(outcomes.items()):
        print(f"{name}: {mean(flags):.1%} of {len(flags):,}")


def speed(options):
    with file_job([options.posts]) as job:
        job.trace()
        meaning, store = Meaning(job.tracer, DEFAULT_MODEL), job.tracer.store
        wordings = list(meaning.lacking(next(meaning.stored_posts(POSTS_TIMED))))
        began = time.process_time()
        meaning.embed(wordings)
        sum(meaning.linker.steps())
        print(f"{len(wordings) / (time.process_time() - began):.0f} wordings a CPU second, embedded and linked")
        keys = [key for key in store.connection.scan(store.keys.everything) if b"+meaning:" in key]
        size = sum(store.connection.call("MEMORY", "USAGE", key, "SAMPLES", 0) for key in keys)
        print(f"{size / len(wordings):.0f} bytes a wording in Redis")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["claims", "echoes", "speed"])
    parser.add_argument("posts", type=Path)
    parser.add_argument("claims", type=Path, nargs="?")
    parser.add_argument("--meaning", action="store_true")
    parser.add_argument("--pad", type=Path, help="other texts, with which the list is made ten times as long")
    options = parser.parse_args()
    {"claims": claims, "echoes": echoes, "speed": speed}[options.what](options)
