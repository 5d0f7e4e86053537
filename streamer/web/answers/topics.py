"""Lists of topics, and one topic with its beginning, its timeline, its sub-topics and its cascades."""

from collections import Counter
from datetime import datetime

from msgspec import Struct, structs

from streamer.copies.cascades.reading import Cascade, Cascades
from streamer.copies.tracer import Tracer
from streamer.records import Post
from streamer.store.keys import digest
from streamer.store.view import View
from streamer.times import SECOND, to_datetime
from streamer.topics.arrays import repeated
from streamer.topics.finder import find_subtopics
from streamer.topics.live.rolls import as_bytes
from streamer.topics.live.schema import Roll
from streamer.topics.queries import History, TopicSummary, member_posts
from streamer.topics.settings import TopicSettings
from streamer.topics.starters import Starter, early_posts, starters
from streamer.topics.timeline import counts_over_time, interval_for
from streamer.web.answers.posts import Excerpt, brief, excerpt

FIRST_CASCADES = 20

_STUDIED_POSTS = 500
"""A topic's sub-topics are found among at most this many of its posts, spread evenly over its life."""
_MOST_SUBTOPICS = 10


class TopicPage(Struct):
    topics: list[TopicSummary]
    next: str | None
    total: int


class Member(Excerpt, kw_only=True):
    score: float
    """Its commonality to the topic when it joined, from 0 to 1."""


class MemberPage(Struct):
    posts: list[Member]
    next: str | None
    total: int


class TopicCascades(Struct):
    cascades: list[Cascade]
    next: str | None
    total: int


class Point(Struct):
    """An interval that starts `at`: its posts, and its texts that the topic had not had before."""

    at: datetime
    size: int
    distinct_texts: int


class Subtopic(Struct):
    """`share` is of the posts that were studied."""

    terms: list[str]
    share: float
    examples: list[Excerpt]


class Topic(TopicSummary):
    first_post: Excerpt | None
    early_posts: int
    early_authors: list[Starter]
    interval_seconds: int
    timeline: list[Point]
    examples: list[Excerpt]
    studied_posts: int
    subtopics: list[Subtopic]
    cascade_count: int
    cascades: list[Cascade]


def topic_detail(tracer: Tracer, history: History, settings: TopicSettings | None = None) -> Topic:
    view, (summary, members) = tracer.store.view(), history
    early, interval = early_posts(view, members), interval_for(members)
    studied = member_posts(view, members[:: -(-len(members) // _STUDIED_POSTS)]).values()
    parts = find_subtopics([Post(post.id, post.text) for post in studied], settings, _MOST_SUBTOPICS)
    counts = counts_over_time(members, interval) if summary.seen_at else []
    cascades = cascade_page(tracer, members, 0, FIRST_CASCADES)
    return Topic(
        **structs.asdict(summary),
        first_post=next(iter(_excerpts(view, [summary.first_post_id] if summary.first_post_id else [])), None),
        early_posts=len(early),
        early_authors=starters(early),
        interval_seconds=interval // SECOND,
        timeline=[Point(to_datetime(start), posts, texts) for start, posts, texts in counts],
        examples=_excerpts(view, summary.example_ids),
        studied_posts=len(studied),
        subtopics=[
            Subtopic(part.terms, round(part.size / len(studied), 3), _excerpts(view, part.example_ids))
            for part in parts
        ],
        cascade_count=cascades.total,
        cascades=cascades.cascades,
    )


def member_page(view: View, members: Roll, start: int, limit: int) -> MemberPage:
    """In time order. Posts that have expired count in the total, and are left out."""
    part = members[start : start + limit]
    scores = dict(zip(as_bytes(part["key"]), part["score"].tolist(), strict=True))
    posts = [
        Member(**structs.asdict(excerpt(post)), score=round(scores[key], 3))
        for key, post in member_posts(view, part).items()
    ]
    return MemberPage(posts, _next(start, limit, len(members)), len(members))


def cascade_page(tracer: Tracer, members: Roll, start: int, limit: int) -> TopicCascades:
    """Those with most of the topic's posts first."""
    view, (numbers, posts) = tracer.store.view(), repeated(members["wording"], 0)
    view.wordings.load(keys := as_bytes(numbers))
    inside: Counter[bytes] = Counter()
    for wording, count in zip(map(view.wordings.rows.get, keys), posts.tolist(), strict=True):
        if wording and (wording.links or wording.roots):
            for cascade in {part.cascade for part in wording.links + wording.roots}:
                inside[cascade] += count
    ranked = sorted(inside, key=lambda cascade: (-inside[cascade], cascade))
    found = Cascades(tracer).summaries(view, ranked[start : start + limit])
    return TopicCascades(list(map(brief, found)), _next(start, limit, len(ranked)), len(ranked))


def _next(start: int, limit: int, total: int) -> str | None:
    return str(start + limit) if start + limit < total else None


def _excerpts(view: View, post_ids: list[str]) -> list[Excerpt]:
    return [excerpt(post) for post in view.load_posts(map(digest, post_ids)).values()]
