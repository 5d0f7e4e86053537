"""The writes that store new posts: their rows, and their entries on the timeline and under their authors."""

from collections import Counter
from collections.abc import Collection

from streamer.store.activity import POSTS, REPOSTS, minutes_of
from streamer.store.journal import in_steps
from streamer.store.rows import PostRow
from streamer.store.store import Store
from streamer.store.tables import Write


class Arrivals:
    """Needs no lock."""

    def __init__(self, store: Store, posts: dict[bytes, PostRow]) -> None:
        self.posts = posts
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
        *store.author_index.addition(posts),
    ]


def minutes_of_posts(posts: Collection[PostRow]) -> dict[str, Counter[int]]:
    return {
        POSTS: minutes_of(post.time for post in posts),
        REPOSTS: minutes_of(post.time for post in posts if post.role),
    }
