"""Which texts of the window use which terms."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from streamer.arrays import Flags, distinct, first_places, ranges, run_starts
from streamer.topics.arrays import Floats, Ints, first_equal, gather, look_up, row_numbers
from streamer.topics.live.recent import Posts
from streamer.topics.method.accounts import voices

MIN_BURST_USES = 4
PEAK_USES = 6


class Usage:
    """A *use* is a term in a text. Copies of a text count once, and texts are numbered as they first came."""

    def __init__(self, posts: Posts, background: list[int]) -> None:
        self.facts, self.written = posts.facts, posts.terms.ignoring(np.array(background, np.uint32))
        self.first_copies = first_equal(posts.facts["text"])
        is_first = self.first_copies == np.arange(len(posts))
        self.first_posts: Ints = np.flatnonzero(is_first)
        self.texts_before: Ints = np.append(0, is_first.cumsum())
        """For each post, and for the end."""
        rows, meant = row_numbers(self.written.bounds), ~self.written.is_filler
        kept = meant & is_first[rows]
        uses = distinct(self.written.terms[kept].astype(np.int64) << 31 | self.texts_before[rows[kept]])
        starts = run_starts(uses >> 31)
        self.terms: Ints = uses[starts] >> 31
        self.bounds = np.append(starts, len(uses))
        self.texts: Ints = uses & (2**31 - 1)
        """Of each use, by term and then in order."""
        self.frequencies: Ints = np.diff(self.bounds)
        # Memory views, since NumPy is slow to give a few numbers at a time.
        self._meant = self.written.terms[meant].data
        self._meant_bounds = np.append(0, meant.cumsum())[self.written.bounds].data

    @cached_property
    def authors(self) -> Ints:
        """Of each text."""
        return voices(self.facts["author"])[self.first_posts]

    def terms_of(self, text: int) -> set[int]:
        post = self.first_posts.item(text)
        return set(self._meant[self._meant_bounds[post] : self._meant_bounds[post + 1]])

    def posts_of(self, texts: Ints) -> Ints:
        wanted = np.zeros(len(self.first_copies), bool)
        wanted[self.first_posts[texts]] = True
        return np.flatnonzero(wanted[self.first_copies])

    def term_lists(self, start: int) -> Iterator[Sequence[int]]:
        """The terms of each post from some post on."""
        bounds = self._meant_bounds[start:]
        return map(self._meant.__getitem__, map(slice, bounds, bounds[1:]))

    def frequencies_of(self, terms: Ints) -> Floats:
        return look_up(terms, self.terms, self.frequencies)

    def uses_of(self, terms: Ints) -> tuple[Ints, Ints]:
        """For each use of some terms, the place of its term among them, and its text."""
        starts, ends = self.terms.searchsorted(terms), self.terms.searchsorted(terms, side="right")
        places, uses = ranges(self.bounds[starts], self.bounds[ends])
        return places, self.texts[uses]

    @cached_property
    def first_by_each_account(self) -> tuple[Ints, Ints]:
        """Of the terms that have enough uses to burst, each account's first: the places of its term and of the use."""
        common = np.flatnonzero(self.frequencies >= MIN_BURST_USES)
        uses, bounds = gather(self.bounds, common)
        columns, texts = common[row_numbers(bounds)], self.texts[uses]
        authors = self.authors[texts].astype(np.int64)
        first = first_places(columns << 33 | np.where(authors, authors, texts + 2**32))
        return columns[first], uses[first]

    def lesson(self, leaving: Flags) -> tuple[Ints, Ints, Floats]:
        """The terms of the texts that leave the window, their uses, and their peaks."""
        columns, left, lag = row_numbers(self.bounds), leaving[self.texts], PEAK_USES - 1
        counts = np.bincount(columns[left], minlength=len(self.terms))
        dense = np.flatnonzero((columns[lag:] == columns[:-lag]) & left[lag:])
        peaks = np.zeros(len(self.terms))
        np.maximum.at(peaks, columns[dense], lag / (self.texts[dense + lag] - self.texts[dense]))
        kept = counts > 0
        return self.terms[kept], counts[kept], peaks[kept]
