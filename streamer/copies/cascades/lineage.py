"""Decides the cascade of each link, by following its passage back to the variant in which it is first seen.

A cascade is a passage, not a post. Two copies of one variant are in the same cascade if both take its anchor word:
the middle word if they can, else the middle of that half, and so on. Passages that do not overlap never share one.
"""

import heapq
from collections.abc import Iterable, Mapping, Sequence
from itertools import filterfalse, pairwise
from typing import TypeGuard

from msgspec import Struct
from msgspec.structs import replace

from streamer.copies.posts.placement import Ledger
from streamer.store.keys import KEY_BYTES, digest_bytes
from streamer.store.rows import Link, Root, WordingRow
from streamer.store.view import View


class Provenance(Struct, gc=False):
    """Where following a passage ended: at a cascade, or at a passage that has none yet."""

    cascade: bytes | None
    wording: bytes
    start: int
    end: int
    via: tuple[bytes, ...]


def anchor(start: int, end: int, words: int) -> int:
    low, high = 0, words
    while low < high and not start <= (middle := (low + high) // 2) < end:
        low, high = (low, middle) if end <= middle else (middle + 1, high)
    return (low + high) // 2


def root_at(row: WordingRow, start: int, end: int) -> Root | None:
    for root in row.roots:
        same = root.start == start and root.end == end
        if same or anchor(root.start, root.end, row.words) == anchor(start, end, row.words):
            return root
    return None


def link_over(row: WordingRow, start: int, end: int) -> Link | None:
    """The link that accounts for most of this range."""
    for link in row.links:
        if 2 * _overlap(link, start, end) > end - start:
            return link
    return None


def links_within(row: WordingRow, start: int, end: int) -> list[Link]:
    """The links that lie mostly in this range, if together they account for most of it."""
    inside, covered = [], 0
    for link in row.links:
        if 2 * (share := _overlap(link, start, end)) > link.end - link.start:
            inside.append(link)
            covered += share
    return inside if 2 * covered > end - start else []


def _overlap(link: Link, start: int, end: int) -> int:
    return (end if end < link.end else link.end) - (start if start > link.start else link.start)  # faster than min


def whole_passages(row: WordingRow) -> Sequence[Link | Root]:
    """What its exact copies and reposts hold: the wording as a whole if that is mostly new, and all that it copied."""
    if row.links and links_within(row, 0, row.words):
        return row.links
    root = root_at(row, 0, row.words)
    return (root, *row.links) if root else ()


def home(row: WordingRow) -> bytes | None:
    """The one cascade that stands best for the whole wording."""
    passages = whole_passages(row)
    if passages and passages is row.links:
        return max(row.links, key=lambda link: link.end - link.start).cascade
    return passages[0].cascade if passages else None


def cut_at_seams(link: Link, source: WordingRow) -> list[Link]:
    """A copy of a stitched post has a link for each piece, since each is in a cascade of its own."""
    pieces = links_within(source, link.source_start, link.source_end) if len(source.links) > 1 else []
    if len(pieces) < 2:
        return [link]
    seams = [link.source_start, *(piece.start for piece in pieces[1:]), link.source_end]

    def at(seam: int, total: int) -> int:
        return (seam - link.source_start) * total // (link.source_end - link.source_start)

    length = link.end - link.start
    cut = [
        Link(
            link.source,
            link.start + at(a, length),
            link.start + at(b, length),
            a,
            b,
            at(b, link.score) - at(a, link.score),
        )
        for a, b in pairwise(seams)
    ]
    return cut if all(part.start < part.end for part in cut) else [link]


def rejoined(links: Sequence[Link]) -> list[Link]:
    """Undoes `cut_at_seams`, for when the source's own links have changed."""
    whole: list[Link] = []
    for link in links:
        if whole and (whole[-1].source, whole[-1].end, whole[-1].source_end) == (
            link.source,
            link.start,
            link.source_start,
        ):
            link = replace(whole[-1], end=link.end, source_end=link.source_end, score=whole.pop().score + link.score)
        whole.append(link)
    return whole


def is_live(source: WordingRow | None, copy: WordingRow) -> TypeGuard[WordingRow]:
    """False once the posts that it was copied from have expired."""
    return source is not None and source.first < copy.first


def follow(view: View, variant: bytes, start: int, end: int) -> Provenance:
    via: tuple[bytes, ...] = ()
    row = view.wordings[variant]
    while link := link_over(row, start, end):
        length, source_length = link.end - link.start, link.source_end - link.source_start
        if 2 * (end - start) > length or not is_live(view.wordings.get(link.source), row):
            return Provenance(link.cascade, variant, start, end, via)
        # A small part of what was copied may have a history of its own.
        first, last = max(start, link.start) - link.start, min(end, link.end) - link.start
        start, end = (
            link.source_start + first * source_length // length,
            link.source_start - (-last * source_length // length),
        )
        variant, row, via = link.source, view.wordings[link.source], (*via, link.source)
    root = root_at(row, start, end)
    return Provenance(root.cascade if root else None, variant, start, end, via)


class Lineage:
    """Works from the earliest variant to the latest, so that a source is always settled before its copies."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._transaction = ledger.transaction
        self._queue: list[bytes] = []
        self._waiting: set[bytes] = set()
        self._seen: set[bytes] = set()
        self.rooted: dict[bytes, bytes] = {}
        """Cascades that have a new root, and its variant."""
        self.merged: dict[bytes, bytes] = {}
        """Cascades that were absorbed, and by which."""

    def settle(self, proposed: Mapping[bytes, tuple[Link, ...]]) -> None:
        """Gives these variants their new links, and follows the consequences."""
        transaction, unsettled = self._transaction, dict(proposed)
        self._bury()
        transaction.wordings.load(link.source for links in proposed.values() for link in links)
        self._enqueue([*proposed, *filterfalse(self._only_grew, self._ledger.before)])
        while self._queue:
            variant = heapq.heappop(self._queue)[-KEY_BYTES:]
            self._waiting.remove(variant)
            self._relink(variant, unsettled.pop(variant, None))

    def _only_grew(self, variant: bytes) -> bool:
        """Whether its new posts simply join the cascades that it is in."""
        old, row = self._ledger.before[variant], self._transaction.wordings.rows[variant]
        return bool(old and row and old.first == row.first and old.posts < row.posts and whole_passages(row))

    def _bury(self) -> None:
        children = self._transaction.wording_children
        for variant, orphans in children.members(self._ledger.emptied).items():
            for orphan in orphans:
                children.remove(variant, orphan)
            if before := self._ledger.before.get(variant):
                for parent in _parents(before.links):
                    children.remove(parent, variant)

    def _enqueue(self, variants: Iterable[bytes]) -> None:
        fresh = set(variants) - self._waiting
        self._transaction.wordings.load(fresh)
        for variant in fresh:
            if row := self._transaction.wordings.rows[variant]:
                self._waiting.add(variant)
                heapq.heappush(self._queue, row.first + variant)

    def _enqueue_children(self, variant: bytes) -> None:
        self._enqueue(self._transaction.wording_children.members([variant])[variant])

    def _relink(self, variant: bytes, proposed: tuple[Link, ...] | None) -> None:
        row = self._transaction.wordings[variant]
        old = row.links
        links = self._labelled(variant, row, proposed)
        if links != old:
            self._ledger.change(variant).links = links
            self._register(variant, old, links)
            if old or row.roots:
                self._take_over_roots(variant, row, old)
                self._give_up_roots(variant, row)
            if variant not in self._ledger.created or variant in self._seen:
                self._enqueue_children(variant)
        self._seen.add(variant)
        if row.posts > 1 and not whole_passages(row):
            self._found(variant, 0, row.words)

    def _labelled(self, variant: bytes, row: WordingRow, proposed: tuple[Link, ...] | None) -> tuple[Link, ...]:
        transaction, links = self._transaction, []
        for whole in rejoined(row.links) if proposed is None else proposed:
            if is_live(source := transaction.wordings.get(whole.source), row):
                for link in cut_at_seams(whole, source):
                    found = follow(transaction, link.source, link.source_start, link.source_end)
                    cascade = found.cascade or self._found(found.wording, found.start, found.end)
                    links.append(replace(link, cascade=cascade, via=found.via))
        for link in row.links:  # a source that expired was still copied
            source = transaction.wordings.get(link.source)
            if not is_live(source, row) and (proposed is None or not self._was_live(variant, link)):
                links += [link] if all(link.end <= new.start or new.end <= link.start for new in links) else []
        return tuple(links if len(links) < 2 else sorted(links, key=lambda link: link.start))

    def _was_live(self, variant: bytes, link: Link) -> bool:
        copy = self._ledger.as_found(variant)
        return copy is not None and is_live(self._ledger.as_found(link.source), copy)

    def _register(self, variant: bytes, old: tuple[Link, ...], new: tuple[Link, ...]) -> None:
        children = self._transaction.wording_children
        for parent in _parents(old) if old else ():
            children.remove(parent, variant)
        for parent in _parents(new):
            if self._transaction.wordings.get(parent):
                children.add(parent, variant)

    def _found(self, variant: bytes, start: int, end: int) -> bytes:
        """Starts a cascade. Its id comes from the data alone, so that a run can be repeated."""
        row = self._ledger.change(variant)
        name = b"%b%b %d %d" % (variant, row.first, anchor(start, end, row.words), row.roots_given_up)
        key = digest_bytes(name)
        # In hex it begins with a letter, so that no spreadsheet takes it for a number.
        return self._plant(variant, Root(start, end, bytes([0xA0 + key[0] % 0x60]) + key[1:]))

    def _plant(self, variant: bytes, root: Root) -> bytes:
        self._ledger.change(variant).roots += (root,)
        self.rooted[root.cascade] = variant
        return root.cascade

    def _root_variant(self, cascade: bytes) -> bytes | None:
        stored = None if cascade in self.rooted else self._transaction.cascade(cascade)
        variant = stored.root if stored else self.rooted.get(cascade)
        row = self._transaction.wordings.get(variant) if variant else None
        return variant if row and any(root.cascade == cascade for root in row.roots) else None

    def _take_over_roots(self, variant: bytes, row: WordingRow, old: tuple[Link, ...]) -> None:
        """A cascade whose origin was deleted lives on in its earliest copy."""
        for link in old:
            unclaimed = not link_over(row, link.start, link.end) and not root_at(row, link.start, link.end)
            if unclaimed and link.cascade not in self.merged and not self._root_variant(link.cascade):
                self._plant(variant, Root(link.start, link.end, link.cascade))

    def _give_up_roots(self, variant: bytes, row: WordingRow) -> None:
        """A passage that turns out to be older joins that cascade. The larger keeps its id, so fewer posts move."""
        for root in [root for root in row.roots if link_over(row, root.start, root.end)]:
            row.roots = tuple(other for other in row.roots if other is not root)
            row.roots_given_up += 1
            found = follow(self._transaction, variant, root.start, root.end)
            older = found.cascade or self._found(found.wording, found.start, found.end)
            if self._size(root.cascade) > self._size(older) and (holder := self._root_variant(older)):
                self._rename(holder, older, root.cascade)
            elif older != root.cascade:
                self.merged[root.cascade] = older

    def _rename(self, variant: bytes, old: bytes, new: bytes) -> None:
        row = self._ledger.change(variant)
        row.roots = tuple(Root(root.start, root.end, new) if root.cascade == old else root for root in row.roots)
        row.roots_given_up += 1
        self.rooted[new], self.merged[old] = variant, new
        self.merged.pop(new, None)
        self._enqueue_children(variant)

    def _size(self, cascade: bytes) -> int:
        row = self._transaction.cascade(cascade)
        return row.posts if row else 0


def _parents(links: tuple[Link, ...]) -> list[bytes]:
    return [parent for link in links for parent in (link.source, *link.via)]
