from collections import Counter

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from streamer.copies.tracer import Tracer
from streamer.errors import StoreUnavailableError
from streamer.records import Post
from streamer.store.tables import in_parts
from streamer.times import DAY, HOUR, MINUTE, from_datetime
from streamer.topics.live.storage import TopicStorage
from streamer.topics.monitor import TopicMonitor
from streamer.topics.queries import count_topics, list_topics, topic_history
from streamer.topics.settings import TopicSettings
from streamer.topics.timeline import counts_over_time
from tests.support.members import topic_members
from tests.support.posts import START
from tests.support.stories import BLAST, DAM, STRIKE, Writer, in_order
from tests.topics.replays import only, replay


def hour(event):
    return (from_datetime(event.at) - START) / HOUR


@settings(max_examples=8, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    seed=st.integers(0, 1000),
    batch=st.integers(40, 500),
    restart_every=st.integers(1, 3),
    tick=st.sampled_from([1, MINUTE, HOUR]),
    chosen=st.sampled_from([{}, {"topic_window": "2h"}, {"topic_interval": "1h"}, {"topic_max_posts": 100}]),
)
def test_batches_and_restarts_change_nothing(new_store, seed, batch, restart_every, tick, chosen):
    write, chosen = Writer(seed), TopicSettings(**chosen)
    stories = write.story(DAM, 100, 5, 15), write.story(STRIKE, 60, 12, 16), write.story(BLAST, 80, 15, 16, DAM[:2])
    posts = in_order(write.chatter(900, 0, 40), *stories)
    posts = [replace(post, created_at=post.created_at // tick * tick) for post in posts]
    expected = replay(whole := Tracer(new_store()), posts, settings=chosen)
    tracer, events = Tracer(new_store()), []
    for turn, part in enumerate(in_parts(posts, batch)):
        if turn % restart_every == 0:
            monitor = TopicMonitor(tracer.store, chosen)
        tracer.process(part)
        events += monitor.catch_up(part[-1].created_at)
    assert events + monitor.finish() == expected
    assert list_topics(tracer.store) == list_topics(whole.store) != []
    members = [post.id for topic in list_topics(whole.store) for post in topic_members(whole.store, topic.topic_id)]
    assert len(members) == len(set(members)) == sum(topic.posts for topic in list_topics(whole.store))


def test_a_live_topic_has_each_post_at_once_even_one_that_comes_late(tracer, write):
    *story, late, last = write.story(DAM, 40, 13, 14)
    tracer.process(in_order(write.chatter(1000, 0, 13), story))
    monitor = TopicMonitor(tracer.store)
    monitor.keep_up(story[-2].created_at)
    for count, post in enumerate([last, late], len(story) + 1):
        tracer.process([post])
        monitor.keep_up(story[-1].created_at)
        assert [topic.posts for topic in list_topics(tracer.store)] == [count]


def test_silence_costs_no_runs(tracer, write):
    events = replay(tracer, [Post("0", "the first post ever", 1)], write.story(DAM, 30))
    assert len(only("emerged", events)) == 1
    assert tracer.store.counts()["topic_runs"] < 10


@pytest.mark.on_server_and_cluster
def test_monitors_that_take_turns_announce_a_story_once(tracer, write):
    tracer.store.keep_outbox()
    tracer.process(in_order(write.chatter(800, 0, 14), write.story(DAM, 150, 3, 14)))
    monitors, events = [TopicMonitor(tracer.store) for _ in range(2)], []
    for step in range(1, 85):
        for monitor in monitors[:: 1 if step % 2 else -1]:
            events += monitor.advance(START + step * 10 * MINUTE)
    (emerged,) = only("emerged", events)
    assert 3 < hour(emerged) < 4.5
    assert {event.topic_id for event in events} == {emerged.topic_id}
    assert [event for parcel in tracer.store.outbox.pending().values() for event in parcel] == events


def test_a_monitor_overtaken_in_the_middle_of_a_run_commits_nothing(tracer, write, monkeypatch):
    tracer.process(write.story(DAM, 50))
    slow, quick, commit, won = TopicMonitor(tracer.store), TopicMonitor(tracer.store), TopicStorage.commit, []

    def overtaken(*arguments):
        monkeypatch.undo()
        won.extend(quick.advance(START + HOUR))
        return commit(*arguments)

    monkeypatch.setattr(TopicStorage, "commit", overtaken)
    assert slow.advance(START + HOUR + MINUTE) == []
    assert len(only("emerged", won)) == 1
    assert only("emerged", slow.advance(START + 8 * HOUR)) == []
    assert count_topics(tracer.store) == 1


def test_a_run_whose_commit_failed_is_made_again(tracer, write, monkeypatch):
    def unavailable(*_):
        raise StoreUnavailableError

    tracer.process(write.story(DAM, 50))
    monitor = TopicMonitor(tracer.store)
    with monkeypatch.context() as patch, pytest.raises(StoreUnavailableError):
        patch.setattr(tracer.store, "transact", unavailable)
        monitor.advance(START + HOUR)
    assert len(only("emerged", monitor.advance(START + HOUR + MINUTE))) == 1


def test_a_run_on_too_many_posts_clusters_a_sample_and_its_topic_takes_them_all(tracer, write):
    dam = write.story(DAM, 500, 0, 0)
    replay(tracer, write.chatter(1000, 0, 0), dam, settings=TopicSettings(topic_max_posts=500))
    assert [topic.posts for topic in list_topics(tracer.store)] == [500]
    assert tracer.store.counts()["topic_runs_sampled"] == 1


def test_a_live_monitor_that_is_far_behind_skips_ahead_and_counts_what_it_missed(tracer, write, monkeypatch):
    monkeypatch.setattr("streamer.topics.monitor.MOST_POSTS_BEHIND", 100)
    tracer.process(write.story(DAM, 50) + write.story(STRIKE, 100, 1, 2))
    monitor = TopicMonitor(tracer.store)
    (emerged,) = only("emerged", monitor.advance(START + 2 * HOUR) + monitor.advance(START + 3 * HOUR))
    assert emerged.terms[0] in STRIKE
    assert tracer.store.counts()["cap_topic_backlog"] == 50


def test_old_topics_leave_no_keys_behind(new_store, write):
    tracer = Tracer(store := new_store(retention="1d"))
    (first,) = only("emerged", replay(tracer, write.story(DAM, 50)))
    monitor = TopicMonitor(store)
    events = [event for step in range(1, 9) for event in monitor.advance(START + step * DAY // 4 + HOUR)]
    assert [event.topic_id for event in only("faded", events)] == [first.topic_id]
    assert list_topics(store) == []
    (left,) = (key for key in store.connection.scan(store.keys.everything) if b"+roll" in key or b"+topics" in key)
    assert sorted(store.connection.call("HKEYS", left)) == [b"baseline", b"state", b"version"]


class TestQueries:
    @pytest.fixture
    def stories(self, tracer, write):
        """A large story that has faded, with a text pasted in it, and a small one that is live."""
        text = "urgent dam breach evacuate the valley villages before the river sirens stop sounding tonight"
        dam = write.story(DAM, 120, 11, 15) + write.posts([text] * 30, 12, 14)
        strike = write.story(STRIKE, 40, 38, 40)
        replay(tracer, write.chatter(1500, 0, 40), dam, strike)
        return dam, strike

    def test_lists_are_ordered_filtered_and_paged(self, store, stories):
        def subjects(**options):
            return ["dam" if "dam" in topic.terms else "strike" for topic in list_topics(store, **options)]

        assert subjects() == ["strike", "dam"]
        assert subjects(order="size") == ["dam", "strike"]
        assert subjects(live=True) == subjects(since=START + 30 * HOUR) == subjects(limit=1) == ["strike"]
        assert subjects(live=False) == subjects(until=START + 30 * HOUR) == subjects(offset=1) == ["dam"]
        assert subjects(min_size=100) == ["dam"]

    def test_a_topic_has_its_timeline_and_members(self, store, stories):
        history = topic_history(store, list_topics(store, order="size")[0].topic_id)
        members = Counter(post.id for post in topic_members(store, history.summary.topic_id))
        assert members == Counter(post.id for post in stories[0])
        assert (history.summary.posts, history.summary.distinct_texts) == (150, 121)
        hours = Counter(post.created_at // HOUR * HOUR for post in stories[0])
        assert {start: posts for start, posts, _ in counts_over_time(history.members, HOUR)} == hours

    @pytest.mark.parametrize("topic_id", ["", "nonsense", "0" * 16])
    def test_an_unknown_topic_is_nothing(self, store, topic_id):
        assert topic_history(store, topic_id) is None
        assert list(topic_members(store, topic_id)) == []


def test_a_giant_topic_is_saved_less_often_as_it_grows_and_ends_up_the_same(new_store, monkeypatch):
    write, (whole, in_steps) = Writer(), (Tracer(new_store()) for _ in range(2))
    posts = write.chatter(600, 0, 20), write.story(DAM, 2000, 20, 21)
    expected = replay(whole, *posts)
    monkeypatch.setattr("streamer.topics.monitor._POSTS_PER_COMMIT", 50)
    assert replay(in_steps, *posts) == expected
    assert list_topics(in_steps.store) == list_topics(whole.store)
    assert TopicStorage(in_steps.store).version() < 2000 // 50 * 3 // 4
