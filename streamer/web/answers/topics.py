"""Lists of topics, and one topic with its cascades."""

from msgspec import Struct, structs

from streamer.copies.cascades import Cascade, Cascades
from streamer.copies.tracer import Tracer
from streamer.topics.queries import Point, Subtopic, TopicSummary, TypicalPost, topic_detail
from streamer.topics.settings import TopicSettings
from streamer.web.answers.posts import brief, shortened


class TopicPage(Struct):
    topics: list[TopicSummary]
    next: str | None


class Topic(TopicSummary):
    timeline: list[Point]
    examples: list[TypicalPost]
    subtopics: list[Subtopic]
    cascades: list[Cascade]


def topic(tracer: Tracer, topic_id: str, settings: TopicSettings | None = None) -> Topic | None:
    if (found := topic_detail(tracer.store, topic_id, settings)) is None:
        return None
    keys = [bytes.fromhex(share.cascade_id) for share in found.cascades]
    return Topic(
        **structs.asdict(found.topic),
        timeline=found.timeline,
        examples=_cut(found.examples),
        subtopics=[structs.replace(part, examples=_cut(part.examples)) for part in found.subtopics],
        cascades=[brief(one) for one in Cascades(tracer).summaries(tracer.store.view(), keys) if one.size > 1],
    )


def _cut(posts: list[TypicalPost]) -> list[TypicalPost]:
    return [structs.replace(post, text=shortened(post.text)) for post in posts]
