"""Posts that each begin a variant. Most posts do, so they are handled together."""

from collections.abc import Iterable, Sequence

from streamer.store.rows import PostRow, WordingRow, rank


class Founders:
    def __init__(
        self, keys: list[bytes], posts: list[PostRow], words: Iterable[int], positions: Sequence[int | None]
    ) -> None:
        variants, ranks = [post.wording for post in posts], [rank(post.time, post.id) for post in posts]
        self.posts = dict(zip(keys, posts, strict=True))
        self.variants = dict(zip(variants, map(WordingRow, ranks, words), strict=True))
        self.positions = dict(zip(variants, positions, strict=True))
        """For each variant, its post's place in the batch."""

    def withdraw(self, key: bytes) -> None:
        if post := self.posts.pop(key, None):
            del self.variants[post.wording], self.positions[post.wording]
