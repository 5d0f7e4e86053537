"""What a large watchlist adds to the cost of a batch, and what one more entry costs a running process.

python -m benchmarks.watchlist [POSTS [TEXTS]]

The batches are the first POSTS, and the list is the last TEXTS, or else the last POSTS. By default both are generated.
"""

import sys
import time
from collections import Counter
from itertools import islice

from benchmarks.streams import generated, read_posts
from streamer.compiled import use_machine_code
from streamer.copies.tracer import Tracer
from streamer.copies.watchlist import NewEntry
from streamer.jobs.opening import open_store
from streamer.records import Post
from streamer.store.settings import UNLIMITED, StoreSettings
from streamer.store.store import Store
from streamer.times import SECOND

ENTRIES = 50_000
BATCHES = {1: 500, 100: 50, 5000: 4}  # by their size


def cpu_seconds(store):
    """Of this process and of Redis."""
    used = store.connection.call("INFO", "cpu")
    return time.process_time() + used["used_cpu_sys"] + used["used_cpu_user"]


def cost(tracer, batch):
    began = cpu_seconds(tracer.store)
    tracer.process(batch)
    return cpu_seconds(tracer.store) - began


def main(files):
    use_machine_code()
    texts = [[post["text"] for post in read_posts(file)] for file in files] or [
        [post["text"] for post in generated(count, seed=count)] for count in (30_000, 2 * ENTRIES)
    ]
    posts = (Post(str(at), text, (1_700_000_000 + at) * SECOND, f"u{at % 5000}") for at, text in enumerate(texts[0]))
    *listed, last = islice(dict.fromkeys(reversed(texts[-1])), ENTRIES + 1)
    with open_store(StoreSettings(), UNLIMITED) as store:
        plain, watching = Tracer(store), Tracer(Store(store.url, StoreSettings(namespace="watching"), UNLIMITED))
        editor, began = Tracer(watching.store).watchlist, cpu_seconds(store)
        added, _ = editor.add_all([NewEntry(text) for text in listed])
        print(f"adding {len(added):,} entries: {cpu_seconds(store) - began:.1f} s")
        cost(plain, first := list(islice(posts, 1000)))
        print(f"a process's first batch, which indexes them: {cost(watching, first):.1f} s")
        for size, count in BATCHES.items():
            spent = Counter()
            for batch in (list(islice(posts, size)) for _ in range(count)):
                spent.update({tracer: 1000 * cost(tracer, batch) / count for tracer in (plain, watching)})
            without, with_list = spent[plain], spent[watching]
            print(
                f"batch of {size:,}: {without:.2f} ms, and {with_list:.2f} with the list ({with_list / without:.2f}x)"
            )
        editor.add(f"{last} and one more")
        print(f"the batch of 1 after one more entry: {1000 * cost(watching, list(islice(posts, 1))):.1f} ms")
        print(f"{watching.store.counts().get('watchlist_hits', 0):,} hits in {store.counts()['posts']:,} posts")


if __name__ == "__main__":
    main(sys.argv[1:])
