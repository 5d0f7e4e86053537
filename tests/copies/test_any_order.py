"""Where no cap is hit, the order of arrival and the size of batches decide nothing."""

import random
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from streamer.copies.cascades.reading import Cascades
from streamer.copies.matching import candidates
from streamer.copies.tracer import Tracer
from streamer.records import Delete, DeleteAuthor, Post
from streamer.store import backlog
from streamer.times import SECOND
from tests.support.members import cascade_members
from tests.support.posts import START, final_events, in_batches, mutating_stream, results

seeds = st.integers(0, 10**9)


def in_steps_of(rows):
    """With few rows to a commit, every change that spreads goes through the backlog."""
    return patch.multiple(backlog, ROWS_PER_COMMIT=rows, _SMALLEST_PAGE=1)


@pytest.fixture(autouse=True)
def roomy_keys():
    """A full key has forgotten wordings that a late post or a deletion could need. test_line.py has the caps small."""
    with patch.multiple(candidates, EARLIEST_KEPT=100, FEWEST_CANDIDATES=100):
        yield


@settings(max_examples=60)
@given(seeds, st.sampled_from([1, 2000]))
def test_a_shuffled_stream_ends_like_an_ordered_one(new_store, seed, rows):
    pick = random.Random(seed)
    posts = mutating_stream(pick, 24)
    ordered, shuffled = Tracer(new_store()), Tracer(new_store())
    ordered.process(posts)
    reported = {}
    with in_steps_of(rows):
        for batch in in_batches(pick, pick.sample(posts + posts[:4], len(posts) + 4)):
            outcome = shuffled.process(batch)
            for event in outcome.copies + outcome.revisions:
                assert event.revision >= reported.get(event.post_id, event).revision
                reported[event.post_id] = event
    assert results(shuffled) == results(ordered)
    standing = {post_id: (event.revision, event.kind) for post_id, event in reported.items() if event.matches}
    assert standing == {post_id: (event.revision, event.kind) for post_id, event in final_events(shuffled).items()}


@settings(max_examples=80)
@given(seeds, st.sampled_from([1, 2000]), st.booleans())
def test_deletions_and_edits_leave_what_a_store_that_never_had_the_posts_has(new_store, seed, rows, waits):
    pick = random.Random(seed)
    posts = mutating_stream(pick, 24)
    deleted = {doomed.id for doomed in pick.sample(posts, 4)}
    edits = [
        Post(old.id, pick.choice(posts).text + " edited", old.created_at, old.author, edited_at=START + 99 * SECOND)
        for old in pick.sample([one for one in posts if one.repost_of is None], 2)
    ]
    remaining = {one.id: one for one in posts + edits if one.id not in deleted and one.author != "a"}
    clean, changed = Tracer(new_store()), Tracer(new_store())
    clean.process([*remaining.values(), *(Delete(one.id) for one in posts if one.id not in remaining)])
    records = [*posts, *edits, *map(Delete, sorted(deleted)), DeleteAuthor("a")]
    with in_steps_of(rows):
        for batch in in_batches(pick, pick.choice([records, pick.sample(records, len(records))]) + posts):
            changed.process(batch, patience_seconds=60 if waits else 0)
            changed.catch_up()
        while changed.catch_up():
            pass
    assert results(changed) == results(clean)


@settings(max_examples=60)
@given(seeds, st.sampled_from([1, 2000]))
def test_the_id_of_a_cascade_whose_origin_is_deleted_leads_to_what_is_left_of_it(new_store, seed, rows):
    pick, tracer = random.Random(seed), Tracer(new_store())
    tracer.process([one for one in mutating_stream(pick, 30) if one.repost_of is None])
    reader = Cascades(tracer)
    assume(largest := next(reader.listed(), None))
    was = {member.post_id for member in cascade_members(tracer, largest.cascade_id)}
    with in_steps_of(rows):
        tracer.process([Delete(largest.origin_id)])
    heir = reader.find(largest.cascade_id)
    assert was & {member.post_id for member in cascade_members(tracer, heir.cascade_id)}


@pytest.mark.on_server_and_cluster
@settings(max_examples=15)
@given(seeds)
def test_tracers_that_race_end_like_one_alone(new_store, seed):
    pick = random.Random(seed)
    posts = [*mutating_stream(pick, 24), Delete("3"), Delete("8")]
    alone, namespace = Tracer(new_store()), f"race-{random.SystemRandom().getrandbits(64)}"
    alone.process(posts)
    racers = [Tracer(new_store(namespace=namespace)) for _ in range(3)]
    shares = [list(in_batches(pick, posts[turn::3])) for turn in range(3)]
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(lambda racer, share: [racer.process(batch) for batch in share], racers, shares))
    assert results(racers[0]) == results(alone)
