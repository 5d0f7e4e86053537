"""The file holds generated posts, the topic keys that a release of format 1 wrote for them, and its answers."""

import gzip
from pathlib import Path

import pytest
from msgspec import msgpack

from streamer.records import Delete, Post
from streamer.times import HOUR
from streamer.topics.monitor import TopicMonitor
from streamer.topics.queries import list_topics
from streamer.topics.upgrade import upgrade_topics
from tests.support.members import topic_members
from tests.support.posts import START
from tests.support.stories import STRIKE, Writer

RELEASED = msgpack.decode(gzip.decompress(Path(__file__).with_name("format_1.msgpack.gz").read_bytes()))


@pytest.fixture
def old_topics(tracer, store):
    tracer.process([Post(*fields) for fields in RELEASED["posts"]])
    for command, name, arguments in RELEASED["commands"]:
        shard = store.keys.shard_of[name[2]] if name.startswith(b"t:") else 0
        store.connection.call(command, store.keys.prefixes[shard] + name, *arguments)
    return {topic["topic_id"]: topic for topic in RELEASED["topics"]}


@pytest.mark.on_server_and_cluster
def test_topics_keep_their_ids_words_dates_links_and_members(store, old_topics):
    for _ in range(2):
        upgrade_topics(store)
        assert {topic.topic_id for topic in list_topics(store)} == set(old_topics)
    for topic in list_topics(store):
        before = dict(old_topics[topic.topic_id])
        assert {post.id for post in topic_members(store, topic.topic_id)} == set(before.pop("members"))
        assert {name: getattr(topic, name) for name in before} == before
        assert topic.child_ids == [name for name, other in old_topics.items() if other["parent_id"] == topic.topic_id]
        assert topic.first_post_id == next(topic_members(store, topic.topic_id)).id
    assert not [key for key in store.connection.scan(store.keys.everything) if b"}:t:" in key or b"}:topics" in key]


def test_a_live_topic_goes_on_and_is_not_announced_again(tracer, store, old_topics):
    upgrade_topics(store)
    (live,) = list_topics(store, live=True)
    more = Writer(1).story(STRIKE, 20, 40.1, 41)
    tracer.process([Post(f"more-{post.id}", post.text, post.created_at, post.author) for post in more])
    assert "emerged" not in [event.event for event in TopicMonitor(store).advance(START + 41 * HOUR)]
    assert [(topic.topic_id, topic.posts) for topic in list_topics(store, live=True)] == [
        (live.topic_id, live.posts + 20)
    ]


def test_deleted_posts_are_left_behind(tracer, store, old_topics):
    (gone,) = (topic for topic in old_topics.values() if topic["live"])
    tracer.process([Delete(post_id) for post_id in gone["members"]])
    upgrade_topics(store)
    assert {topic.topic_id for topic in list_topics(store)} == set(old_topics) - {gone["topic_id"]}
