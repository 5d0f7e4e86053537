"""When a topic emerges, what it is called, and which posts it has."""

import pytest
from msgspec.structs import replace

from streamer.copies.tracer import Tracer
from streamer.records import Post
from streamer.times import HOUR, from_datetime
from streamer.topics.queries import list_topics
from tests.support.members import topic_members
from tests.support.posts import START
from tests.support.stories import BLAST, DAM, RACE, STRIKE, Writer, in_order
from tests.topics.replays import only, replay


def hour(event):
    return (from_datetime(event.at) - START) / HOUR


def member_ids(store, topic):
    return [post.id for post in topic_members(store, topic.topic_id)]


def ids(posts):
    return [post.id for post in posts]


@pytest.mark.parametrize("speed", [1, 100])
def test_a_story_emerges_within_its_first_posts_keeps_its_id_and_fades_once(tracer, write, speed):
    dam = write.story(DAM, 100, 13 / speed, 16 / speed, always=["alder"])
    events = replay(tracer, write.chatter(7000, 0, 48 / speed), dam)
    assert [event.event for event in events if event.event != "updated"] == ["emerged", "faded"]
    assert [event.size for event in only("updated", events)] == [10, 20, 40, 80]
    assert len({event.topic_id for event in events}) == 1
    assert len({event.event_id for event in events}) == len(events)
    assert from_datetime(events[0].at) == dam[4].created_at
    assert events[0].terms[0] == "alder"
    assert set(events[0].example_ids) == set(ids(dam[:5]))
    (topic,) = list_topics(tracer.store)
    assert member_ids(tracer.store, topic) == ids(dam)
    assert (topic.first_post_id, topic.first_author) == (dam[0].id, dam[0].author)
    assert (topic.posts, topic.distinct_texts) == (100, 100)
    assert topic.distinct_authors == len({post.author for post in dam})


def test_a_name_has_only_words_used_by_then_and_later_ones_are_apart(tracer, write):
    early, late = write.story(DAM[:4], 30, 13, 14), write.story(DAM[:4], 100, 14, 20)
    late += write.story(DAM[:4], 25, 14, 20, always=["looting"])
    (emerged,) = only("emerged", replay(tracer, write.chatter(2000, 0, 20), early, late))
    (topic,) = list_topics(tracer.store)
    assert topic.terms == emerged.terms
    assert set(topic.terms) <= {word for post in early[: emerged.size] for word in post.text.split()}
    assert "looting" in topic.latest_terms


def test_a_daily_habit_is_news_only_the_first_time(tracer, write):
    habit = ["morning", "coffee", "sunrise", "breakfast", "alarm"]
    mornings = [write.story(habit, 50, 24 * day + 8, 24 * day + 8.5) for day in range(4)]
    events = replay(tracer, write.chatter(8000, 0, 96), *mornings, write.story(DAM, 50, 80, 80.5))
    assert [(int(hour(event)), event.terms[0] in DAM) for event in only("emerged", events)] == [(8, False), (80, True)]


def test_one_bursting_word_is_enough_once_the_normal_is_known(tracer, write):
    quake = write.posts(write.texts(25, always=["earthquake"]), 40, 40.2)
    (event,) = only("emerged", replay(tracer, write.chatter(3000, 0, 42), quake))
    assert event.terms == ["earthquake"]


def test_a_story_that_is_there_from_the_start_is_found_by_a_run(tracer, write):
    dam = write.story(DAM, 300, 0, 30)
    replay(tracer, write.chatter(600, 0, 30), dam)
    (topic,) = list_topics(tracer.store)
    assert member_ids(tracer.store, topic) == ids(dam)


def test_when_a_story_changes_a_new_topic_begins_and_each_links_to_the_other(tracer, write):
    race = write.story(RACE, 60, 13, 19, always=["boston"])
    blast = write.story(BLAST, 200, 19, 22, always=["boston"])
    events = replay(tracer, write.chatter(3000, 0, 22), race, blast)
    turn, story = list_topics(tracer.store)
    assert not set(story.terms + story.latest_terms) & set(BLAST)
    assert set(turn.terms) & set(BLAST)
    assert blast[0].created_at <= from_datetime(turn.emerged_at) <= blast[10].created_at
    assert (turn.parent_id, story.child_ids) == (story.topic_id, [turn.topic_id])
    assert (member_ids(tracer.store, story), member_ids(tracer.store, turn)) == (ids(race), ids(blast))
    assert [(event.event, event.topic_id, event.related_ids) for event in events if event.event != "updated"][1:] == [
        ("emerged", turn.topic_id, [story.topic_id]),
        ("split", story.topic_id, [turn.topic_id]),
        ("faded", story.topic_id, []),
    ]


def test_stories_that_grow_together_merge_once(tracer, write):
    dam, strike = write.story(DAM[:4], 12, 13, 14), write.story(STRIKE[:4], 12, 13, 14)
    together = write.story(DAM[:4], 40, 14, 16, STRIKE[:1]) + write.story(STRIKE[:4], 40, 14, 16, DAM[:1])
    events = replay(tracer, write.chatter(3000, 0, 19), dam, strike, together)
    (merged,) = only("merged", events)
    assert {merged.topic_id, *merged.related_ids} == {event.topic_id for event in only("emerged", events)}
    assert [event for event in events if event.topic_id == merged.topic_id][-1] is merged
    assert {topic.merged_into for topic in list_topics(tracer.store)} == {None, merged.related_ids[0]}


def test_an_everyday_word_of_a_story_makes_no_catch_all(tracer, write):
    everyday = write.posts(write.texts(900, always=["senator"]), 0, 30)
    story = write.story(STRIKE, 80, 20, 22, always=["senator"])
    replay(tracer, write.chatter(3000, 0, 30), everyday, story)
    (topic,) = list_topics(tracer.store, since=START + 19 * HOUR, min_size=20)
    assert member_ids(tracer.store, topic) == ids(story)


def test_one_account_makes_no_topic_but_in_its_own_archive(new_store, write):
    chatter, alone = write.chatter(2000, 0, 20), [replace(post, author="loud") for post in write.story(DAM, 30, 13, 14)]
    assert replay(Tracer(new_store()), chatter, alone) == []
    assert only("emerged", replay(Tracer(new_store()), [replace(post, author="loud") for post in chatter], alone))


def test_a_disguised_campaign_is_one_text_and_no_topic(tracer, write):
    text = "secret ballot machines connected overseas counties overnight audit exposes massive election coverup"
    swaps = str.maketrans("aeocp", "аеоср")
    copies = (" ".join(write.pick.choice([word, word.translate(swaps)]) for word in text.split()) for _ in range(200))
    assert replay(tracer, write.chatter(500, 0, 3), write.posts(copies, 1, 2)) == []


@pytest.mark.parametrize("queries", [["#TownHall"], ["vote town hall"], ["vote", "#TownHall", "council"]])
def test_the_words_that_a_feed_was_collected_by_are_background(tracer, write, queries):
    dam, strike = write.story(DAM, 60, 13, 15), write.story(STRIKE, 40, 14, 17)
    posts = in_order(write.chatter(2000, 0, 20), dam, strike)
    replay(tracer, [replace(post, text=f"{post.text} {write.pick.choice(queries)}") for post in posts])
    topics = list_topics(tracer.store, order="size")
    assert [member_ids(tracer.store, topic) for topic in topics] == [ids(dam), ids(strike)]
    assert not {"TownHall", "Town", "town", "vote", "council"} & {term for topic in topics for term in topic.terms}


def test_rows_of_one_instant_give_the_same_topics_in_any_order(new_store):
    write, found = Writer(), []
    posts = in_order(write.chatter(1500, 0, 20), write.story(DAM, 60, 13, 15), write.story(STRIKE, 40, 14, 17))
    for _ in range(2):
        write.pick.shuffle(posts)
        rows = [
            Post(str(row), post.text, post.created_at // HOUR * HOUR, post.author) for row, post in enumerate(posts)
        ]
        replay(tracer := Tracer(new_store()), rows)
        found.append([replace(topic, first_post_id="", example_ids=[]) for topic in list_topics(tracer.store)])
    assert found[0] == found[1]
    assert [topic.tied_first > 1 for topic in found[0]] == [True, True]


def test_posts_without_times_give_topics_without_times(tracer, write):
    tracer.process([replace(post, created_at=None) for post in in_order(write.story(DAM, 60), write.chatter(300))])
    (event,) = only("emerged", replay(tracer))
    (topic,) = list_topics(tracer.store)
    assert (event.at, topic.emerged_at, topic.posts) == (None, None, 60)
