"""Topics in the report."""

from streamer.copies.tracer import Tracer
from streamer.topics.queries import list_topics
from streamer.web.answers.overview import SHOWN
from streamer.web.answers.topics import TopicPage, topic_detail
from streamer.web.report.contents import Contents

_MOST_TOPICS = 30
_CASCADES_PER_TOPIC = 2


def add_topics(contents: Contents, tracer: Tracer) -> None:
    largest = list_topics(tracer.store, order="size", limit=_MOST_TOPICS)
    shown = {one.topic_id: one for one in [*largest, *list_topics(tracer.store, limit=SHOWN)]}
    contents.add("topics", TopicPage(list(shown.values()), None))
    for topic_id in shown:
        if detail := topic_detail(tracer, topic_id):
            contents.add(f"topics/{topic_id}", detail)
            contents.featured += detail.cascades[:_CASCADES_PER_TOPIC]
