"""Each author's posts, for `delete_author`."""

from collections.abc import Iterator, Mapping

import numpy as np

from streamer.compiled import Ints
from streamer.store.keys import author_digest
from streamer.store.postings import Postings, as_keys, as_numbers
from streamer.store.rows import PostRow
from streamer.store.tables import Write

# An author's posts are spread over this many keys, so that no bucket grows large.
_SPREAD = 64
_STRIDE = 0x2545F4914F6CDD1D


class AuthorIndex:
    def __init__(self, postings: Postings) -> None:
        self.postings = postings

    def add(self, posts: Mapping[bytes, PostRow]) -> None:
        keys, holders = self._entries(posts)
        self.postings.add(keys, holders, np.zeros_like(keys))

    def removal(self, posts: Mapping[bytes, PostRow]) -> Iterator[Write]:
        return self.postings.removal(*self._entries(posts))

    def candidates(self, authors: list[str]) -> list[bytes]:
        """The keys of these authors' posts, and rarely of someone else's."""
        hashes = as_numbers([author_digest(author) for author in authors])[:, None] + np.arange(_SPREAD) * _STRIDE
        _, entries = self.postings.read(self.postings.keys_of(hashes.ravel()))
        return as_keys(np.unique(entries["holder"]))

    def _entries(self, posts: Mapping[bytes, PostRow]) -> tuple[Ints, Ints]:
        authors = {key: post.author for key, post in posts.items() if post.author is not None}
        digests = {author: author_digest(author) for author in set(authors.values())}
        holders = as_numbers(list(authors))
        hashes = as_numbers([digests[author] for author in authors.values()]) + holders % _SPREAD * _STRIDE
        return self.postings.keys_of(hashes), holders
