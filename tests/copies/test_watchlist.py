import pytest

from streamer.copies.tracer import Tracer
from streamer.errors import UsageError
from streamer.times import DAY
from tests.support.posts import CURE, DAM, START, VOTE, gibberish, post


def hits(tracer, *posts):
    return [event for event in tracer.process(posts).cascades if event.event == "watchlist"]


def test_each_post_that_copies_a_watched_text_raises_one_event(store):
    tracer = Tracer(store)
    tracer.process([post(0, DAM)])
    Tracer(store).watchlist.add(CURE, "quack cure")
    text = f"{gibberish(1, 5)} {CURE.replace('warm', 'hot')}"
    first, second = hits(tracer, post(1, text), post(2, VOTE), post(3, CURE, 1))
    assert (first.post_id, first.label, text[first.start : first.end]) == (
        "1",
        "quack cure",
        CURE.replace("warm", "hot"),
    )
    assert second.post_id == "3"
    assert hits(tracer, post(1, text)) == []


def test_entries_outlast_the_retention_until_they_are_removed(new_store):
    tracer = Tracer(new_store(retention="1h"))
    entry = tracer.watchlist.add(CURE)
    tracer.process([post(1, CURE)])
    tracer.sweep(START + 30 * DAY)
    assert len(hits(tracer, post(2, CURE, 30 * 86400))) == 1
    tracer.watchlist.remove(entry.watch_id)
    assert hits(tracer, post(3, CURE, 30 * 86400)) == tracer.watchlist.entries() == []


def test_a_text_that_could_never_match_is_refused(tracer):
    with pytest.raises(UsageError, match="too short"):
        tracer.watchlist.add("good morning")
