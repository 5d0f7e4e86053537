"""Lists of topics, and one topic with its sub-topics and cascades."""

from collections import Counter

from msgspec import Struct, structs

from streamer.copies.cascades.reading import Cascade, Cascades
from streamer.copies.tracer import Tracer
from streamer.records import Post
from streamer.store.keys import digest
from streamer.store.rows import PostRow
from streamer.store.view import View
from streamer.topics.finder import find_subtopics
from streamer.topics.queries import Point, TopicSummary, topic_history
from streamer.topics.settings import TopicSettings
from streamer.web.answers.posts import Excerpt, brief, excerpt

_STUDIED_POSTS = 500
"""A topic's sub-topics and cascades are found among at most this many of its posts, spread evenly over its life."""
_MOST_CASCADES = 20
_MOST_SUBTOPICS = 10


class TopicPage(Struct):
    topics: list[TopicSummary]
    next: str | None


class Subtopic(Struct):
    """`share` is of the topic's posts."""

    terms: list[str]
    share: float
    examples: list[Excerpt]


class Topic(TopicSummary):
    timeline: list[Point]
    examples: list[Excerpt]
    subtopics: list[Subtopic]
    cascades: list[Cascade]


def topic_detail(tracer: Tracer, topic_id: str, settings: TopicSettings | None = None) -> Topic | None:
    if (history := topic_history(tracer.store, topic_id)) is None:
        return None
    view, members = tracer.store.view(), history.members
    sample = dict.fromkeys(members[turn * len(members) // _STUDIED_POSTS] for turn in range(_STUDIED_POSTS) if members)
    studied = list(view.load_posts(sample).values())
    return Topic(
        **structs.asdict(history.summary),
        timeline=history.timeline,
        examples=_excerpts(view, history.summary.example_ids),
        subtopics=[
            Subtopic(part.terms, round(part.size / len(studied), 3), _excerpts(view, part.example_ids))
            for part in find_subtopics([Post(post.id, post.text) for post in studied], settings, _MOST_SUBTOPICS)
        ],
        cascades=[brief(one) for one in Cascades(tracer).summaries(view, _cascades(view, studied)) if one.size > 1],
    )


def _excerpts(view: View, post_ids: list[str]) -> list[Excerpt]:
    return [excerpt(post) for post in view.load_posts(map(digest, post_ids)).values()]


def _cascades(view: View, posts: list[PostRow]) -> list[bytes]:
    """Those that most of the posts are in."""
    view.wordings.load(post.wording for post in posts)
    variants = [variant for post in posts if (variant := view.wordings.get(post.wording))]
    inside = Counter(key for one in variants for key in sorted({part.cascade for part in one.links + one.roots}))
    return [key for key, _ in inside.most_common(_MOST_CASCADES)]
