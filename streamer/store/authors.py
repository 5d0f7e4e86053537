"""Each author's posts, for `delete_author`."""

from collections.abc import Iterator, Mapping

import numpy as np

from streamer.compiled import Ints
from streamer.store.keys import as_keys, as_numbers, author_digest
from streamer.store.postings import Postings
from streamer.store.rows import PostRow
from streamer.store.tables import Write

# An author's posts are spread over this many keys, so that no bucket grows large.
_SPREAD = 64
_STRIDE = 0x2545F4914F6CDD1D


class AuthorIndex:
    def __init__(self, postings: Postings) -> None:
        self.postings = postings

    def add(self, posts: Mapping[bytes, PostRow]) -> None:
        index_keys, holders = self._entries(posts)
        self.postings.add(index_keys, holders, np.zeros_like(holders))

    def removal(self, left: Mapping[bytes, PostRow], staying: Mapping[bytes, PostRow]) -> Iterator[Write]:
        """An edited post is among both, and keeps the entries for the names that it still has."""
        old, new = (set(zip(*map(np.ndarray.tolist, self._entries(posts)), strict=True)) for posts in (left, staying))
        return self.postings.removal(*np.array(sorted(old - new), np.int64).reshape(-1, 2).T)

    def candidates(self, authors: list[str]) -> list[bytes]:
        """The keys of these authors' posts, and rarely of someone else's."""
        hashes = as_numbers([author_digest(author) for author in authors])[:, None] + np.arange(_SPREAD) * _STRIDE
        _, entries = self.postings.read(self.postings.keys_of(hashes.ravel()))
        return as_keys(np.unique(entries["holder"]))

    def _entries(self, posts: Mapping[bytes, PostRow]) -> tuple[Ints, Ints]:
        names, holders = [post.author for post in posts.values()], as_numbers(posts)
        if any(aliases := [post.author_alias for post in posts.values()]):
            names, holders = names + aliases, np.tile(holders, 2)
        digests = {name: bytes(8) if name is None else author_digest(name) for name in set(names)}
        hashes = as_numbers(map(digests.__getitem__, names))
        named = hashes != 0
        return self.postings.keys_of(hashes[named] + holders[named] % _SPREAD * _STRIDE), holders[named]
