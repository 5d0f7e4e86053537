"""Topics in the report."""

from datetime import datetime

from streamer.copies.tracer import Tracer
from streamer.topics.queries import TopicHistory, topic_histories
from streamer.web.answers.topics import TopicCascades, TopicPage, member_page, topic_detail
from streamer.web.report.contents import Contents

_MOST_LISTED = 300
"""In each order."""
_LARGEST_OPENED = 30
_LATEST_OPENED = 8
_FIRST_POSTS = 10
_FEATURED_CASCADES = 2
_MOST_BYTES = 1_500_000


class _Listing(TopicPage):
    leading: int
    """How many come first in each order without a gap."""


def add_topics(contents: Contents, tracer: Tracer) -> None:
    largest = topic_histories(tracer.store, contents.scope.since, contents.scope.until)
    latest = sorted(largest, key=lambda topic: topic.summary.seen_at or datetime.min, reverse=True)
    floor, listed = contents.room - _MOST_BYTES, _each_once(largest[:_MOST_LISTED] + latest[:_MOST_LISTED])
    contents.add("topics", _Listing([topic.summary for topic in listed], None, len(largest), _MOST_LISTED))
    for topic in _each_once(latest[:_LATEST_OPENED] + largest[:_LARGEST_OPENED]):
        if contents.room > floor:
            _add_topic(contents, tracer, topic)


def _add_topic(contents: Contents, tracer: Tracer, topic: TopicHistory) -> None:
    detail, path = topic_detail(tracer, topic, lambda: contents.study), f"topics/{topic.summary.topic_id}"
    cascades, detail.cascades = detail.cascades, []
    contents.add(path, detail)
    contents.add(f"{path}/cascades", TopicCascades(cascades, None, detail.cascade_count))
    posts = member_page(tracer.store.view(), topic.members, 0, _FIRST_POSTS)
    posts.next = None
    contents.add(f"{path}/posts", posts)
    contents.featured += cascades[:_FEATURED_CASCADES]


def _each_once(topics: list[TopicHistory]) -> list[TopicHistory]:
    return list({topic.summary.topic_id: topic for topic in topics}.values())
