"""Deletions, edits and expiry, judged by what is left in Redis."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamer.copies.tracer import Tracer
from streamer.copies.watermark import Watermark
from streamer.records import Delete, DeleteAuthor, Post
from streamer.store.rows import Tombstone
from streamer.times import DAY, HOUR, SECOND
from tests.support.posts import CURE, DAM, START, VOTE, final_events, in_batches, mutating_stream, post, results
from tests.support.stores import contents

pytestmark = pytest.mark.on_server_and_cluster


def sources(tracer):
    return {post_id: event.matches[0].source_id for post_id, event in final_events(tracer).items()}


def sweep_to(tracer, time):
    while tracer.sweep(time):
        pass


@pytest.mark.parametrize("deletion", [Delete("secret-id"), DeleteAuthor("secret-author")])
def test_a_deletion_leaves_no_trace_and_a_redelivery_cannot_undo_it(tracer, deletion):
    tracer.watchlist.add(DAM)
    doomed = post("secret-id", f"{DAM} secret-words", 0, "secret-author")
    tracer.process([doomed, post(2, DAM, 1, "bo"), post(3, DAM, 2, "cy"), post(4, "", 3, "di", repost_of="secret-id")])
    assert b"secret" in repr(contents(tracer.store, passing=True)).encode()
    tracer.process([deletion])
    assert tracer.process([doomed]).copies == []
    assert b"secret" not in repr(contents(tracer.store, passing=True)).encode()
    _, ((cascade, _),), counts, _ = results(tracer)
    assert (cascade, counts) == (("2", DAM, ["2", "3"]), {"posts": 3, "copies": 1, "reposts": 1, "repeats": 0})


def test_a_deletion_holds_before_its_post_for_one_retention_period(new_store):
    tracer = Tracer(new_store(retention="1h"))
    tracer.process([post(0, VOTE)])
    tracer.process([Delete("1")])
    tracer.process([post(1, DAM)])
    assert tracer.search(DAM) == []
    sweep_to(tracer, START + 2 * HOUR)
    assert not any(isinstance(row, Tombstone) for _, row in tracer.store.view().posts.scan())


def test_an_edit_replaces_the_text_and_withdraws_its_event(tracer):
    original = post(2, DAM, 1)
    tracer.process([post(1, DAM), original])
    (withdrawn,) = tracer.process([post(2, VOTE, 1)]).revisions
    assert (withdrawn.post_id, withdrawn.revision, withdrawn.matches) == ("2", 1, [])
    assert tracer.process([original]).copies == []
    assert [match.source_id for match in tracer.search(VOTE)] == ["2"]


@pytest.mark.parametrize("edited_at", [None, START + 90 * SECOND])
def test_an_old_post_edited_to_hold_new_text_cannot_take_the_origin(tracer, edited_at):
    tracer.process([post("old", CURE), post("new", DAM, 60)])
    tracer.process([post("old", DAM, edited_at=edited_at)])
    assert sources(tracer) == {"old": "new"}


def test_an_edit_that_keeps_the_words_keeps_their_time(tracer):
    tracer.process(
        [post(1, DAM), post(2, DAM, 60), post(1, f"{DAM}! https://example.org", edited_at=START + 90 * SECOND)]
    )
    assert sources(tracer) == {"2": "1"}


def test_a_backdated_post_cannot_take_the_origin(tracer):
    tracer.process([post("real", DAM, 10), post("forged", DAM, -9999, observed_at=START + 20 * SECOND)])
    assert sources(tracer) == {"forged": "real"}


def test_posts_without_times_are_taken_in_their_order(tracer):
    tracer.process([Post("z", DAM)])
    (event,) = tracer.process([Post("a", DAM)]).copies
    assert (event.created_at, event.matches[0].source_id, event.matches[0].lag_seconds) == (None, "z", None)


def test_expiry_promotes_the_next_post_and_a_post_too_old_is_only_counted(new_store):
    tracer = Tracer(new_store(retention="1h"))
    tracer.process([post(1, DAM), post(2, DAM, 3000), post(3, DAM, 3100)])
    sweep_to(tracer, START + 4000 * SECOND)
    tracer.process([post(0, DAM, 1)])
    assert sources(tracer) == {"3": "2"}
    assert tracer.store.counts()["too_old"] == 1


def test_one_post_from_the_future_does_not_move_the_watermark():
    watermark = Watermark()
    assert watermark.observe([START, START + SECOND, START + 365 * DAY]) == START + SECOND
    assert watermark.observe([START + 9999 * DAY] * 5) == START + SECOND


@settings(max_examples=15)
@given(st.integers(0, 10**9))
def test_when_everything_has_expired_only_fixed_keys_remain(new_store, seed):
    pick, tracer = random.Random(seed), Tracer(new_store(retention="8s"))
    posts = mutating_stream(pick, 60)
    tracer.watchlist.add(posts[0].text)
    records = sorted(posts, key=lambda one: int(one.id) + pick.randrange(10))
    records[30:30] = [Delete("25"), DeleteAuthor("b"), post(24, DAM, 15), post("r", "", 15, repost_of="absent")]
    for batch in in_batches(pick, records):
        tracer.process(batch)
        sweep_to(tracer, min(record.time for record in [*batch, posts[-1]] if isinstance(record, Post)) - 5 * SECOND)
    sweep_to(tracer, START + DAY)
    while tracer.catch_up():
        pass
    left = {name.rpartition(b"}:")[2] for name in contents(tracer.store)}
    assert {name for name in left if b"watch" not in name and not name.startswith(b"kept:")} == {b"totals"}
    assert results(tracer) == ({}, [], {"posts": 0, "copies": 0, "reposts": 0, "repeats": 0}, {})
