"""The entries, indexed in memory, so that no cap can hide one."""

import threading
from collections.abc import Iterator, Mapping
from itertools import chain

import numpy as np

from streamer.arrays import distinct, ranges
from streamer.compiled import Ints
from streamer.copies.matching import attribution
from streamer.copies.matching.attribution import Method, accepted_pairs, attribute
from streamer.copies.matching.texts import TextReader, Texts
from streamer.copies.watchlist.chatter import Chatter
from streamer.copies.watchlist.claims import Claims, Pairs
from streamer.copies.watchlist.entries import Watched
from streamer.copies.watchlist.hits import Basis, Hit
from streamer.copies.watchlist.terms import terms_of

_FEW_ENTRIES = 64
_GROWTH = 4

Located = tuple[int, Hit]
"""A text's position in its batch, and a hit of it."""


class Segment:
    """Some entries. It never changes."""

    def __init__(self, texts: Mapping[bytes, str], reader: TextReader, method: Method) -> None:
        self.watch_ids, self.texts = list(texts), list(texts.values())
        self._reader = reader
        self._method = method
        read = reader.read(self.texts)
        self._wordings = read.ids
        keys, owners = read.keys(np.arange(len(texts)))
        order = np.argsort(keys)
        self._keys, self._owners = keys[order], owners[order]
        self.claims = Claims(self.texts, read.words)

    def can_match(self) -> list[bool]:
        usable: list[bool] = (self.claims.usable | (self._wordings != 0)).tolist()
        return usable

    def claims_made(self, posts: Texts, terms: Ints, pairs: Pairs, size: int, chatter: Chatter) -> Iterator[Located]:
        made = self.claims.made_by(posts.words, terms, pairs, size, chatter)
        if len(made.posts):
            offsets = posts.words.offsets(made.posts, made.starts, made.ends)
            columns = made.posts.tolist(), made.claims.tolist(), made.shares.tolist()
            for post, entry, share, start, end in zip(*columns, *offsets, strict=True):
                yield post, Hit(self.watch_ids[entry], Basis.WORDS, share, start, end)

    def copies(self, posts: Texts) -> Iterator[Located]:
        ours, theirs = self._sharing_a_key(posts)
        if not len(ours):
            return
        involved, places = np.unique(theirs, return_inverse=True)
        known = self._reader.read([self.texts[entry] for entry in involved.tolist()]).words
        same = posts.ids[ours] == self._wordings[theirs]
        kept = same.copy()
        kept[accepted_pairs(posts.words.followed_by(known), ours, places + len(posts.ids), self._method)] = True
        ours, theirs, places, same = ours[kept], theirs[kept], places[kept], same[kept]
        # Each pair gets the post to itself: two entries may hold the same passage, and both are hits.
        words, pairs = posts.words.only(ours).followed_by(known), np.flatnonzero(~same)
        passages = attribute(words, pairs, places[pairs] + len(ours), self._method)
        passages = passages[np.argsort(passages[:, attribution.SCORE], kind="stable")]  # the best is written last
        starts, ends = np.zeros((2, len(ours)), np.int64)
        starts[passages[:, attribution.COPY]] = passages[:, attribution.START]
        ends[passages[:, attribution.COPY]] = passages[:, attribution.END]
        lengths = passages[:, attribution.SOURCE_END] - passages[:, attribution.SOURCE_START]
        copied = np.bincount(passages[:, attribution.COPY], lengths, len(ours))
        shares = np.where(same, 1.0, np.minimum(copied / np.diff(known.firsts)[places], 1.0))
        columns = ours.tolist(), theirs.tolist(), shares.tolist()
        for post, entry, share, start, end in zip(*columns, *posts.words.offsets(ours, starts, ends), strict=True):
            yield post, Hit(self.watch_ids[entry], Basis.COPY, share, start, end)

    def _sharing_a_key(self, posts: Texts) -> tuple[Ints, Ints]:
        windows = posts.window_hashes.nonzero()[0]
        keys = posts.window_hashes[windows]
        places = self._keys.searchsorted(keys)
        shared = (self._keys.take(places, mode="clip") == keys).nonzero()[0] if len(self._keys) else places[:0]
        if not len(shared):
            return shared, shared
        asking, found = ranges(places[shared], self._keys.searchsorted(keys[shared], "right"))
        texts = posts.words.firsts.searchsorted(windows[shared], "right") - 1
        pairs = distinct(texts[asking] << 32 | self._owners[found])
        return pairs >> 32, pairs & 0xFFFFFFFF


class EntryIndex:
    """A few segments, each many times the size of the next, so that a new entry rebuilds only the smallest."""

    def __init__(self, reader: TextReader, method: Method) -> None:
        self._reader = reader
        self._method = method
        self._lock = threading.Lock()
        self._built: tuple[Mapping[bytes, Watched], list[Segment]] = {}, []

    def segment(self, texts: Mapping[bytes, str]) -> Segment:
        return Segment(texts, self._reader, self._method)

    def segments(self, entries: Mapping[bytes, Watched], *, hurried: bool = False) -> list[Segment]:
        """They may still hold entries that were removed. When `hurried`, it joins none."""
        if (built := self._built)[0] is entries:
            return built[1]
        with self._lock:
            before, segments = self._built
            segments = list(segments) if entries else []
            new = [watch_id for watch_id in entries if watch_id not in before]
            while new and segments and not hurried and _joins(len(segments[-1].watch_ids), len(new)):
                new += segments.pop().watch_ids
            if texts := {watch_id: entries[watch_id].text for watch_id in new if watch_id in entries}:
                segments.append(self.segment(texts))
            self._built = entries, segments
            return segments


def hits_in(segments: list[Segment], posts: Texts, list_size: int, chatter: Chatter | None = None) -> list[Located]:
    """One for each post and entry, in the order of the posts. A copy is not also a claim."""
    chatter = chatter or Chatter()
    found: dict[tuple[int, bytes], Hit] = {}
    terms = terms_of(posts.words)
    candidates = [segment.claims.candidates(posts.words, terms, list_size) for segment in segments]
    chatter.hear(posts.words, terms, np.concatenate([pairs[0] for pairs in candidates]))
    for segment, pairs in zip(segments, candidates, strict=True):
        claims = segment.claims_made(posts, terms, pairs, list_size, chatter) if len(pairs[0]) else ()
        for position, hit in chain(segment.copies(posts), claims):
            found.setdefault((position, hit.watch_id), hit)
    return [(position, hit) for (position, _), hit in sorted(found.items())]


def _joins(older: int, newer: int) -> bool:
    return older < max(_FEW_ENTRIES, _GROWTH * newer)
