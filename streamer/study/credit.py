"""Whose words each copy and repost took, as far as the data shows.

A match names the closest earlier post. That post gets no credit if it is a repost, or if the times do not show that it
came first, so the credit goes on to its own source. Where that ends outside the data or in a tie, nobody gets it.
"""

from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from streamer.arrays import NONE, Flags, Lookup, first_places
from streamer.compiled import Floats, Ints
from streamer.study.columns import Labels, ascending, medians, paired, tally
from streamer.study.members import Members
from streamer.study.posts import Posts
from streamer.times import SECOND

CREDITED, OUTSIDE, TIED = range(3)


class Credits:
    """Columns with a row for each passage that a copy or a repost took from another account."""

    def __init__(self, posts: Posts, members: Members) -> None:
        self.outside_authors = Labels(posts.table["repost_author"])
        original = posts.table["repost_of"].to_numpy()
        # A repost that names its original by id, or that is in no cascade, has no chain of sources to follow.
        is_traced = np.zeros(len(posts), bool)
        is_traced[members.post] = original[members.post] == 0
        direct = np.flatnonzero(posts.is_repost & ~is_traced)
        originals = posts.find(original[direct])
        originals[posts.is_repost[originals]] = NONE
        traced = np.flatnonzero(is_traced[members.post] & (members.is_copy | posts.is_repost[members.post]))
        sources, verdicts, named = _Chains(posts, members, self.outside_authors, original).follow(traced)

        post, source = np.concatenate([members.post[traced], direct]), np.concatenate([sources, originals])
        verdict = np.concatenate([verdicts, np.where(originals == NONE, OUTSIDE, CREDITED)])
        named = np.concatenate([named, self.outside_authors.codes[direct]])
        author = posts.authors.codes[post]
        source_author = np.where(verdict == CREDITED, posts.authors.codes[source], NONE)
        rows = np.flatnonzero((author == NONE) | (author != source_author))
        rows = rows[np.argsort(post[rows], kind="stable")]

        self.post: Ints = post[rows]
        self._cascade = np.concatenate([members.cascade[traced], np.full(len(direct), NONE)])[rows]
        self._shares_post = np.bincount(self.post)[self.post] > 1
        self.verdict: Ints = verdict[rows]
        self.source: Ints = np.where(verdict == CREDITED, source, NONE)[rows]
        self.author: Ints = author[rows]
        self.source_author: Ints = source_author[rows]
        self.outside_author: Ints = np.where(verdict == OUTSIDE, named, NONE)[rows]
        """Who a repost says wrote its original, as a code of `outside_authors`."""
        self.is_repost: Flags = posts.is_repost[self.post]
        is_timed = (source != NONE) & posts.is_timed[post] & posts.is_timed[source]
        self.lag_seconds: Floats = np.where(is_timed, (posts.times[post] - posts.times[source]) / SECOND, np.nan)[rows]
        self._by_lag = ascending(self.lag_seconds)

    def median_lags(self, rows: Ints, codes: Ints, length: int) -> Floats:
        """Of these rows, by a code for each."""
        if len(rows) < len(self.post) // 8:
            return medians(codes, self.lag_seconds[rows], length)
        of_all = np.full(len(self.post), NONE)
        of_all[rows] = codes
        return medians(of_all, self.lag_seconds, length, self._by_lag)

    def find(self, posts: Ints, cascades: Ints) -> Ints:
        """The credit of each post in each cascade. A repost by id has one for all its cascades."""
        found = self._rows.find(posts << 32 | (cascades + 1))
        return np.where(found == NONE, self._rows.find(posts << 32), found)

    @cached_property
    def _rows(self) -> Lookup:
        return Lookup(self.post << 32 | (self._cascade + 1), distinct=True)

    def once_each(self, rows: Ints, givers: Ints) -> Ints:
        """Of these rows, one for each post and giver: two passages from one source are one copy."""
        several = np.flatnonzero(self._shares_post[rows])
        kept = np.ones(len(rows), bool)
        kept[several] = False
        kept[several[first_places(self.post[rows[several]] << 32 | (givers[rows[several]] + 1))]] = True
        return rows[kept]


class _Chains:
    def __init__(self, posts: Posts, members: Members, names: Labels, original: Ints) -> None:
        self._posts, self._members, self._names, self._original = posts, members, names, original

    def follow(self, rows: Ints) -> tuple[Ints, Ints, Ints]:
        """For these members: the source post, the verdict, and the author that a repost on the way has named."""
        posts, members = self._posts, self._members
        post, cascade = members.post[rows], members.cascade[rows]
        source, named = post.copy(), np.full(len(rows), NONE)
        verdict, reached = np.full(len(rows), CREDITED), rows.copy()
        going = np.arange(len(rows))
        while len(going):
            passed = source[going]
            named[going] = np.where(named[going] == NONE, self._names.codes[passed], named[going])
            onward = np.where(reached[going] == NONE, NONE, members.source[reached[going]])
            onward[(posts.times[onward] > posts.times[passed]) | (self._original[passed] != 0)] = NONE
            # Each step goes to an earlier member. Only a reading of half a commit could lead round in a circle.
            rows_onward = members.find(cascade[going], onward)
            onward[rows_onward >= reached[going]] = NONE
            source[going], reached[going] = onward, rows_onward
            ended = onward == NONE
            is_tie = ~posts.is_repost[passed] & members.is_first[rows[going]]
            verdict[going[ended]] = np.where(is_tie, TIED, OUTSIDE)[ended]
            is_level = (posts.times[onward] == posts.times[post[going]]) & ~posts.is_repost[post[going]]
            going = going[~ended & (posts.is_repost[onward] | is_level)]
        verdict[(verdict == CREDITED) & self._has_rival(rows, reached)] = TIED
        self._believe_names(rows, source, verdict, named)
        return source, verdict, named

    def _has_rival(self, rows: Ints, reached: Ints) -> Flags:
        """Whether another account's post of the source's instant would do as well as the source."""
        members = self._members
        instant = paired(members.keys[members.cascade], members.time)
        is_exact = members.wording[rows] == members.wording[reached]
        rivalled = np.where(
            is_exact, self._shared(paired(instant, members.wording))[reached], self._shared(instant)[reached]
        )
        has_rival: Flags = (reached != NONE) & rivalled
        return has_rival

    def _shared(self, groups: Ints) -> Flags:
        """For each member, whether several accounts have own posts in its group."""
        members = self._members
        numbers = np.unique(groups, return_inverse=True)[1]
        own = np.flatnonzero(members.is_debut | members.is_repeat)
        voices = own[first_places(numbers[own] << 32 | members.voice[own])]
        return tally(numbers[voices], len(numbers))[numbers] > 1

    def _believe_names(self, rows: Ints, source: Ints, verdict: Ints, named: Ints) -> None:
        """After `RT @name`, the credit is that account's if it had posted the passage, and otherwise nobody's."""
        members, authors = self._members, self._posts.authors
        accounts = pc.index_in(pc.utf8_lower(self._names.names), authors.folded).fill_null(NONE).to_numpy()
        # Where authors are numbers, a name cannot be told to be another's.
        is_number = np.append(_flags(pc.match_substring_regex(authors.names, r"^(\d+|did:.*)$")), False)
        said = np.flatnonzero((named != NONE) & ~((source != NONE) & is_number[authors.codes[source]]))
        debuts = np.flatnonzero(members.is_debut & (members.author != NONE))
        by_account = Lookup(members.cascade[debuts] << 32 | members.author[debuts], distinct=True)
        found = np.append(debuts, NONE)[by_account.find(members.cascade[rows[said]] << 32 | accounts[named[said]])]
        had_it = (found != NONE) & (members.time[found] <= members.time[rows[said]])
        agrees = (source[said] != NONE) & (authors.codes[source[said]] == members.author[found])
        source[said] = np.where(had_it, np.where(agrees, source[said], members.post[found]), NONE)
        verdict[said] = np.where(had_it, CREDITED, OUTSIDE)


def _flags(column: pa.Array) -> Flags:
    flags: Flags = column.to_numpy(zero_copy_only=False)
    return flags
