"""Copy events, as the store stands now. Character offsets are worked out here, for the posts that matched only."""

import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from streamer.copies.lineage import home, is_live, whole_passages
from streamer.copies.wordings import WordingReader
from streamer.events import CopyEvent, Kind, Match
from streamer.store.keys import digest
from streamer.store.rows import ATTACHED, Link, PostRow, Root, VariantRow, member_rank, rank, rank_id, rank_key
from streamer.store.view import View
from streamer.times import SECOND, to_datetime

_NEARLY_ALL = 0.6


class Claim(NamedTuple):
    """That a post took these passages, each from the post with that key."""

    post: PostRow
    sources: list[tuple[bytes, Link]]
    whole: bool


def identical(post: PostRow, source: bytes, row: VariantRow, window: int) -> Claim:
    """For two posts of one wording. With no source to choose, each passage has the multinomial score."""

    def link(start: int, end: int, cascade: bytes) -> tuple[bytes, Link]:
        words = (end or row.words) - start
        shared = min(words, window) * max(1, words - window + 1)
        return source, Link(b"", start, end, start, end, round(10 * shared * math.log(2)), cascade)

    # An end of 0 is each text's own end, which for a repost may come sooner.
    passages = whole_passages(row)
    in_pieces = post.role != ATTACHED and len(passages) > 1
    links = [
        link(part.start, part.end, part.cascade) if in_pieces and isinstance(part, Link) else link(0, 0, part.cascade)
        for part in passages
    ]
    return Claim(post, links or [link(0, 0, b"")], True)


def claims_of(view: View, posts: Iterable[PostRow], window: int) -> list[Claim]:
    """For those of these posts that copy something."""
    posts = list(posts)
    view.variants.load([post.variant for post in posts])
    rows = view.variants.rows
    copying = [(post, row) for post in posts if (row := rows[post.variant]) and (row.links or row.posts > 1)]
    view.variants.load([link.source for _, row in copying for link in row.links])
    claims = []
    for post, row in copying:
        if post.role == ATTACHED and post.repost_of is not None:
            claims.append(identical(post, digest(post.repost_of), row, window))
        elif rank(post.time, post.id) != row.first:
            claims.append(identical(post, rank_key(row.first), row, window))
        elif links := [link for link in row.links if is_live(view, row, link)]:
            claims.append(Claim(post, [(rank_key(view.variants[link.source].first), link) for link in links], False))
    return claims


def events_of(view: View, claims: list[Claim], reader: WordingReader) -> list[CopyEvent]:
    if not claims:
        return []
    sources = view.load_posts({key for claim in claims for key, _ in claim.sources})
    claims = [claim for claim in claims if all(key in sources for key, _ in claim.sources)]
    cascades = {link.cascade for claim in claims for _, link in claim.sources} - {b""}
    view.cascades.load(cascades)
    origins = {key: (rank_id(member_rank(row.origin)), key.hex()) for key in cascades if (row := view.cascade(key))}

    words = reader.words([claim.post.text for claim in claims] + [source.text for source in sources.values()])
    places = {key: place for place, key in enumerate(sources, len(claims))}
    spans = np.array(
        [
            (
                number,
                link.start,
                link.end,
                places[key],
                link.source_start,
                link.source_end,
            )
            for number, claim in enumerate(claims)
            for key, link in claim.sources
        ],
        np.int64,
    ).reshape(-1, 6)
    offsets = zip(*words.offsets(*spans.T[:3]), *words.offsets(*spans.T[3:]), strict=True)

    events = []
    for (post, passages, whole), length in zip(claims, np.diff(words.firsts).tolist(), strict=False):
        matches, covered = [], 0
        for key, link in passages:
            source = sources[key]
            origin_id, cascade_id = origins.get(link.cascade) or (source.id, None)
            lag = (post.time - source.time) / SECOND if post.timed and source.timed else None
            same_author = post.author is not None and post.author == source.author
            matches.append(
                Match(
                    source.id, source.author, origin_id, cascade_id, *next(offsets), link.score / 10, lag, same_author
                )
            )
            covered += link.end - link.start
        coverage = 1.0 if whole else round(covered / length, 2)
        one_source = len(passages) == 1 or len({key for key, _ in passages}) == 1
        kind: Kind = (
            "repost" if post.role else "exact" if whole else "near" if one_source and coverage > 0.5 else "partial"
        )
        events.append(_event(post, kind, coverage, matches))
    return events


def passages_of(view: View, posts: Mapping[bytes, PostRow], reader: WordingReader) -> dict[bytes, str]:
    view.variants.load(post.variant for post in posts.values())
    parts: dict[bytes, tuple[int, int]] = {}
    for cascade, post in posts.items():
        row = view.variants.get(post.variant)
        if row and (part := next((part for part in row.links + row.roots if part.cascade == cascade), None)):
            whole = home(row) == cascade and (
                (isinstance(part, Root) and row.posts > 1) or part.end - part.start > _NEARLY_ALL * row.words
            )
            parts |= {} if whole else {cascade: (part.start, part.end)}
    passages = {cascade: post.text for cascade, post in posts.items()}
    if parts:
        words = reader.words([passages[cascade] for cascade in parts])
        starts, ends = np.array(list(parts.values())).T
        for cascade, start, end in zip(parts, *words.offsets(np.arange(len(parts)), starts, ends), strict=True):
            passages[cascade] = passages[cascade][start:end]
    return passages


def withdrawal(post: PostRow) -> CopyEvent:
    return _event(post, "repost" if post.role else "partial", 0.0, [])


def _event(post: PostRow, kind: Kind, coverage: float, matches: list[Match]) -> CopyEvent:
    created_at = to_datetime(post.time if post.claimed_at is None else post.claimed_at) if post.timed else None
    return CopyEvent(post.id, post.author, created_at, post.revision, kind, coverage, matches)
