from collections import Counter

import pytest
from msgspec.structs import replace

from streamer.copies.tracer import Tracer
from streamer.errors import StoreUnavailableError
from streamer.records import Post
from streamer.times import DAY, HOUR, MINUTE, from_datetime
from streamer.topics.live.storage import TopicStorage
from streamer.topics.monitor import TopicMonitor
from streamer.topics.queries import count_topics, list_topics, topic_history, topic_members
from streamer.topics.settings import TopicSettings
from tests.support.posts import START
from tests.support.stories import BLAST, DAM, RACE, STRIKE, in_order


def replay(tracer, *parts, settings=None):
    tracer.process(in_order(*parts))
    return TopicMonitor(tracer.store, settings).finish()


def only(kind, events):
    return [event for event in events if event.event == kind]


def hour(event):
    return (from_datetime(event.at) - START) / HOUR


def test_a_story_emerges_early_keeps_its_id_and_fades_once(tracer, write):
    dam = write.story(DAM, 200, 13, 20)
    events = replay(tracer, write.chatter(2000, 0, 48), dam)
    assert [event.event for event in events if event.event != "updated"] == ["emerged", "faded"]
    assert only("updated", events)
    assert len({event.topic_id for event in events}) == 1
    assert len({event.event_id for event in events}) == len(events)
    assert hour(events[0]) < 14.5, "the burst brings a run forward from hour 18"
    assert events[0].burst >= 4
    assert set(events[0].terms[:5]) <= set(DAM)
    assert set(events[0].example_ids) <= {post.id for post in dam}


def test_a_daily_habit_is_news_only_the_first_time(tracer, write):
    habit = ["morning", "coffee", "sunrise", "breakfast", "alarm"]
    mornings = [write.story(habit, 50, 24 * day + 8, 24 * day + 8.5) for day in range(4)]
    story = write.story(DAM, 50, 80, 80.5)
    events = replay(tracer, write.chatter(4000, 0, 96), *mornings, story, settings=TopicSettings(topic_window="2h"))
    assert [(int(hour(event)), event.terms[0] in DAM) for event in only("emerged", events)] == [(8, False), (80, True)]


def test_one_bursting_word_is_enough_once_the_normal_is_known(tracer, write):
    quake = write.posts(write.texts(25, always=["earthquake"]), 40, 40.2)
    (event,) = only("emerged", replay(tracer, write.chatter(3000, 0, 42), quake))
    assert event.terms[0] == "earthquake"


def test_a_new_turn_in_a_running_story_is_announced(tracer, write):
    race = write.story(RACE, 240, 1, 9, always=["boston"])
    blast = write.posts(
        (f"{a} {b}" for a, b in zip(write.texts(60, RACE, ["boston"]), write.texts(60, BLAST), strict=True)), 6, 7
    )
    story, turn, *_ = only("emerged", replay(tracer, write.chatter(400, 0, 9), race, blast))
    assert set(turn.terms) & set(BLAST)
    assert not set(story.terms) & set(BLAST)
    assert turn.related_ids == [story.topic_id]
    assert 6 < hour(turn) < 7


def test_stories_that_grow_together_merge_once(tracer, write):
    apart = write.story(DAM[:5], 60, 0, 2), write.story(STRIKE[:5], 40, 0, 2)
    together = write.story(DAM[:5] + STRIKE[:5], 600, 2, 8)
    events = replay(tracer, write.chatter(900, 0, 8), *apart, together, settings=TopicSettings(topic_window="2h"))
    (merged,) = only("merged", events)
    assert {merged.topic_id, *merged.related_ids} == {event.topic_id for event in only("emerged", events)}
    assert [event for event in events if event.topic_id == merged.topic_id][-1] is merged
    assert topic_history(tracer.store, merged.topic_id).summary.merged_into == merged.related_ids[0]


def test_a_part_that_goes_its_own_way_splits_off(tracer, write):
    whole, rest = write.story(DAM, 200, 0, 3), write.story(DAM[:4], 200, 3, 6)
    part = write.story(DAM[4:], 60, 3, 4.5) + write.story(DAM[4:], 60, 4.5, 6, always=["looting"])
    events = replay(tracer, write.chatter(1500, 0, 6), whole, rest, part, settings=TopicSettings(topic_window="1h"))
    (split,) = only("split", events)
    parent, child = only("emerged", events)
    assert (split.topic_id, split.related_ids) == (parent.topic_id, [child.topic_id])
    assert "looting" in child.terms


def test_a_disguised_campaign_is_one_text_and_no_topic(tracer, write):
    text = "secret ballot machines connected overseas counties overnight audit exposes massive election coverup"
    swaps = str.maketrans("aeocp", "аеоср")
    copies = (" ".join(write.pick.choice([word, word.translate(swaps)]) for word in text.split()) for _ in range(200))
    assert replay(tracer, write.chatter(500, 0, 3), write.posts(copies, 1, 2)) == []


def test_posts_without_times_give_topics_without_times(tracer, write):
    posts = in_order(write.story(DAM, 60), write.chatter(300))
    tracer.process([replace(post, created_at=None) for post in posts])
    (event,) = TopicMonitor(tracer.store).finish()
    assert (event.event, event.at, event.size) == ("emerged", None, 60)
    assert list_topics(tracer.store)[0].emerged_at is None


def test_batches_and_restarts_change_nothing(new_store, write):
    posts = in_order(write.chatter(1500, 0, 40), write.story(DAM, 150, 5, 15), write.story(STRIKE, 90, 12, 30))
    expected = replay(Tracer(new_store()), posts)
    tracer, events = Tracer(new_store()), []
    monitor = TopicMonitor(tracer.store)
    for start in range(0, len(posts), 200):
        tracer.process(posts[start : start + 200])
        monitor = TopicMonitor(tracer.store) if start % 600 == 0 else monitor
        events += monitor.catch_up(tracer.store.state().newest)
    assert events + monitor.finish() == expected
    assert len(only("emerged", expected)) == 2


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
    assert 3 < hour(emerged) < 5.5
    assert {event.topic_id for event in events} == {emerged.topic_id}
    assert tracer.store.counts()["topic_runs"] < 10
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
    assert [event.event for event in won] == ["emerged"]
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
    assert [event.event for event in monitor.advance(START + HOUR + MINUTE)] == ["emerged"]


@pytest.mark.parametrize("step", ["advance", "finish"])
def test_a_busy_window_is_sampled_and_its_sizes_are_estimated(tracer, write, step):
    tracer.process(in_order(write.chatter(4000, 0, 0.004), write.story(DAM, 2000, 0, 0.004)))
    monitor = TopicMonitor(tracer.store, TopicSettings(topic_max_posts=1500))
    (event,) = monitor.advance(START + MINUTE) if step == "advance" else monitor.finish()
    assert event.size == pytest.approx(2000, rel=0.15)
    assert event.distinct_texts < 700
    assert tracer.store.counts()["topic_runs_sampled"] == 1


def test_old_topics_leave_no_keys_behind(new_store, write):
    tracer = Tracer(store := new_store(retention="1d"))
    (first,) = only("emerged", replay(tracer, write.story(DAM, 50)))
    monitor = TopicMonitor(store)
    events = [event for step in range(1, 9) for event in monitor.advance(START + step * DAY // 4 + HOUR)]
    assert [event.topic_id for event in only("faded", events)] == [first.topic_id]
    assert list_topics(store) == []
    assert [key for key in store.connection.scan(store.keys.everything) if b"}:t:" in key or b"topics" in key] == []


class TestQueries:
    @pytest.fixture
    def stories(self, tracer, write):
        """A large story that has faded, with a text pasted in it, and a small one that is live."""
        text = "urgent dam breach evacuate the valley villages before the river sirens stop sounding tonight"
        dam = write.story(DAM, 120, 1, 5) + write.posts([text] * 30, 2, 4)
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
        assert max(point.size for point in history.timeline) == history.summary.size == history.summary.posts == 150
        assert history.summary.distinct_texts <= 121

    @pytest.mark.parametrize("topic_id", ["", "nonsense", "0" * 16])
    def test_an_unknown_topic_is_nothing(self, store, topic_id):
        assert topic_history(store, topic_id) is None
        assert list(topic_members(store, topic_id)) == []
