"""Where the passages of a text came from: for a search, and for one post."""

from collections.abc import Iterator

import numpy as np
from msgspec import Struct, structs

from streamer.copies.cascades.members import shares_of
from streamer.copies.cascades.reading import Cascade, Cascades
from streamer.copies.tracer import Tracer
from streamer.events import Match
from streamer.store.keys import digest
from streamer.store.rows import PostRow
from streamer.store.view import View
from streamer.times import SECOND
from streamer.web.answers.posts import Evidence, Excerpt, TracedPost, brief, evidence, excerpt, traced

_Passages = dict[bytes, tuple[int, int]]
"""For each cascade that a post's words are in, their offsets."""


class Provenance(Struct):
    """`origins` has the earliest post seen of each passage, by id.

    Where a passage has both an earliest post and a nearer one, `matches` sets it beside one and `also` the other.
    """

    matches: list[Evidence]
    also: list[Evidence]
    origins: dict[str, Excerpt]
    cascades: list[Cascade]


class PostDetail(TracedPost):
    """With its whole text, and the cascades that it is in."""

    also: list[Evidence]
    origins: dict[str, Excerpt]
    cascades: list[Cascade]


def post_detail(tracer: Tracer, post_id: str) -> PostDetail | None:
    view = tracer.store.view()
    if (post := view.post(digest(post_id))) is None:
        return None
    (shown,) = traced(tracer, view, [post])
    named = _named_posts(view, shown.matches)
    return PostDetail(
        **structs.asdict(structs.replace(shown, text=post.text, text_start=0)),
        also=_beside_origins(tracer, view, post, shown.matches, _passages(tracer, view, named)),
        origins=_origins(named, shown.matches),
        cascades=_spread(tracer, view, sorted(shares_of(post, view.wordings[post.wording]))),
    )


def search(tracer: Tracer, text: str) -> Provenance:
    view = tracer.store.view()
    (matches,) = evidence(tracer, view, [(text, tracer.search(text))])
    named = _named_posts(view, matches)
    passages = _passages(tracer, view, named)
    cascades = [cascade for match in matches for cascade in _cascades_over(match, passages[match.source_id])]
    also = _beside_origins(tracer, view, PostRow("", text, 0, b"", timed=False), matches, passages)
    # A text that is itself stored would be compared with itself, so the earliest post takes its place.
    unchanged = {(match.start, match.origin_id): at for at, match in enumerate(matches) if not match.changes}
    for place, earliest in enumerate(also):
        if earliest.changes and (at := unchanged.pop((earliest.start, earliest.origin_id), None)) is not None:
            matches[at], also[place] = earliest, matches[at]
    return Provenance(matches, also, _origins(named, matches), _spread(tracer, view, list(dict.fromkeys(cascades))))


def _named_posts(view: View, matches: list[Evidence]) -> list[PostRow]:
    keys = {digest(name) for match in matches for name in (match.source_id, match.origin_id)}
    return list(view.load_posts(sorted(keys)).values())


def _origins(named: list[PostRow], matches: list[Evidence]) -> dict[str, Excerpt]:
    origin_ids = {match.origin_id for match in matches}
    return {post.id: excerpt(post) for post in named if post.id in origin_ids}


def _spread(tracer: Tracer, view: View, cascades: list[bytes]) -> list[Cascade]:
    return [brief(cascade) for cascade in Cascades(tracer).summaries(view, cascades) if cascade.size > 1]


def _passages(tracer: Tracer, view: View, posts: list[PostRow]) -> dict[str, _Passages]:
    view.wordings.load(post.wording for post in posts)
    words, found = tracer.words([post.text for post in posts]), {}
    for place, post in enumerate(posts):
        row, length = view.wordings[post.wording], len(words.of(place))
        parts = [part for part in row.links + row.roots if part.start < length]  # a repost's text may be cut short
        starts, ends = np.array([(part.start, min(part.end, length)) for part in parts], np.int64).reshape(-1, 2).T
        offsets = zip(*words.offsets(np.full(len(parts), place), starts, ends), strict=True)
        found[post.id] = {part.cascade: span for part, span in zip(parts, offsets, strict=True)}
    return found


def _cascades_over(match: Match, passages: _Passages) -> Iterator[bytes]:
    """A part of a passage may be too small to join its cascade, and still spread wherever the passage did."""
    if match.cascade_id:
        yield bytes.fromhex(match.cascade_id)
    for cascade, (start, end) in passages.items():
        shared = min(end, match.source_end) - max(start, match.source_start)
        if 2 * shared > min(end - start, match.source_end - match.source_start):
            yield cascade


def _beside_origins(
    tracer: Tracer, view: View, post: PostRow, matches: list[Evidence], passages: dict[str, _Passages]
) -> list[Evidence]:
    """The passages whose source is itself a copy, each set beside the earliest post instead."""

    def beside_origin(match: Match) -> Match:
        origin = view.post(digest(match.origin_id))
        plain = Match(*(getattr(match, name) for name in Match.__struct_fields__))
        span = passages.get(match.origin_id, {}).get(bytes.fromhex(match.cascade_id or ""))
        if origin is None or span is None or origin.id == match.source_id:
            return plain
        return structs.replace(
            plain,
            source_id=origin.id,
            source_author=origin.author,
            source_start=span[0],
            source_end=span[1],
            lag_seconds=(post.time - origin.time) / SECOND if post.timed and origin.timed else None,
            same_author=post.author is not None and post.author == origin.author,
            source_is_repost=bool(origin.role),
        )

    if all(match.source_id == match.origin_id for match in matches):
        return []
    (found,) = evidence(tracer, view, [(post.text, list(map(beside_origin, matches)))])
    return [one for one, match in zip(found, matches, strict=True) if one.source_id != match.source_id]
