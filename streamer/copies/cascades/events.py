"""Copy events, as the store stands now. Character offsets are worked out here, for the posts that matched only."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, lru_cache
from itertools import chain, compress
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from streamer.compiled import Ints
from streamer.copies.cascades.lineage import home, is_live, whole_passages
from streamer.copies.matching.texts import TextReader
from streamer.events import CopyEvent, Kind, Match
from streamer.store.keys import digest
from streamer.store.rows import (
    ATTACHED,
    DISPUTING,
    CascadeRow,
    Link,
    PostRow,
    Root,
    WordingRow,
    member_rank,
    rank_id,
    rank_key,
)
from streamer.store.view import View
from streamer.text.words import Words
from streamer.times import SECOND, to_datetime

_NEARLY_ALL = 0.6
_SCORE_PER_SHARED_WORD = 10 * math.log(2)

_to_datetime = lru_cache(64)(to_datetime)  # neighbours often share their time
_ranges = attrgetter("start", "end", "source_start", "source_end")


class CutTexts(NamedTuple):
    places: Mapping[str, int]
    words: Words


class Claim(Struct, gc=False):
    """That a post took these passages, each from the post whose key stands for the link's source."""

    post: PostRow
    links: Sequence[Link]
    whole: bool


def identical(source: bytes, row: WordingRow, window: int, *, attached: bool = False) -> list[Link]:
    """For two posts of one wording. With no source to choose, each passage has the multinomial score."""
    passages, links = whole_passages(row) or [Root(0, 0, b"")], []
    for part in passages:
        # An end of 0 is each text's own end, which for a repost may come sooner.
        start, end = (part.start, part.end) if len(passages) > 1 and not attached and type(part) is Link else (0, 0)
        words = (end or row.words) - start
        shared = words if words < window else window * (words - window + 1)
        score, marks = round(shared * _SCORE_PER_SHARED_WORD), part.marks if type(part) is Link else 0
        links.append(Link(source, start, end, start, end, score, marks, part.cascade))
    return links


def claims_of(view: View, posts: Iterable[PostRow], window: int) -> list[Claim]:
    """For those of these posts that copy something."""
    posts = [post for post in posts if not post.is_blanked or not view.is_being_blanked(post)]
    view.wordings.load([post.wording for post in posts])
    rows = view.wordings.rows
    view.wordings.load([link.source for post in posts if (row := rows[post.wording]) for link in row.links])
    key_of = cache(rank_key)
    claims: list[Claim] = []
    repeated: dict[bytes, list[Link]] = {}
    for post in posts:
        if (row := rows[post.wording]) is None:
            continue
        if post.role == ATTACHED and post.repost_of is not None:
            claims.append(Claim(post, identical(digest(post.repost_of), row, window, attached=True), True))
        elif row.posts > 1 and post.rank != row.first:
            if post.wording not in repeated:
                repeated[post.wording] = identical(rank_key(row.first), row, window)
            claims.append(Claim(post, repeated[post.wording], True))
        elif row.links:
            links = [
                replace(link, source=key_of(source.first))
                for link in row.links
                if is_live(source := rows[link.source], row)
            ]
            claims += [Claim(post, links, False)] if links else []
    return claims


def events_of(view: View, claims: list[Claim], reader: TextReader, cut: CutTexts | None = None) -> list[CopyEvent]:
    """`cut` has texts that need not be cut into words again."""
    if not claims:
        return []
    wanted = {link.source for claim in claims for link in claim.links}
    found = view.load_posts(wanted).items()
    sources = {key: post for key, post in found if not post.is_blanked or not view.is_being_blanked(post)}
    if len(sources) < len(wanted):
        claims = [claim for claim in claims if all(link.source in sources for link in claim.links)]
    links = [link for claim in claims for link in claim.links]
    origins = _origins(view, {link.cascade for link in links} - {b""})

    texts = [claim.post.text for claim in claims for _ in claim.links] + [sources[link.source].text for link in links]
    ranges = np.fromiter(chain.from_iterable(map(_ranges, links)), np.int64).reshape(-1, 4).T
    starts, ends, lengths = _offsets(texts, np.concatenate(ranges[::2]), np.concatenate(ranges[1::2]), reader, cut)
    offsets = zip(starts, ends, starts[len(links) :], ends[len(links) :], lengths, strict=False)

    events = []
    for claim in claims:
        post, matches, covered, one_source = claim.post, [], 0, True
        for link in claim.links:
            source = sources[link.source]
            origin_id, cascade_id = origins.get(link.cascade) or (source.id, None)
            start, end, source_start, source_end, length = next(offsets)
            matches.append(
                Match(
                    source.id,
                    source.author,
                    origin_id,
                    cascade_id,
                    start,
                    end,
                    source_start,
                    source_end,
                    link.score / 10,
                    (post.time - source.time) / SECOND if post.timed and source.timed else None,
                    post.author is not None and post.author == source.author,
                    bool(source.role),
                    bool(link.marks & DISPUTING),
                )
            )
            covered += link.end - link.start
            one_source = one_source and source.id == matches[0].source_id
        coverage = 1.0 if claim.whole else _share(covered, length)
        kind: Kind = "exact" if claim.whole else "near" if one_source and coverage > 0.5 else "partial"
        events.append(_event(post, "repost" if post.role else kind, coverage, matches))
    return events


@lru_cache(4096)  # rounding to decimals is slow
def _share(part: int, whole: int) -> float:
    return round(part / whole, 2)


def _offsets(texts: list[str], starts: Ints, ends: Ints, reader: TextReader, cut: CutTexts | None) -> list[list[int]]:
    """Ranges of words as code points, and how many words each text has. A text is cut once, however often it comes."""
    places = np.array([cut.places.get(text, -1) for text in texts] if cut else [-1] * len(texts), np.int64)
    is_cut, uncut = places >= 0, dict[str, int]()
    places[~is_cut] = [uncut.setdefault(text, len(uncut)) for text in compress(texts, (~is_cut).tobytes())]
    found = np.zeros((3, len(texts)), np.int64)
    for words, chosen in (cut and cut.words, is_cut), (reader.words(list(uncut)) if uncut else None, ~is_cut):
        if words:
            found[:2, chosen] = words.offsets(places[chosen], starts[chosen], ends[chosen])
            found[2, chosen] = np.diff(words.firsts)[places[chosen]]
    return list(found.tolist())


def _origins(view: View, cascades: set[bytes]) -> dict[bytes, tuple[str, str]]:
    """For each cascade, its origin's id and its own."""
    view.cascades.load(cascades)
    rows = view.cascades.rows
    return {
        key: (rank_id(member_rank(row.origin)), key.hex()) for key in cascades if type(row := rows[key]) is CascadeRow
    }


def passages_of(view: View, posts: Mapping[bytes, PostRow], reader: TextReader) -> dict[bytes, str]:
    view.wordings.load(post.wording for post in posts.values())
    parts: dict[bytes, tuple[int, int]] = {}
    for cascade, post in posts.items():
        row = None if view.is_being_blanked(post) else view.wordings.get(post.wording)
        if row and (part := next((part for part in row.links + row.roots if part.cascade == cascade), None)):
            whole = home(row) == cascade and (
                (isinstance(part, Root) and row.posts > 1) or part.end - part.start > _NEARLY_ALL * row.words
            )
            parts |= {} if whole else {cascade: (part.start, part.end)}
    passages = {cascade: post.text for cascade, post in posts.items()}
    if parts:
        places: dict[str, int] = {}
        texts = np.array([places.setdefault(passages[cascade], len(places)) for cascade in parts])
        words = reader.words(list(places))
        starts, ends = np.array(list(parts.values())).T
        for cascade, start, end in zip(parts, *words.offsets(texts, starts, ends), strict=True):
            passages[cascade] = passages[cascade][start:end]
    return passages


def withdrawal(post: PostRow) -> CopyEvent:
    return _event(post, "repost" if post.role else "partial", 0.0, [])


def _event(post: PostRow, kind: Kind, coverage: float, matches: list[Match]) -> CopyEvent:
    created_at = _to_datetime(post.time if post.claimed_at is None else post.claimed_at) if post.timed else None
    return CopyEvent(post.id, post.author, created_at, post.revision, kind, coverage, matches)
