"""Where no cap is hit, the order of arrival and the size of batches decide nothing."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from streamer.copies.tracer import Tracer
from streamer.records import Delete, DeleteAuthor, Post
from streamer.times import SECOND
from tests.support.posts import START, final_events, in_batches, mutating_stream, results


def capped(*tracers):
    return any(name.startswith("cap_") for tracer in tracers for name in tracer.store.counts())


@settings(max_examples=60)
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


@settings(max_examples=60)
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
    posts = [*mutating_stream(pick, 24), Delete("3"), Delete("8")]
    alone, namespace = Tracer(new_store()), f"race-{random.SystemRandom().getrandbits(64)}"
    alone.process(posts)
    racers = [Tracer(new_store(namespace=namespace)) for _ in range(3)]
    shares = [list(in_batches(pick, posts[turn::3])) for turn in range(3)]
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(lambda racer, share: [racer.process(batch) for batch in share], racers, shares))
    assume(not capped(alone, racers[0]))
    assert results(racers[0]) == results(alone)
