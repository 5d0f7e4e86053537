"""The topics of some posts, taken as one window. It needs no store."""

from collections.abc import Iterable, Sequence
from hashlib import blake2b
from zlib import crc32

import numpy as np
from msgspec import Struct

from streamer.records import Delete, DeleteAuthor, Post, Record
from streamer.topics.method.accounts import hashed, is_crowd, voices
from streamer.topics.method.clusterer import Cluster, divide, find_clusters
from streamer.topics.method.collection import collection_terms
from streamer.topics.method.terms import Vocabulary
from streamer.topics.method.window import Window
from streamer.topics.settings import TopicSettings

MAX_DIVIDED = 50
"""Only this many topics, those with most texts, are divided into sub-topics: each costs a clustering."""


class Topic(Struct):
    topic_id: str
    terms: list[str]
    size: int
    distinct_texts: int
    distinct_authors: int
    example_ids: list[str]
    post_ids: list[str]
    subtopics: list["Topic"]


def find_topics(posts: Sequence[Post], settings: TopicSettings | None = None) -> list[Topic]:
    """The largest first. A post is in at most one, and chatter is in none."""
    settings = settings or TopicSettings()
    posts = sorted(posts, key=_place)
    window, authors = _window(posts, settings), voices(np.array([hashed(post.author) for post in posts], np.uint32))
    clusters = find_clusters(window.corpus, settings)
    clusters = [cluster for cluster in clusters if is_crowd(authors[window.first_posts_of(cluster.texts)])]
    return _topics(clusters, window, posts, settings, settings.topic_depth)


def find_subtopics(posts: Sequence[Post], settings: TopicSettings | None, most: int) -> list[Topic]:
    """The sub-topics with most texts, of posts that are known to be one topic. They are not divided further."""
    settings = settings or TopicSettings()
    window = _window(posts, settings)
    parts = divide(window.corpus, window.corpus.texts, settings) if settings.topic_depth else []
    return _topics(parts[:most], window, posts, settings, 0)


def standing_posts(records: Iterable[Record]) -> list[Post]:
    """What is left of some records: each post once, in its latest wording, unless it or its author is deleted."""
    posts: dict[str, Post] = {}
    deleted, silenced = set(), set()
    for record in records:
        if isinstance(record, Delete):
            deleted.add(record.delete)
        elif isinstance(record, DeleteAuthor):
            silenced.add(record.delete_author)
        elif (known := posts.get(record.id)) is None or (record.edited_at or 0) >= (known.edited_at or 0):
            posts[record.id] = record
    return [post for post in posts.values() if post.id not in deleted and post.author not in silenced]


def _place(post: Post) -> tuple[int, int, str, str]:
    """An order that does not depend on the rows' own."""
    return post.time or 0, crc32(post.text.encode()), post.author or "", post.id


def _window(posts: Sequence[Post], settings: TopicSettings) -> Window:
    vocabulary = Vocabulary()
    terms, spellings = vocabulary.read([post.text for post in posts]), vocabulary.spellings
    del vocabulary  # its cache of tokens is the largest thing here
    return Window(terms.ignoring(collection_terms(terms)), spellings, settings)


def _topics(
    clusters: list[Cluster], window: Window, posts: Sequence[Post], settings: TopicSettings, depth: int
) -> list[Topic]:
    topics = []
    for rank, cluster in enumerate(clusters):
        members = [posts[number] for number in window.posts_of(cluster.texts).tolist()]
        description, ids = window.describe(cluster), [post.id for post in members]
        parts = divide(window.corpus, cluster.texts, settings) if depth > 0 and rank < MAX_DIVIDED else []
        topics.append(
            Topic(
                topic_id=blake2b(" ".join([str(depth), *ids]).encode(), digest_size=8).hexdigest(),
                terms=description.words,
                size=len(members),
                distinct_texts=len(cluster.texts),
                distinct_authors=len({post.author for post in members} - {None}),
                example_ids=[posts[number].id for number in description.examples.tolist()],
                post_ids=ids,
                subtopics=_topics(parts, window, posts, settings, depth - 1),
            )
        )
    return sorted(topics, key=lambda topic: -topic.size)
