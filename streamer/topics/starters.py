"""The accounts that pushed a topic early."""

from collections.abc import Iterable
from datetime import datetime

from msgspec import Struct

from streamer.store.rows import PostRow
from streamer.store.view import View
from streamer.topics.live.schema import Roll
from streamer.topics.queries import member_posts

EARLY_POSTS = 50
"""A topic's early posts are its first this many, or its first half if that is fewer."""


class Starter(Struct):
    author: str
    first_post_id: str
    first_at: datetime | None
    posts: int = 0
    """Among the topic's early posts."""
    reposts: int = 0
    """How many of those only pass another's words on."""


def early_posts(view: View, members: Roll) -> list[PostRow]:
    return list(member_posts(view, members[: min(EARLY_POSTS, (len(members) + 1) // 2)]).values())


def starters(early: Iterable[PostRow]) -> list[Starter]:
    """Those with most early posts first, and then the earliest."""
    found: dict[str, Starter] = {}
    for post in early:
        if post.author:
            starter = found.setdefault(post.author, Starter(post.author, post.id, post.moment))
            starter.posts += 1
            starter.reposts += bool(post.role)
    return sorted(found.values(), key=lambda starter: -starter.posts)
