"""The groups: how right, how fast beside the Coordination Network Toolkit, and how the time grows.

usage: python -m benchmarks.groups accuracy [SEED]
       python -m benchmarks.groups growth
       python -m benchmarks.groups toolkit PYTHON [POSTS]     (PYTHON has coordination_network_toolkit installed)
"""

import csv
import random
import re
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from streamer.copies.tracer import Tracer
from streamer.groups.refresh import refresh_groups
from streamer.jobs.files import file_job
from streamer.jobs.opening import open_store
from streamer.store.settings import UNLIMITED, StoreSettings
from streamer.store.tables import in_parts
from streamer.times import SECOND
from tests.groups.society import HOUR, Society, Team, scores, usual_teams
from tests.support.posts import post

POSTS = 100_000
SEED = 1002
SOCIETIES = {
    "usual": lambda seed: Society(seed, POSTS, usual_teams(seed)),
    "times to the minute": lambda seed: Society(seed, POSTS, usual_teams(seed), tick=60),
    "fans of ten idols": lambda seed: Society(seed, POSTS, usual_teams(seed), idols=10),
    "fans within five minutes": lambda seed: Society(seed, POSTS, usual_teams(seed), fans_lag=300),
    "half as many bursts": lambda seed: Society(seed, POSTS, usual_teams(seed, bursts=0.5)),
    "teams of hundreds": lambda seed: Society(seed, POSTS, [Team("link", 500, 15), Team("repost", 400, 20, HOUR, 0.5)]),
    "no teams": lambda seed: Society(seed, POSTS),
}
# Its defaults, but for one process for each core, which is its fastest.
TOOLKIT = """
import os, sys, time
from coordination_network_toolkit import compute_networks as networks, preprocess
def clocks(): return time.perf_counter(), sum(os.times()[:4])
preprocess.preprocess_csv_files(sys.argv[1], [sys.argv[2]])
before = clocks()
for build in (networks.compute_co_retweet_parallel, networks.compute_co_tweet_network,
              networks.compute_co_link_network, networks.compute_co_reply_network):
    build(sys.argv[1], 60, n_threads=os.cpu_count(), min_edge_weight=2)
print(*(after - earlier for earlier, after in zip(before, clocks())))
"""


@contextmanager
def holding(posts):
    with open_store(StoreSettings(), UNLIMITED) as store:
        tracer = Tracer(store)
        for part in in_parts(posts, 20_000):
            tracer.process(part)
        yield store


def timed(store):
    """Wall and CPU seconds, Redis's included, from the stored posts to the saved groups. The best of three."""

    def clocks():
        used = store.connection.call("INFO", "cpu")
        return time.perf_counter(), time.process_time() + used["used_cpu_sys"] + used["used_cpu_user"]

    runs = []
    for _ in range(3):
        before = clocks()
        refresh_groups(store)
        runs.append([after - earlier for earlier, after in zip(before, clocks(), strict=True)])
    return [min(clock) for clock in zip(*runs, strict=True)]


def accuracy(seed=SEED):
    for name, make in SOCIETIES.items():
        with holding((society := make(int(seed))).posts) as store:
            groups = [group.authors for group in refresh_groups(store)[0].listed()]
        found = scores(society.teams, groups) if society.teams else {}
        print(name, f"{sum(map(len, groups))} accounts", *(f"{one} {found[one]:.3f}" for one in found), sep="; ")


def growth():
    def society(times):
        return Society(1, POSTS * times, usual_teams(1, sets=times)).posts

    def viral(times):
        """Five posts, each shared by the same accounts within ten minutes, with times to the minute."""
        pick = random.Random(0)
        return [
            post(f"{k}-{n}", "", 7260 * k + 60 * pick.randrange(10), f"user{n}", repost_of=f"viral{k}")
            for k in range(5)
            for n in range(10_000 * times)
        ]

    for make in society, viral:
        seconds = []
        for times in 1, 10:
            with holding(posts := make(times)) as store:
                seconds.append(timed(store)[1])
            print(f"{make.__name__}, {len(posts):,} posts: {seconds[-1]:.2f} CPU s")
        print(f"ten times the posts take {seconds[1] / seconds[0]:.1f} times as long")


def toolkit(python, path=None):
    def compare(store):
        with tempfile.TemporaryDirectory() as folder:
            _write_for_toolkit(store, table := Path(folder) / "posts.csv")
            command = [python, "-c", TOOLKIT, Path(folder) / "toolkit.db", table]
            printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        for clock, theirs, ours in zip(("wall", "CPU"), map(float, printed.split()[-2:]), timed(store), strict=True):
            print(f"{clock}: the Toolkit's four networks {theirs:.2f} s, the groups {ours:.2f} s: {ours / theirs:.2f}")

    if path:
        with file_job([path]) as job:
            job.trace()
            compare(job.tracer.store)
    else:
        with holding(SOCIETIES["usual"](1).posts) as store:
            compare(store)


def _write_for_toolkit(store, path):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["message_id", "user_id", "username", "repost_id", "reply_id", "message", "timestamp", "urls"])
        for _, row in sorted(store.view().all_posts(), key=lambda held: held[1].time):
            reposted = row.repost_of or (row.wording.hex() if row.role else "")
            links = " ".join(re.findall(r"https?://[^\s?]+", row.text))
            writer.writerow(
                [row.id, row.author, row.author, reposted, row.reply_to, row.text, row.time // SECOND, links]
            )


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    {"accuracy": accuracy, "growth": growth, "toolkit": toolkit}[sys.argv[1]](*sys.argv[2:])
