"""What each account began, took and gave."""

from functools import cached_property

import numpy as np
import pyarrow as pa

from streamer.arrays import NONE, Flags, run_starts
from streamer.compiled import Floats, Ints
from streamer.study.columns import Labels, tally
from streamer.study.study import Study

COUNTS = "posts", "originated", "tied_first", "copies", "was_copied", "reposts", "was_reposted", "repeats"


class AuthorFigures:
    """By account code, for all accounts or for some. What was done to one counts if the post that did it is chosen."""

    def __init__(self, study: Study, chosen: Flags, accounts: Ints | None = None) -> None:
        self._study, self._chosen, self._codes = study, chosen, study.posts.authors.codes
        self._wanted = np.zeros(len(study.posts.authors) + 1, bool)
        self._wanted[slice(NONE) if accounts is None else accounts] = True

    @cached_property
    def posts(self) -> Ints:
        return self._tally(self._codes[self._written])

    @cached_property
    def originated(self) -> Ints:
        return self._of_members(self._study.members.sole_origins)

    @cached_property
    def tied_first(self) -> Ints:
        return self._of_members(np.flatnonzero(self._study.members.is_tied_first))

    @cached_property
    def copies(self) -> Ints:
        return self._of_posts(self._study.is_later_copy)

    @cached_property
    def repeats(self) -> Ints:
        return self._of_posts(self._study.is_repeat)

    @cached_property
    def reposts(self) -> Ints:
        return self._of_posts(self._study.posts.is_repost)

    @cached_property
    def was_copied(self) -> Ints:
        credits = self._study.credits
        return self._tally(credits.source_author[self._given[~credits.is_repost[self._given]]])

    @cached_property
    def was_reposted(self) -> Ints:
        credits = self._study.credits
        return self._tally(credits.source_author[self._given[credits.is_repost[self._given]]])

    @cached_property
    def is_active(self) -> Flags:
        credits = self._study.credits
        return self.posts + self._tally(credits.source_author[self._chosen[credits.post]]) > 0

    @cached_property
    def median_lag_seconds(self) -> Floats:
        """How long after their sources its copies came."""
        credits = self._study.credits
        rows = self._credits(self._wanted[credits.author] & ~credits.is_repost)
        return credits.median_lags(rows, credits.author[rows], len(self._study.posts.authors))

    @cached_property
    def _written(self) -> Ints:
        return np.flatnonzero(self._wanted[self._codes] & self._chosen)

    @cached_property
    def _given(self) -> Ints:
        return self._credits(self._wanted[self._study.credits.source_author])

    def _credits(self, wanted: Flags) -> Ints:
        credits, rows = self._study.credits, np.flatnonzero(wanted)
        return credits.once_each(rows[self._chosen[credits.post[rows]]], credits.source_author)

    def _of_posts(self, flags: Flags) -> Ints:
        return self._tally(self._codes[self._written[flags[self._written]]])

    def _of_members(self, rows: Ints) -> Ints:
        members = self._study.members
        rows = rows[self._wanted[members.author[rows]]]
        return self._tally(members.author[rows[self._chosen[members.post[rows]]]])

    def _tally(self, accounts: Ints) -> Ints:
        return tally(accounts, len(self._study.posts.authors))


def usual_values(study: Study, labels: Labels, posts: Ints, accounts: Ints) -> pa.Array:
    """For these accounts, the commonest value in these posts. Of equally common ones, the first in order."""
    authors, values = study.posts.authors.codes[posts], labels.codes[posts]
    known = (authors != NONE) & (values != NONE)
    pairs, counts = np.unique(authors[known] << 32 | values[known], return_counts=True)
    pairs = pairs[np.lexsort((-counts, pairs >> 32))]
    pairs = pairs[run_starts(pairs >> 32)]
    usual = np.full(len(study.posts.authors), NONE)
    usual[pairs >> 32] = pairs & 0xFFFFFFFF
    return labels.named(usual[accounts])
