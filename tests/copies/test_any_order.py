"""Where no cap is hit, the order of arrival and the size of batches decide nothing."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from streamer.copies.tracer import Tracer
from streamer.records import Delete, DeleteAuthor, Post
from streamer.times import SECOND
from tests.support.posts import START, final_events, gibberish, post, results


def mutating_stream(pick, size):
    """Texts that are copied, edited, cut, stitched and reposted, many of them within the same second."""
    posts = []
    for number in range(size):
        words, other = (pick.choice(posts).text.split() if posts else [] for _ in range(2))
        way, fields = pick.choice(["new", "new", "same", "edit", "cut", "stitch", "repost"]), {}
        if way == "new" or len(words) < 8:
            words = gibberish(pick.random(), pick.choice([10, 16, 34])).split()
        elif way == "edit":
            words[pick.randrange(len(words))] = gibberish(pick.random(), 1)
        elif way == "cut":
            words = words[pick.randrange(len(words) // 2) :][: pick.randrange(8, 20)]
        elif way == "stitch":
            words = words[:16] + other[-16:]
        elif way == "repost":
            original = pick.choice([earlier for earlier in posts if earlier.repost_of is None])
            words, fields = pick.choice([[], original.text.split()]), {"repost_of": original.id}
        posts.append(post(number, " ".join(words), number // 2, pick.choice("abcdef"), **fields))
    return posts


def in_batches(pick, records):
    while records:
        size = pick.choice([1, 1, 2, 5, 20])
        yield records[:size]
        records = records[size:]


def capped(*tracers):
    return any(name.startswith("cap_") for tracer in tracers for name in tracer.store.counts())


@settings(max_examples=100)
@given(st.integers(0, 10**9))
def test_a_shuffled_stream_ends_like_an_ordered_one(new_store, seed):
    pick = random.Random(seed)
    posts = mutating_stream(pick, 24)
    ordered, shuffled = Tracer(new_store()), Tracer(new_store())
    ordered.process(posts)
    reported = {}
    for batch in in_batches(pick, pick.sample(posts + posts[:4], len(posts) + 4)):
        outcome = shuffled.process(batch)
        for event in outcome.copies + outcome.revisions:
            assert event.revision >= reported.get(event.post_id, event).revision
            reported[event.post_id] = event
    assume(not capped(ordered, shuffled))
    assert results(shuffled) == results(ordered)
    standing = {post_id: (event.revision, event.kind) for post_id, event in reported.items() if event.matches}
    assert standing == {post_id: (event.revision, event.kind) for post_id, event in final_events(shuffled).items()}


@settings(max_examples=100)
@given(st.integers(0, 10**9))
def test_deletions_and_edits_leave_what_the_remaining_posts_alone_would(new_store, seed):
    pick = random.Random(seed)
    posts = mutating_stream(pick, 24)
    deleted = {doomed.id for doomed in pick.sample(posts, 4)}
    edits = [
        Post(old.id, pick.choice(posts).text + " edited", old.created_at, old.author, edited_at=START + 99 * SECOND)
        for old in pick.sample([one for one in posts if one.repost_of is None], 2)
    ]
    remaining = {one.id: one for one in posts + edits if one.id not in deleted and one.author != "a"}
    clean, changed = Tracer(new_store()), Tracer(new_store())
    clean.process(list(remaining.values()))
    records = [*posts, *edits, *map(Delete, sorted(deleted)), DeleteAuthor("a")]
    for batch in in_batches(pick, pick.choice([records, pick.sample(records, len(records))]) + posts):
        changed.process(batch)
    assume(not capped(clean, changed))
    assert results(changed) == results(clean)


@pytest.mark.on_server_and_cluster
@settings(max_examples=15)
@given(st.integers(0, 10**9))
def test_tracers_that_race_end_like_one_alone(new_store, seed):
    pick = random.Random(seed)
    posts = mutating_stream(pick, 24) + [Delete("3"), Delete("8")]
    alone, namespace = Tracer(new_store()), f"race-{random.SystemRandom().getrandbits(64)}"
    alone.process(posts)
    racers = [Tracer(new_store(namespace=namespace)) for _ in range(3)]
    shares = [list(in_batches(pick, posts[turn::3])) for turn in range(3)]
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(lambda racer, share: [racer.process(batch) for batch in share], racers, shares))
    assume(not capped(alone, racers[0]))
    assert results(racers[0]) == results(alone)
