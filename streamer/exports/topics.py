"""The tables of topics, of their members, and of their posts over time."""

from collections.abc import Iterator
from pathlib import Path

from streamer.exports.tables import BATCH_ROWS, COUNT, FLAG, NUMBER, TEXT, TIME, Row, write_table
from streamer.store.store import Store
from streamer.times import SECOND, to_datetime
from streamer.topics.live.rolls import as_bytes
from streamer.topics.queries import TopicHistory, member_posts, topic_histories
from streamer.topics.starters import early_posts, starters
from streamer.topics.timeline import counts_over_time, interval_for

_EARLY_AUTHORS = 10

_SUMMARY = {
    **{"topic_id": TEXT, "terms": TEXT, "emerged_at": TIME, "seen_at": TIME, "posts": COUNT},
    **{"distinct_texts": COUNT, "distinct_authors": COUNT, "burst": NUMBER, "parent_id": TEXT, "merged_into": TEXT},
    **{"latest_terms": TEXT, "child_ids": TEXT, "first_at": TIME, "first_post_id": TEXT, "first_author": TEXT},
    **{"first_is_repost": FLAG, "tied_first": COUNT},
}
_MEMBERS = {"topic_id": TEXT, "post_id": TEXT, "author": TEXT, "created_at": TIME, "text": TEXT, "score": NUMBER}
_COUNTS = {"topic_id": TEXT, "start": TIME, "posts": COUNT, "new_texts": COUNT, "seconds": COUNT}


def write_topics(folder: Path, store: Store, *, since: int | None = None, until: int | None = None) -> None:
    topics = topic_histories(store, since, until)
    write_table(folder / "topics", _SUMMARY | {"early_authors": TEXT}, (_row(store, topic) for topic in topics))
    write_table(folder / "topic_members", _MEMBERS, (row for topic in topics for row in _members(store, topic)))
    write_table(folder / "topic_counts", _COUNTS, (row for topic in topics for row in _counts(topic)))


def _row(store: Store, topic: TopicHistory) -> Row:
    early = [starter.author for starter in starters(early_posts(store.view(), topic.members))[:_EARLY_AUTHORS]]
    values = (getattr(topic.summary, name) for name in _SUMMARY)
    return [*(" ".join(value) if isinstance(value, list) else value for value in values), ", ".join(early)]


def _members(store: Store, topic: TopicHistory) -> Iterator[Row]:
    for start in range(0, len(topic.members), BATCH_ROWS):
        members = topic.members[start : start + BATCH_ROWS]
        scores = dict(zip(as_bytes(members["key"]), members["score"].astype(float).round(3).tolist(), strict=True))
        for key, post in member_posts(store.view(), members).items():
            yield topic.summary.topic_id, post.id, post.author, post.moment, post.text, scores[key]


def _counts(topic: TopicHistory) -> Iterator[Row]:
    """Posts without times have no timeline."""
    if topic.summary.seen_at is not None:
        length = interval_for(topic.members)
        for start, posts, texts in counts_over_time(topic.members, length):
            yield topic.summary.topic_id, to_datetime(start), posts, texts, length // SECOND
