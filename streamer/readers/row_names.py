"""Ids for numbered rows that go to a store in use, where row 1 would be taken for an edit of another file's row 1."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from streamer.batching import batched
from streamer.records import Post

if TYPE_CHECKING:
    from streamer.store.store import Store

_BATCH_POSTS = 10_000

_Content = tuple[int | None, str | None, str]


def numbers_are_free(posts: Iterable[Post], store: "Store") -> bool:
    """Whether the store holds no posts, or these very rows under these numbers, but for some that were deleted."""
    from streamer.store.keys import digest

    is_known = is_used = False
    for batch in batched((post for post in posts if post.numbered), _BATCH_POSTS):
        view, keys = store.view(), [digest(post.id) for post in batch]
        stored = view.load_posts(keys)
        for post, key in zip(batch, keys, strict=True):
            is_used = is_used or view.posts.get(key) is not None
            if row := stored.get(key):
                if (row.time if row.timed else None, row.author, row.text) != _content(post):
                    return False
                is_known = True
    return is_known or (not is_used and store.timeline.extent() is None)


def named_by_place(posts: Iterable[Post]) -> Iterator[Post]:
    """For rows without times, of which two equal ones in different inputs are two posts."""
    whole_input = _digest(map(_content, posts))
    for post in posts:
        if post.numbered:
            post.id = f"{whole_input}:{post.id}"
        yield post


def named_by_content(posts: Iterable[Post], store: "Store | None", *, keep_numbers: bool) -> Iterator[Post]:
    """`posts` are in time order. A row that the store has takes the id that it has there."""
    seen: Counter[_Content] = Counter()
    for batch in batched(posts, _BATCH_POSTS):
        stored = _stored_ids(batch, store) if store else {}
        seen = Counter({content: count for content, count in seen.items() if content[0] == batch[0].time})
        for post in batch:
            if post.numbered:
                content = _content(post)
                twins, known = seen[content], stored.get(content, [])
                if twins < len(known):
                    post.id = known[twins]
                elif not keep_numbers:
                    post.id = _digest([content, twins])
                seen[content] += 1
            yield post


def _stored_ids(posts: list[Post], store: "Store") -> dict[_Content, list[str]]:
    import numpy as np

    times = [post.time for post in posts if post.numbered and post.time is not None]
    ids: dict[_Content, list[str]] = defaultdict(list)
    if times:
        entries, _ = store.timeline.between(times[0] - 1, times[-1])
        keys = entries["key"][np.isin(entries["time"], times)].tolist()
        for row in sorted(store.view().load_posts(keys).values(), key=lambda row: (len(row.id), row.id)):
            ids[row.time, row.author, row.text].append(row.id)
    return ids


def _content(post: Post) -> _Content:
    return post.time, post.author, post.text


def _digest(parts: Iterable[object]) -> str:
    from hashlib import blake2b

    digest = blake2b(digest_size=8)
    for part in parts:
        digest.update(ascii(part).encode())
    return f"r{digest.hexdigest()}"
