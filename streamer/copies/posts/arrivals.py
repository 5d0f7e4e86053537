"""New posts, and the writes that store them: their rows, and their entries on the timeline and under their authors."""

from collections import Counter
from collections.abc import Collection, Container
from typing import NamedTuple

from streamer.store.activity import POSTS, REPOSTS, minutes_of
from streamer.store.journal import in_steps
from streamer.store.rows import PostRow, WordingRow
from streamer.store.store import Store
from streamer.store.tables import Write


class Newcomers(NamedTuple):
    """Settled posts: those that are sure to be stored as they are."""

    posts: dict[bytes, PostRow]
    founded: dict[bytes, WordingRow]
    """The rows of their wordings, should those be new."""
    leaders: dict[bytes, bytes]
    """The key of each wording's earliest post."""
    ranks: dict[bytes, bytes]

    def of(self, wordings: Container[bytes]) -> "Newcomers":
        posts = {key: post for key, post in self.posts.items() if post.wording in wordings}
        return self._replace(posts=posts, founded={post.wording: self.founded[post.wording] for post in posts.values()})

    def repeated(self) -> set[bytes]:
        """The wordings that have several posts."""
        return {self.posts[key].wording for key in self.posts.keys() - self.leaders.values()}


class Arrivals:
    """Needs no lock."""

    def __init__(self, store: Store, posts: dict[bytes, PostRow]) -> None:
        self.minutes = minutes_of_posts(posts.values())
        self._times = sorted([post.time for post in posts.values()], reverse=True)
        self.steps = in_steps(storing(store, posts))

    def newest_until(self, present: int) -> int | None:
        """Leaving out posts that are dated in the future."""
        return next((time for time in self._times if time <= present), None)


def storing(store: Store, posts: dict[bytes, PostRow]) -> list[Write]:
    if not posts:
        return []
    return [
        *store.view().posts.pack(posts),
        *store.timeline.addition([post.time for post in posts.values()], list(posts)),
        *(store.author_index.addition(posts) if store.keeps_authors else ()),
    ]


def minutes_of_posts(posts: Collection[PostRow]) -> dict[str, Counter[int]]:
    return {
        POSTS: minutes_of(post.time for post in posts),
        REPOSTS: minutes_of(post.time for post in posts if post.role),
    }
