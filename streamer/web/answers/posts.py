"""Posts with their evidence: each passage beside its source, and the words that changed."""

from collections.abc import Iterable
from contextvars import ContextVar
from datetime import datetime

from msgspec import Struct, structs

from streamer.copies.cascades.counts import cascades_of
from streamer.copies.cascades.reading import Cascade, Cascades
from streamer.copies.tracer import Tracer
from streamer.events import CopyEvent, Kind, Match
from streamer.store.keys import digest
from streamer.store.rows import PostRow
from streamer.store.view import View
from streamer.text.changes import Change, changed_words

_LONGEST_EXCERPT = 1200
_LEAD_IN = 120
_LONGEST_COMPARED = _LONGEST_EXCERPT - _LEAD_IN

whole_texts = ContextVar("whole_texts", default=False)
"""Set for a request that asks for long texts uncut, as a download does."""


class Excerpt(Struct):
    """A post. `text` is the part of a long one from code point `text_start`; other offsets count in the whole text."""

    post_id: str
    author: str | None
    at: datetime | None
    url: str | None
    text: str
    text_start: int
    text_length: int


class Evidence(Match, kw_only=True):
    """A match, with the post that the passage came from and the words changed in it."""

    source: Excerpt
    changes: list[Change]


class TracedPost(Excerpt):
    """`kind` is null, and `matches` empty, for a post that copies nothing."""

    kind: Kind | None
    matches: list[Evidence]


class Provenance(Struct):
    """Where the passages of a text came from. `origins` has the earliest post seen of each, by id."""

    matches: list[Evidence]
    origins: dict[str, Excerpt]
    cascades: list[Cascade]


class PostDetail(TracedPost):
    """With its whole text, and the cascades that it is in."""

    origins: dict[str, Excerpt]
    cascades: list[Cascade]


def excerpt(post: PostRow, around: int = 0) -> Excerpt:
    start = max(0, around - _LEAD_IN) if _is_cut(post.text) else 0
    text = post.text[start : start + _LONGEST_EXCERPT] if _is_cut(post.text) else post.text
    return Excerpt(post.id, post.author, post.moment, post.url, text, start, len(post.text))


def brief(cascade: Cascade) -> Cascade:
    return structs.replace(cascade, text=cascade.text[:_LONGEST_EXCERPT] + "…") if _is_cut(cascade.text) else cascade


def _is_cut(text: str) -> bool:
    return len(text) > _LONGEST_EXCERPT and not whole_texts.get()


def traced(view: View, posts: Iterable[PostRow], events: Iterable[CopyEvent], cascade_id: str) -> list[TracedPost]:
    """These posts as members of one cascade: each with only the match that puts it there."""
    by_post = {event.post_id: event for event in events}
    members = []
    for post in posts:
        event = by_post.get(post.id)
        matches = [match for match in event.matches if match.cascade_id == cascade_id][:1] if event else []
        shown = excerpt(post, matches[0].start if matches else 0)
        kind = event.kind if event and matches else None
        members.append(TracedPost(**structs.asdict(shown), kind=kind, matches=_evidence(view, post.text, matches)))
    return members


def post_detail(tracer: Tracer, post_id: str) -> PostDetail | None:
    view = tracer.store.view()
    if (post := view.post(digest(post_id))) is None:
        return None
    event = next(iter(tracer.events(view, [post])), None)
    cascades = sorted(cascades_of(post, view.wordings[post.wording])[0])
    found = _provenance(tracer, view, post.text, event.matches if event else [], cascades)
    whole = structs.replace(excerpt(post), text=post.text)
    return PostDetail(**structs.asdict(whole), **structs.asdict(found), kind=event.kind if event else None)


def search(tracer: Tracer, text: str) -> Provenance:
    matches = tracer.search(text)
    cascades = dict.fromkeys(bytes.fromhex(match.cascade_id) for match in matches if match.cascade_id)
    return _provenance(tracer, tracer.store.view(), text, matches, list(cascades))


def _provenance(tracer: Tracer, view: View, text: str, matches: list[Match], cascades: list[bytes]) -> Provenance:
    named = view.load_posts(digest(name) for match in matches for name in (match.source_id, match.origin_id))
    origin_ids = {match.origin_id for match in matches}
    return Provenance(
        _evidence(view, text, matches),
        {post.id: excerpt(post) for post in named.values() if post.id in origin_ids},
        [brief(cascade) for cascade in Cascades(tracer).summaries(view, cascades) if cascade.size > 1],
    )


def _evidence(view: View, text: str, matches: list[Match]) -> list[Evidence]:
    return [
        Evidence(
            **structs.asdict(match),
            source=excerpt(source, match.source_start),
            changes=_changes(text, source.text, match),
        )
        for match in matches
        if (source := view.post(digest(match.source_id)))
    ]


def _changes(text: str, source: str, match: Match) -> list[Change]:
    """Within the passage, and as far into a long one as its excerpt goes."""
    ours, theirs = text[match.start : match.end], source[match.source_start : match.source_end]
    if not ours or ours == theirs:
        return []
    changes = changed_words(ours[:_LONGEST_COMPARED], theirs[:_LONGEST_COMPARED])
    if max(len(ours), len(theirs)) > _LONGEST_COMPARED:  # where the two were cut is no change
        changes = [one for one in changes if max(one.end, one.source_end) < _LONGEST_COMPARED - _LEAD_IN]
    for change in changes:
        change.start, change.end = change.start + match.start, change.end + match.start
        change.source_start += match.source_start
        change.source_end += match.source_start
    return changes
