"""The tables of topics and of their members."""

from pathlib import Path

from streamer.exports.tables import COUNT, NUMBER, TEXT, TIME, write_table
from streamer.store.store import Store
from streamer.topics.queries import list_topics, topic_members

_TOPICS = {
    **{"topic_id": TEXT, "terms": TEXT, "emerged_at": TIME, "seen_at": TIME, "posts": COUNT},
    **{"distinct_texts": COUNT, "distinct_authors": COUNT, "burst": NUMBER, "parent_id": TEXT, "merged_into": TEXT},
}
_MEMBERS = {"topic_id": TEXT, "post_id": TEXT, "author": TEXT, "created_at": TIME, "text": TEXT}


def write_topics(folder: Path, store: Store) -> None:
    topics = list_topics(store, order="size", limit=None)
    rows = [
        [" ".join(topic.terms) if name == "terms" else getattr(topic, name) for name in _TOPICS] for topic in topics
    ]
    write_table(folder / "topics", _TOPICS, rows)
    members = (
        (topic.topic_id, post.id, post.author, post.moment, post.text)
        for topic in topics
        for post in topic_members(store, topic.topic_id)
    )
    write_table(folder / "topic_members", _MEMBERS, members)
