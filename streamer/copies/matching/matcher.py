"""Compares wordings with those that the index offers: the earlier may be their sources, and the later may copy them."""

from collections import Counter
from collections.abc import Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from streamer.arrays import Lookup, are_among, distinct
from streamer.compiled import Ints
from streamer.copies.matching import attribution
from streamer.copies.matching.attribution import MOST_PASSAGES, Method, accepted_pairs, attribute
from streamer.copies.matching.candidates import Asking, Candidates, asking, find_candidates
from streamer.copies.matching.texts import TextReader, Texts
from streamer.store.entries import LAST_SECOND, Entries
from streamer.store.keys import as_keys, as_numbers
from streamer.store.line import Draft, Ticket
from streamer.store.postings import Postings
from streamer.store.rows import Link, rank_key, rank_times
from streamer.store.view import View
from streamer.times import SECOND


@dataclass
class Query:
    """Wordings to look up, earliest first."""

    wordings: list[bytes]
    ranks: list[bytes]
    places: Ints
    """Of each one's text in `read`."""
    read: Texts
    sources: Sequence[tuple[int, bytes]] = ()
    """For those that are stored, by position, the sources that they have. A full key may have dropped them."""

    @cached_property
    def ids(self) -> Ints:
        return as_numbers(self.wordings)


@dataclass
class Findings:
    ranks: dict[bytes, bytes] = field(default_factory=dict)
    """Of the wordings that were looked up. Their links hold only while they have these first posts."""
    links: dict[bytes, tuple[Link, ...]] = field(default_factory=dict)
    """For those that have any. Their cascades are still to be decided."""
    source_ranks: dict[bytes, bytes] = field(default_factory=dict)
    followers: dict[bytes, bytes] = field(default_factory=dict)
    """Later wordings that copy one of them and were linked without knowing of it, and their ranks."""
    added: Entries | None = None
    caps: Counter[str] = field(default_factory=Counter)

    def of(self, wordings: Set[bytes]) -> "Findings":
        """For some wordings, whose sources are all among them."""
        links = {wording: links for wording, links in self.links.items() if wording in wordings}
        ranks = {wording: self.ranks[wording] for wording in wordings & self.ranks.keys()}
        source_ranks = {wording: rank for wording, rank in self.source_ranks.items() if wording in wordings}
        return Findings(ranks, links, source_ranks)


class Matcher:
    def __init__(self, index: Postings, reader: TextReader, method: Method) -> None:
        self._index = index
        self._reader = reader
        self._method = method

    def stored_wordings(self, view: View, wordings: Sequence[bytes]) -> Query:
        view.wordings.load(wordings)
        rows = {rank_key(row.first): (row, one) for one in wordings if (row := view.wordings.rows[one]) and row.words}
        posts = view.held_posts(sorted(rows, key=lambda key: rows[key][0].first))
        found = [rows[key] for key in posts]
        return Query(
            [wording for _, wording in found],
            [row.first for row, _ in found],
            np.arange(len(found)),
            self._reader.read([post.text for post in posts.values()]),
            [(position, link.source) for position, (row, _) in enumerate(found) for link in row.links],
        )

    def index_and_match(
        self, view: View, query: Query, earlier: list[Draft], ticket: Ticket, *, again: bool = False
    ) -> Findings:
        """Wordings that are indexed `again` give up the entries of their former time."""
        own = self._asking(query)
        added = own.entries.at(own.fitting)
        with ticket.turn_at_index():
            if again:
                self._index.remove(own.entries._replace(seconds=np.full_like(own.askers, LAST_SECOND)))
            buckets = self._index.exchange(added)
        candidates = find_candidates(own, buckets)
        del buckets  # they can be the whole index
        self._index.remove(candidates.evicted)
        findings = self._compare(view, query, candidates, earlier, with_followers=True)
        findings.caps.update(cap_key_holders=candidates.dropped_entries, cap_candidates=candidates.crowded_askers)
        findings.added = added
        return findings

    def match(self, view: View, query: Query, earlier: list[Draft]) -> Findings:
        """Leaves the index as it is."""
        own = self._asking(query)
        candidates = find_candidates(own, self._index.read(own.entries.keys))
        return self._compare(view, query, candidates, earlier, with_followers=False)

    def entries_of(self, wordings: Sequence[bytes], texts: Sequence[str], time: int) -> Entries:
        """To remove those that these wordings have had up to this time."""
        hashes, owners = self._reader.read(texts).keys(np.arange(len(texts)))
        seconds = np.full_like(owners, min(max(time // SECOND, 0), LAST_SECOND))
        return Entries(self._index.keys_of(hashes), as_numbers(wordings)[owners], seconds)

    def _asking(self, query: Query) -> Asking:
        hashes, askers = query.read.keys(query.places)
        seconds = np.clip(rank_times(query.ranks) // SECOND, 0, LAST_SECOND)
        return asking(self._index.keys_of(hashes), askers, query.ids, seconds)

    def _compare(
        self, view: View, query: Query, candidates: Candidates, earlier: list[Draft], *, with_followers: bool
    ) -> Findings:
        findings = Findings(dict(zip(query.wordings, query.ranks, strict=True)))
        askers = np.concatenate([candidates.askers, np.array([at for at, _ in query.sources], np.int64)])
        offered = np.concatenate([candidates.offered, as_numbers(source for _, source in query.sources)])
        if not len(askers):
            return findings

        # The texts in any pair are numbered: first the query's, then the others.
        offered, offers = np.unique(offered, return_inverse=True)
        is_own = are_among(query.ids, offered)
        is_own[askers] = True
        own, others = np.flatnonzero(is_own), as_keys(offered[~are_among(offered, query.ids)])
        other_ranks, other_texts = _firsts(view, others, earlier)
        ids = np.concatenate([query.ids[own], as_numbers(others)])
        ranks = [query.ranks[at] for at in own.tolist()] + other_ranks
        words = query.read.words.only(query.places[own]).followed_by(self._reader.words(other_texts))
        ours, theirs = (np.cumsum(is_own) - 1)[askers], Lookup(ids, distinct=True).find(offered)[offers]
        by_age = np.array(sorted(range(len(ranks)), key=ranks.__getitem__))
        ages = np.argsort(by_age)

        # A text that is gone has no words, and so matches nothing.
        is_earlier = ages[theirs] < ages[ours]
        if with_followers:
            later = np.flatnonzero(~is_earlier & (theirs >= len(own)))
            copying = theirs[later[accepted_pairs(words, theirs[later], ours[later], self._method)]]
            findings.followers = {others[text - len(own)]: ranks[text] for text in copying.tolist()}
        pairs = distinct(ours[is_earlier] * len(ids) + ages[theirs[is_earlier]])
        passages = attribute(words, pairs // len(ids), by_age[pairs % len(ids)], self._method)
        findings.links = _links(passages, ids)
        sources = distinct(passages[:, attribution.SOURCE])
        findings.source_ranks = dict(zip(as_keys(ids[sources]), map(ranks.__getitem__, sources.tolist()), strict=True))
        findings.caps["cap_passages"] = sum(len(links) == MOST_PASSAGES for links in findings.links.values())
        return findings


def _firsts(view: View, wordings: list[bytes], earlier: list[Draft]) -> tuple[list[bytes], list[str]]:
    """The rank and the text of each wording's first post, from the store or else from a batch ahead in the line."""
    view.wordings.load(wordings)
    ranks = {wording: row.first for wording in wordings if (row := view.wordings.rows[wording])}
    keys = {wording: rank_key(rank) for wording, rank in ranks.items()}
    posts = view.load_posts(keys.values())
    texts = {wording: post.text for wording, key in keys.items() if (post := posts.get(key))}
    for draft in earlier:
        for wording, first in draft.firsts_of(as_numbers(wordings)).items():
            if wording not in texts:
                ranks[wording], texts[wording] = first
    return [ranks.get(wording, b"") for wording in wordings], [texts.get(wording, "") for wording in wordings]


def _links(passages: Ints, ids: Ints) -> dict[bytes, tuple[Link, ...]]:
    passages = passages[np.argsort(passages[:, attribution.START], kind="stable")]
    copies, sources = (as_keys(ids[passages[:, side]]) for side in (attribution.COPY, attribution.SOURCE))
    links: dict[bytes, tuple[Link, ...]] = {}
    for copy, link in zip(copies, map(Link, sources, *passages[:, attribution.START :].T.tolist()), strict=True):
        links[copy] = (*links.get(copy, ()), link)
    return links
