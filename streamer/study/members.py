"""What each post is in each of its cascades: the origin, a copy, a repeat or a repost."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamer.arrays import NONE, Flags, Lookup, first_places, run_starts
from streamer.compiled import Ints
from streamer.store.keys import as_numbers
from streamer.store.rows import IS_AT_HOME, IS_DISPUTING
from streamer.study.columns import paired, tally
from streamer.study.links import Links
from streamer.study.posts import Posts


class Members:
    """Columns with a row for each post in each cascade. A cascade is known by its position in `keys`."""

    def __init__(self, posts: Posts, links: Links) -> None:
        # The posts may have been read a moment before the links.
        found = posts.find(links.members["post"])
        rows, self.post = links.members.compress(found != NONE), found[found != NONE]
        self.starts = run_starts(rows["cascade"])
        """Each cascade's first row, which is its origin's."""
        self.sizes = np.diff(self.starts, append=len(rows))
        self.keys: Ints = rows["cascade"][self.starts]
        self.is_template: Flags = links.cascades["is_template"][links.cascades["key"].searchsorted(self.keys)]

        self.cascade = np.arange(len(self.keys)).repeat(self.sizes)
        self.time = posts.times[self.post]
        self.author = posts.authors.codes[self.post]
        self.source = posts.find(rows["source"])
        self.is_at_home: Flags = rows["traits"] & IS_AT_HOME > 0
        """In the one cascade by which totals count the post."""
        self.disputes: Flags = rows["traits"] & IS_DISPUTING > 0
        self.wording: Ints = posts.table["wording"].to_numpy()[self.post]
        # A post with no author is an account of its own.
        self.voice = _numbered(self.cascade << 32 | np.where(self.author == NONE, 1 << 31 | self.post, self.author))
        """A number for each account in each cascade."""
        self.variant = _numbered(paired(self.wording, self.cascade))
        """A number for each wording in each cascade."""

        is_own = ~posts.is_repost[self.post]
        own = np.flatnonzero(is_own)
        self.is_origin, self.is_debut = np.zeros((2, len(rows)), bool)
        """A debut is an account's first own post of the passage."""
        self.is_origin[self.starts] = self.is_debut[own[first_places(self.voice[own])]] = True
        self.is_copy = self.is_debut & ~self.is_origin
        self.is_repeat = is_own & ~self.is_debut
        self.is_repost = ~is_own & ~self.is_origin

        self.origin_is_repost = ~is_own[self.starts]
        origin = self.starts[self.cascade]
        self.is_first = self.is_debut & (self.time == self.time[origin]) & is_own[origin]
        """At the cascade's first instant, alone or not."""
        at_first = tally(self.cascade[self.is_first], len(self.keys))
        self.tied_origins = np.where(at_first > 1, at_first, 0)
        self.is_tied_first = self.is_first & (at_first > 1)[self.cascade]
        self.sole_origins = np.flatnonzero(self.is_first & ~self.is_tied_first)
        """The rows that began a cascade alone."""

    def __len__(self) -> int:
        return len(self.post)

    def position(self, cascade_id: str) -> int:
        return int(self.positions(as_numbers([bytes.fromhex(cascade_id)]))[0])

    def positions(self, keys: Ints) -> Ints:
        """Of cascades."""
        places = self.keys.searchsorted(keys)
        return np.where(self.keys.searchsorted(keys, "right") > places, places, NONE)

    def find(self, cascades: Ints, posts: Ints) -> Ints:
        return self._rows.find(cascades << 32 | posts)

    def preferred_rows(self, posts: int, merits: Ints) -> NDArray[Any]:
        """For each of all the posts, its row with the highest merit."""
        highest, rows = np.zeros(posts, np.int64), np.full(posts, NONE, np.int32)
        np.maximum.at(highest, self.post, merits)
        preferred = np.flatnonzero(merits == highest[self.post])
        np.maximum.at(rows, self.post[preferred], preferred.astype(np.int32))
        return rows

    @cached_property
    def _rows(self) -> Lookup:
        return Lookup(self.cascade << 32 | self.post, distinct=True)


def _numbered(numbers: Ints) -> Ints:
    return np.unique(numbers, return_inverse=True)[1]
