"""Follows a passage back along its links, to the wording in which it is first seen.

A cascade is a passage, not a post. Two copies of one wording are in the same cascade if both take its anchor word:
the middle word if they can, else the middle of that half, and so on. Passages that do not overlap never share one.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import TypeGuard

from msgspec import Struct
from msgspec.structs import replace

from streamer.store.rows import Link, Root, WordingRow
from streamer.store.view import View


class Trail(Struct, gc=False):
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
            link.marks,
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


def follow(view: View, wording: bytes, start: int, end: int) -> Trail:
    via: tuple[bytes, ...] = ()
    row = view.wordings[wording]
    while link := link_over(row, start, end):
        length, source_length = link.end - link.start, link.source_end - link.source_start
        if 2 * (end - start) > length or not is_live(view.wordings.get(link.source), row):
            return Trail(link.cascade, wording, start, end, via)
        # A small part of what was copied may have a history of its own.
        first, last = max(start, link.start) - link.start, min(end, link.end) - link.start
        start, end = (
            link.source_start + first * source_length // length,
            link.source_start - (-last * source_length // length),
        )
        wording, row, via = link.source, view.wordings[link.source], (*via, link.source)
    root = root_at(row, start, end)
    return Trail(root.cascade if root else None, wording, start, end, via)
