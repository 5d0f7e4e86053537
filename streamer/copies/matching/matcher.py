"""Looks variants up in the index, for their sources among the earlier ones and their followers among the later."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from streamer.compiled import Ints
from streamer.copies.matching import attribution
from streamer.copies.matching.attribution import MOST_PASSAGES, Method, accepted_pairs, attribute
from streamer.copies.matching.candidates import Candidates, find_candidates
from streamer.copies.matching.texts import TextReader, Texts
from streamer.store.keys import as_keys, as_numbers
from streamer.store.postings import Postings
from streamer.store.rows import Link, rank_key, rank_times
from streamer.store.view import View
from streamer.text.words import Words
from streamer.times import SECOND

_WORDS_WORTH_A_THREAD = 20_000


@dataclass
class Subjects:
    """Variants to look up, earliest first."""

    variants: list[bytes]
    ranks: list[bytes]
    texts: Ints
    """The place of each in `wordings`."""
    read: Texts

    @cached_property
    def keys(self) -> tuple[Ints, Ints]:
        """Their window keys, and for each the position of the subject that has it."""
        return self.read.keys(self.texts)

    def in_order(self) -> "Subjects":
        ranks = self.ranks
        return self if ranks == sorted(ranks) else self.only(sorted(range(len(ranks)), key=ranks.__getitem__))

    def only(self, positions: list[int]) -> "Subjects":
        variants, ranks = [self.variants[at] for at in positions], [self.ranks[at] for at in positions]
        return Subjects(variants, ranks, self.texts[positions], self.read)


@dataclass
class Findings:
    links: dict[bytes, tuple[Link, ...]] = field(default_factory=dict)
    """For the subjects that have any. Their cascades are still to be decided."""
    followers: dict[bytes, list[bytes]] = field(default_factory=dict)
    """Later variants that copy a subject, and were linked without knowing of it."""
    evictions: list[tuple[Ints, Ints]] = field(default_factory=list)
    caps: Counter[str] = field(default_factory=Counter)

    def update(self, more: "Findings") -> None:
        self.links |= more.links
        self.followers |= more.followers
        self.evictions += more.evictions
        self.caps += more.caps

    def only(self, variants: set[bytes]) -> "Findings":
        links = {variant: links for variant, links in self.links.items() if variant in variants}
        followers = {variant: later for variant, later in self.followers.items() if variant in variants}
        return Findings(links, followers, list(self.evictions), self.caps.copy())

    def forget(self, variants: Sequence[bytes]) -> None:
        for variant in variants:
            self.links.pop(variant, None)
            self.followers.pop(variant, None)


class Matcher:
    def __init__(self, reader: TextReader, method: Method) -> None:
        self._reader = reader
        self._method = method

    def stored_subjects(self, view: View, variants: Sequence[bytes]) -> Subjects:
        view.wordings.load(variants)
        ranked = sorted(
            (row.first, variant) for variant in variants if (row := view.wordings.get(variant)) and row.words
        )
        keys = [rank_key(rank) for rank, _ in ranked]
        view.posts.load(keys)
        wordings = self._reader.read([view.stored_post(key).text for key in keys])
        return Subjects(
            [variant for _, variant in ranked], [rank for rank, _ in ranked], np.arange(len(keys)), wordings
        )

    def offer(self, index: Postings, subjects: Subjects) -> Candidates:
        hashes, owners = subjects.keys
        keys = index.keys_of(hashes)
        seconds = np.clip(rank_times(subjects.ranks) // SECOND, 0, 0xFFFFFFFF)
        return find_candidates(keys, owners, as_numbers(subjects.variants), seconds, *index.read(keys))

    def compare(
        self,
        view: View,
        subjects: Subjects,
        candidates: Candidates,
        sources: Sequence[tuple[int, bytes]] = (),
        after_reading: Callable[[], object] = lambda: None,
    ) -> Findings:
        """`sources` are more pairs to compare: a subject's position, and a variant that a full key may have dropped.

        `after_reading` is called once Redis is free for other work.
        """
        findings = Findings(evictions=[candidates.evictions])
        findings.caps.update(cap_key_holders=candidates.full_keys, cap_candidates=candidates.crowded_subjects)
        if not len(candidates.subjects) and not sources:
            after_reading()
            return findings
        involved, strangers, ours, theirs = _renumbered(subjects, candidates, sources)
        ranks, texts = self._load(view, strangers)
        after_reading()
        variants, ages = involved.variants + strangers, _places_in_order(involved.ranks + ranks)
        words = involved.read.words.only(involved.texts).followed_by(self._reader.words(texts))

        # A text that is gone has no words, and so matches nothing.
        later = np.flatnonzero((ages[theirs] > ages[ours]) & (theirs >= len(involved.variants)))
        for pair in later[accepted_pairs(words, theirs[later], ours[later], self._method)].tolist():
            findings.followers.setdefault(variants[ours[pair]], []).append(variants[theirs[pair]])
        earlier = np.flatnonzero(ages[theirs] < ages[ours])
        earlier = earlier[np.argsort(ours[earlier] << 32 | ages[theirs[earlier]])]
        findings.links = _links(
            _attribute_on_two_cores(words, ours[earlier], theirs[earlier], self._method), as_numbers(variants)
        )
        findings.caps["cap_passages"] = sum(len(links) == MOST_PASSAGES for links in findings.links.values())
        return findings

    @staticmethod
    def _load(view: View, variants: list[bytes]) -> tuple[list[bytes], list[str]]:
        """The rank and text of each variant's first post. One that is gone, or not committed yet, has no text."""
        view.wordings.load(variants)
        rows = view.wordings.rows
        ranks = [row.first if (row := rows[variant]) else b"" for variant in variants]
        keys = [rank_key(rank) for rank in ranks]
        posts = view.load_posts(keys)
        return ranks, [post.text if (post := posts.get(key)) else "" for key in keys]


def _attribute_on_two_cores(words: Words, copies: Ints, sources: Ints, method: Method) -> Ints:
    if len(words.rows) < _WORDS_WORTH_A_THREAD or not len(copies):
        return attribute(words, copies, sources, method)
    half = np.searchsorted(copies, copies[len(copies) // 2])
    with ThreadPoolExecutor(1, "aligner") as aligner:
        first = aligner.submit(attribute, words, copies[:half], sources[:half], method)
        second = attribute(words, copies[half:], sources[half:], method)
        return np.concatenate([first.result(), second])


def _renumbered(
    subjects: Subjects, candidates: Candidates, more: Sequence[tuple[int, bytes]]
) -> tuple[Subjects, list[bytes], Ints, Ints]:
    """The subjects and the strangers that are in any pair, and the pairs by their places among those."""
    count, strangers = len(subjects.variants), as_keys(candidates.strangers)
    pairs = candidates.subjects << 32 | candidates.others
    if more:
        numbers = {variant: number for number, variant in enumerate(subjects.variants + strangers)}
        pairs = np.union1d(
            pairs, [subject << 32 | numbers.setdefault(variant, len(numbers)) for subject, variant in more]
        )
        strangers = list(numbers)[count:]
    used, places = np.unique(np.concatenate([pairs >> 32, pairs & 0xFFFFFFFF]), return_inverse=True)
    involved = subjects.only(used[used < count].tolist())
    return (
        involved,
        [strangers[at] for at in (used[used >= count] - count).tolist()],
        places[: len(pairs)],
        places[len(pairs) :],
    )


def _places_in_order(ranks: list[bytes]) -> Ints:
    places = np.empty(len(ranks), np.int64)
    places[sorted(range(len(ranks)), key=ranks.__getitem__)] = np.arange(len(ranks))
    return places


def _links(passages: Ints, variant_at: Ints) -> dict[bytes, tuple[Link, ...]]:
    passages = passages[np.argsort(passages[:, attribution.START], kind="stable")]
    copies, sources = (as_keys(variant_at[passages[:, side]]) for side in (attribution.COPY, attribution.SOURCE))
    links: defaultdict[bytes, tuple[Link, ...]] = defaultdict(tuple)
    fields = passages[:, attribution.START : attribution.MARKS].T.tolist()
    for copy, link in zip(copies, map(Link, sources, *fields), strict=True):
        links[copy] += (link,)
    return dict(links)
