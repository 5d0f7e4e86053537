"""What the queue of alerts costs, by the number of alerts: python -m benchmarks.desk [ALERTS]

The posts are generated, 16 for each alert, over a week. The figures are this process's CPU time, without Redis's.
"""

import random
import sys
import time
from collections.abc import Callable

from streamer.copies.tracer import Tracer
from streamer.jobs.opening import open_store
from streamer.records import Post
from streamer.review.mutes import Mutes
from streamer.review.queue import Queue, Verdict
from streamer.review.scout import Scout
from streamer.store.settings import UNLIMITED, StoreSettings
from streamer.store.tables import in_parts
from streamer.times import DAY, SECOND
from streamer.web.answers.alerts import AlertFilter, alert_page


def crowds(count: int) -> list[Post]:
    pick, posts = random.Random(0), list[Post]()
    for number in range(count):
        text = " ".join("".join(pick.choices("bcdfghjkmnpqrstvwxz", k=7)) for _ in range(14))
        start = 19_000 * DAY + 7 * DAY * number // count
        posts += (Post(f"{number}-{at}", text, start + at * SECOND, f"user{number}-{at}") for at in range(16))
    return posts


def timed(name: str, work: Callable[[], object]) -> None:
    started = time.thread_time()
    work()
    print(f"{name:<32}{1000 * (time.thread_time() - started):8.1f} ms")


def main(count: int) -> None:
    with open_store(StoreSettings(), UNLIMITED) as store:
        tracer, posts = Tracer(store), crowds(count)
        scout, mutes = Scout(tracer), Mutes(tracer)
        for part in in_parts(posts[:-160], 5000):
            tracer.process(part)
        timed("first refresh", scout.refresh)
        tracer.process(posts[-160:])
        timed("refresh after ten new alerts", scout.refresh)
        first = alert_page(tracer, AlertFilter()).alerts[0]
        timed("a page of 50", lambda: alert_page(tracer, AlertFilter("open")))
        timed("a decision", lambda: Queue(store).decide(first.alert_id, Verdict("confirmed"), "ada"))
        mutes.mute_text(posts[0].text, "ada")
        timed("refresh after a new mute", scout.refresh)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 5000)
