"""What is linked and counted before the lock ends as it would have under it."""

import random
from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from streamer.copies import islands
from streamer.copies import tracer as tracer_module
from streamer.copies.tracer import Tracer
from streamer.records import Delete, DeleteAuthor, Post
from streamer.times import SECOND
from tests.support.posts import DAM, START, VOTE, gibberish, mutating_stream, post, results
from tests.support.stores import contents


def traced(store, batches, fewest_posts):
    tracer = Tracer(store)
    with patch.object(tracer_module, "FEWEST_POSTS", fewest_posts):
        outcomes = [tracer.process(batch) for batch in batches]
    events = [(one.copies, sorted(map(repr, one.revisions + one.cascades))) for one in outcomes]
    return events, results(tracer), contents(store)


@given(st.integers(0, 10**9))
def test_islands_change_nothing_of_the_events_or_the_store(new_store, seed):
    pick = random.Random(seed)
    posts = mutating_stream(pick, 60)
    old = pick.choice([one for one in posts if one.repost_of is None])
    edit = Post(old.id, pick.choice(posts).text, old.created_at, old.author, edited_at=START + 99 * SECOND)
    records = pick.choice([posts, pick.sample(posts, len(posts))])
    for other in edit, Delete(pick.choice(posts).id), DeleteAuthor("a"), pick.choice(posts):
        records.insert(pick.randrange(20, len(records)), other)
    batches = [records[start : start + 20] for start in range(0, len(records), 20)]
    assert traced(new_store(), batches, 1) == traced(new_store(), batches, 10**9)


def test_a_repost_that_is_left_with_the_words_of_an_island_joins_its_cascade(new_store):
    first = [post(1, DAM, 0, "ana")]
    second = [
        Delete("1"),
        post(2, f"{VOTE} RT @someone: {DAM} {DAM}", 5, "bo", repost_of="1"),
        post(3, VOTE, 9, "cy"),
        post(4, VOTE, 12, "di"),
    ]
    expected = traced(new_store(), [first, second], 10**9)
    assert traced(new_store(), [first, second], 1) == expected
    assert [event.matches[0].source_id for event in expected[0][1][0]] == ["2", "2"]


def test_a_wording_that_another_writer_has_brought_meanwhile_is_no_island(tracer):
    batch, made = [post(number, gibberish(number // 2), number) for number in range(2, 8)], islands.Islands

    def overtaken(*arguments):
        found = made(*arguments)
        tracer.amend(lambda change: change.placement.place({early.keys[0]: early.rows()[0]}))
        return found

    early = tracer.batch([post(0, gibberish(1), 0)])
    with patch.object(tracer_module, "Islands", overtaken):
        events = tracer.process(batch).copies
    assert {event.post_id: event.matches[0].source_id for event in events} == {"2": "0", "3": "0", "5": "4", "7": "6"}
