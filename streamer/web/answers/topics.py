"""Lists of topics, and one topic with its beginning, its timeline, its sub-topics and its cascades."""

from collections import Counter
from collections.abc import Callable
from datetime import datetime

import numpy as np
from msgspec import Struct, structs

from streamer.arrays import NONE
from streamer.compiled import Ints
from streamer.copies.cascades.reading import Cascade, Cascades
from streamer.copies.tracer import Tracer
from streamer.records import Post
from streamer.store.keys import as_keys, as_numbers, digest
from streamer.store.view import View
from streamer.study.cascades import Figures
from streamer.study.columns import best
from streamer.study.study import Study
from streamer.times import SECOND, to_datetime
from streamer.topics.arrays import repeated
from streamer.topics.finder import find_subtopics
from streamer.topics.live.rolls import as_bytes
from streamer.topics.live.schema import Roll
from streamer.topics.queries import TopicHistory, TopicSummary, member_posts
from streamer.topics.settings import TopicSettings
from streamer.topics.starters import Starter, early_posts, starters
from streamer.topics.timeline import counts_over_time, interval_for
from streamer.web.answers.posts import Excerpt, brief, excerpt

FIRST_CASCADES = 20
MOST_POSTS_LOOKED_UP = 10_000
"""A larger topic's cascades are counted in the study, which may be some seconds old."""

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


def topic_detail(
    tracer: Tracer, history: TopicHistory, study: Callable[[], Study], settings: TopicSettings | None = None
) -> Topic:
    view, (summary, members) = tracer.store.view(), history
    early, interval = early_posts(view, members), interval_for(members)
    studied = member_posts(view, members[:: -(-len(members) // _STUDIED_POSTS)]).values()
    parts = find_subtopics([Post(post.id, post.text) for post in studied], settings, _MOST_SUBTOPICS)
    counts = counts_over_time(members, interval) if summary.seen_at else []
    cascades = cascade_page(tracer, members, 0, FIRST_CASCADES, study)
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


def cascade_page(tracer: Tracer, members: Roll, start: int, limit: int, study: Callable[[], Study]) -> TopicCascades:
    """Those with most of the topic's posts first."""
    view = tracer.store.view()
    is_small = len(members) <= MOST_POSTS_LOOKED_UP
    keys, posts = _stored_cascades(view, members) if is_small else _studied_cascades(study(), members)
    ranked = keys[best(posts, keys.view(">u8"), start + limit)[start:]]
    found = Cascades(tracer).summaries(view, as_keys(ranked))
    return TopicCascades(list(map(brief, found)), _next(start, limit, len(keys)), len(keys))


def _stored_cascades(view: View, members: Roll) -> tuple[Ints, Ints]:
    """Their keys, and how many of these posts each has."""
    numbers, posts = repeated(members["wording"], 0)
    view.wordings.load(keys := as_bytes(numbers))
    inside: Counter[bytes] = Counter()
    for wording, count in zip(map(view.wordings.rows.get, keys), posts.tolist(), strict=True):
        if wording and (wording.links or wording.roots):
            for cascade in {part.cascade for part in wording.links + wording.roots}:
                inside[cascade] += count
    return as_numbers(inside), np.fromiter(inside.values(), np.int64)


def _studied_cascades(study: Study, members: Roll) -> tuple[Ints, Ints]:
    found, inside = study.posts.find(np.sort(members["key"].view(np.int64))), np.zeros(len(study.posts), bool)
    inside[found[found != NONE]] = True
    posts = Figures.within(study.members, inside).size
    return study.members.keys[posts > 0], posts[posts > 0]


def _next(start: int, limit: int, total: int) -> str | None:
    return str(start + limit) if start + limit < total else None


def _excerpts(view: View, post_ids: list[str]) -> list[Excerpt]:
    return [excerpt(post) for post in view.load_posts(map(digest, post_ids)).values()]
