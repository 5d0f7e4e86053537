import pytest

from streamer.copies.tracer import Tracer
from streamer.records import Delete, DeleteAuthor, Post
from streamer.times import HOUR, MINUTE
from streamer.topics.live.storage import TopicStorage
from streamer.topics.monitor import TopicMonitor
from streamer.topics.queries import count_topics, list_topics, topic_history
from tests.support.members import topic_members
from tests.support.posts import START
from tests.support.stories import DAM, STRIKE, in_order

NAME = "Marlowe"


def gossip(write, start, end):
    """Posts of the dam's story by one author, who alone uses a name."""
    posts = write.story(DAM, 40, start, end, always=[NAME])
    return [Post(post.id, post.text, post.created_at, "gossip") for post in posts]


def everything_stored(store):
    storage = TopicStorage(store)
    rows = list(storage.ordered_rows("size"))
    return repr([storage.state(), rows])


@pytest.mark.on_server_and_cluster
@pytest.mark.parametrize("last_hour", [5, 40], ids=["live", "faded"])
def test_words_and_counts_of_deleted_posts_leave_answers_at_once_and_the_store_with_a_purge(tracer, write, last_hour):
    store, kept = tracer.store, write.story(DAM, 80, 1, 5)
    tracer.process(in_order(write.chatter(40 * last_hour, 0, last_hour), kept, gossip(write, 1, 5)))
    TopicMonitor(store).finish()
    (before,) = list_topics(store)
    assert (before.live, before.posts, NAME in before.terms) == (last_hour == 5, 120, True)

    tracer.process([DeleteAuthor("gossip")])
    (after,) = list_topics(store)
    history = topic_history(store, after.topic_id)
    assert after.terms == [term for term in before.terms if term != NAME]
    assert after.posts == after.size == after.distinct_texts == sum(after.sizes) == 80
    assert after.distinct_authors == len({post.author for post in kept})
    assert (history.summary, len(history.members)) == (after, 80)
    assert {post.id for post in topic_members(store, after.topic_id)} == {post.id for post in kept}
    assert list_topics(store, min_size=100) == []

    assert NAME in everything_stored(store)
    assert TopicMonitor(store).finish() == []
    assert NAME not in everything_stored(store)
    assert topic_history(store, after.topic_id).summary == after


def test_a_word_stays_until_its_last_post_is_deleted(tracer, write):
    *others, last = named = gossip(write, 0, 1)
    tracer.process(in_order(write.story(DAM, 80), named))
    TopicMonitor(tracer.store).advance(START + HOUR)
    tracer.process([Delete(post.id) for post in others])
    TopicMonitor(tracer.store).advance(START + HOUR)
    assert NAME in list_topics(tracer.store)[0].terms
    tracer.process([Delete(last.id)])
    assert set(list_topics(tracer.store)[0].terms) >= set(DAM)
    assert NAME not in list_topics(tracer.store)[0].terms


def test_a_topic_goes_with_its_last_post_and_fades_once(tracer, write):
    store, dam = tracer.store, write.story(DAM, 50)
    tracer.process(in_order(dam, write.story(STRIKE, 30)))
    monitor = TopicMonitor(store)
    monitor.advance(START + HOUR)
    gone, other = list_topics(store, order="size")
    tracer.process([Delete(post.id) for post in dam])
    assert (list_topics(store), topic_history(store, gone.topic_id)) == ([other], None)

    (faded,) = monitor.advance(START + HOUR)
    assert (faded.event, faded.topic_id, faded.terms, faded.size) == ("faded", gone.topic_id, [], 0)
    assert (
        count_topics(store)
        == len([key for key in store.connection.scan(store.keys.everything) if b"+roll:" in key])
        == 1
    )
    later = [event for hours in range(7, 200, 6) for event in monitor.advance(START + hours * HOUR)]
    assert {event.topic_id for event in later} == {other.topic_id}


def test_a_replay_forgets_the_deleted_posts_that_it_has_read(new_store, write):
    named, tracer = gossip(write, 0, 1), Tracer(new_store())
    tracer.process([Delete("before any post"), *in_order(write.story(DAM, 80), named)])
    monitor = TopicMonitor(tracer.store)
    assert NAME in repr(monitor.catch_up(START + 50 * MINUTE))
    tracer.process([DeleteAuthor("gossip")])
    events = monitor.finish()
    assert max(topic.seen_at for topic in list_topics(tracer.store)).minute == 59
    assert NAME not in repr(events) + everything_stored(tracer.store)
