"""What a deletion takes along, and that readers see none of it while the backlog is still at work."""

from itertools import permutations
from unittest.mock import patch

import pytest

from streamer.copies.cascades.reading import Cascades
from streamer.records import Delete, DeleteAuthor
from streamer.store import authors, backlog
from streamer.store.keys import digest
from streamer.times import SECOND, to_datetime
from tests.support.posts import DAM, START, VOTE, final_events, gibberish, post
from tests.support.stores import contents


@pytest.fixture
def small_steps():
    with patch.multiple(backlog, ROWS_PER_COMMIT=5, _SMALLEST_PAGE=5), patch.object(authors, "_PAGE", 5):
        yield


def texts(tracer):
    return {row.id: row.text for _, row in tracer.store.view().all_posts()}


@pytest.mark.parametrize("deletion", [Delete("1"), DeleteAuthor("Ana_K")])
@pytest.mark.parametrize("order", [(0, 1, 2), (0, 2, 1), (1, 0, 2), (2, 0, 1)])
def test_reposts_lose_the_words_and_the_name_of_a_deleted_post(tracer, deletion, order):
    reposts = [
        post(2, f"RT @Ana_K: {DAM}", 1, "bo", repost_of="1"),
        post(3, f"RT @ana_k: {DAM}", 2, "cy"),
        post(4, f"RT @di: {VOTE}", 3, "ed"),
    ]
    steps = [[post(1, DAM, 0, "Ana_K"), post(9, VOTE, 9, "fay")], reposts, [deletion]]
    for step in [*order, 1]:
        tracer.process(steps[step])
    assert texts(tracer) == {"2": "", "3": "", "4": f"RT @di: {VOTE}", "9": VOTE}
    left = repr(contents(tracer.store, passing=True)).lower()
    assert "ana_k" not in left and "villages" not in left


def test_a_repost_that_was_cut_short_loses_them_too_and_keeps_its_own_comment(tracer):
    tracer.process([post(1, DAM, 0, "ana"), post(2, f"Oh no RT @ana: {DAM[:88]}…", 1, "bo"), post(3, DAM, 2, "cy")])
    tracer.process([Delete("1")])
    assert texts(tracer) == {"2": "Oh no", "3": DAM}


def test_a_cascade_forgets_the_time_of_its_deleted_last_post(tracer):
    tracer.process([post(number, DAM, number) for number in range(3)])
    tracer.process([Delete("2")])
    assert next(Cascades(tracer).listed()).last_at == to_datetime(START + SECOND)


def test_an_authors_posts_are_hidden_at_once_and_go_in_steps(tracer, small_steps):
    posts = [post(number, gibberish(number), number * 86_400, "ana") for number in range(20)]
    tracer.process([*posts, post("copy", posts[-1].text, 30 * 86_400, "bo")])
    tracer.process([DeleteAuthor("ana")], patience_seconds=0)
    assert tracer.store.counts()["posts"] > 10
    assert list(texts(tracer)) == ["copy"]
    assert tracer.store.view().load_posts(digest(one.id) for one in posts) == {}
    assert final_events(tracer) == {} and tracer.search(posts[-2].text) == []
    while tracer.catch_up():
        pass
    assert tracer.store.counts()["posts"] == 1


def test_the_text_of_many_reposts_is_hidden_at_once_and_goes_in_steps(tracer, small_steps):
    tracer.process([post("a", DAM, 0, "ana"), *(post(n, f"RT @ana: {DAM}", 1, repost_of="a") for n in range(30))])
    tracer.process([Delete("a")], patience_seconds=0)
    assert "villages" in repr(contents(tracer.store))
    assert set(texts(tracer).values()) == {""}
    while tracer.catch_up():
        pass
    assert "villages" not in repr(contents(tracer.store))


def test_the_copies_of_a_deleted_origin_find_their_new_source_in_steps(tracer, small_steps):
    tracer.process([post(0, DAM), *(post(n, f"{DAM} {gibberish(n, 1)}", n) for n in range(1, 30))])
    (before,) = Cascades(tracer).listed()
    tracer.process([Delete("0")], patience_seconds=0)
    assert len(tracer.store.view().backlog) == 6
    while tracer.catch_up():
        pass
    (after,) = Cascades(tracer).listed()
    assert (after.cascade_id, after.origin_id, after.size) == (before.cascade_id, "1", 29)
    assert {event.matches[0].source_id for event in final_events(tracer).values()} == {"1"}


def test_an_author_who_returns_is_traced_again(tracer):
    tracer.process([post(1, DAM, 1, "ana"), DeleteAuthor("ana", until=START + 5 * SECOND)])
    tracer.process([post(2, DAM, 2, "ana"), post(3, VOTE, 9, "ana")])
    assert texts(tracer) == {"3": VOTE}


def test_a_reaction_dates_no_words_but_an_edit_that_it_hides_is_dated_by_it(tracer):
    touched = START + 99 * SECOND
    tracer.process([post(1, DAM, 1, touched_at=touched), post(2, DAM, 2), post(3, gibberish(1), 3), post(4, VOTE, 4)])
    tracer.process([post(3, VOTE, 3, touched_at=touched)])
    assert {id: event.matches[0].source_id for id, event in final_events(tracer).items()} == {"2": "1", "3": "4"}


@pytest.mark.parametrize("order", list(permutations(range(4))))
def test_reposts_of_reposts_lose_the_words_in_any_order(tracer, order):
    chain = [post("a", DAM, 0, "ana"), post("b", DAM, 1, repost_of="a"), post("c", DAM, 2, repost_of="b"), Delete("a")]
    for step in order:
        tracer.process([chain[step]])
    assert texts(tracer) == {"b": "", "c": ""}


def test_a_repost_that_was_cut_short_loses_its_words_in_the_batch_that_deletes_them(tracer):
    tracer.process([post(1, DAM, 0, "ana"), post(2, f"RT @ana: {DAM[:80]}…", 1, "bo"), Delete("1")])
    assert texts(tracer) == {"2": ""}


def test_a_repost_that_is_shown_blank_is_no_source_meanwhile(tracer, small_steps):
    spam = [post(number, gibberish(number), number * 86_400, "spam") for number in range(20)]
    tracer.process([*spam, post("rt", f"RT @spam: {VOTE}", 1, "bo"), post("near", f"{VOTE} says my uncle", 2, "cy")])
    tracer.process([DeleteAuthor("spam")], patience_seconds=0)
    assert (texts(tracer)["rt"], final_events(tracer)) == ("", {})
    assert [cascade.text for cascade in Cascades(tracer).listed()] == [""]
