"""Posts with their evidence: each passage beside its source, and the words that changed."""

from collections.abc import Iterable, Sequence
from contextvars import ContextVar
from datetime import datetime

from msgspec import Struct, structs

from streamer.copies.cascades.reading import Cascade
from streamer.copies.tracer import Tracer
from streamer.events import Kind, Match
from streamer.store.keys import digest
from streamer.store.rows import PostRow
from streamer.store.view import View
from streamer.text.changes import Change, Passage, edits_of_many

_LONGEST_EXCERPT = 1200
_LEAD_IN = 120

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
    """A match, with the post that the passage came from and the words changed in and beside it."""

    source: Excerpt
    changes: list[Change]
    source_repost_author: str | None
    """Where the source is a repost: whose post it shares, if that is known."""


class TracedPost(Excerpt):
    """`kind` is null, and `matches` empty, for a post that copies nothing."""

    kind: Kind | None
    matches: list[Evidence]
    is_repost: bool
    repost_author: str | None
    """Whose post it shares, where that is known."""
    disputes: bool
    """A lead: its own words seem to deny, correct or negate what it copies or quotes."""
    platform: str | None
    columns: dict[str, str]


def excerpt(post: PostRow, around: int = 0) -> Excerpt:
    start = max(0, around - _LEAD_IN) if _is_cut(post.text) else 0
    text = post.text[start : start + _LONGEST_EXCERPT] if _is_cut(post.text) else post.text
    return Excerpt(post.id, post.author, post.moment, post.url, text, start, len(post.text))


def brief(cascade: Cascade) -> Cascade:
    return structs.replace(cascade, text=cascade.text[:_LONGEST_EXCERPT] + "…") if _is_cut(cascade.text) else cascade


def _is_cut(text: str) -> bool:
    return len(text) > _LONGEST_EXCERPT and not whole_texts.get()


def traced(tracer: Tracer, view: View, posts: Iterable[PostRow], cascade_id: str | None = None) -> list[TracedPost]:
    """With `cascade_id`, each post has only the match that puts it in that cascade."""
    posts = list(posts)
    events = {event.post_id: event for event in tracer.events(view, posts)}
    copies = [(post.text, event.matches if (event := events.get(post.id)) else []) for post in posts]
    found = []
    for post, matches in zip(posts, evidence(tracer, view, copies), strict=True):
        if cascade_id:
            matches = [match for match in matches if match.cascade_id == cascade_id][:1]
        found.append(
            TracedPost(
                **structs.asdict(excerpt(post, matches[0].start if matches else 0)),
                kind=events[post.id].kind if matches else None,
                matches=matches,
                is_repost=bool(post.role),
                repost_author=post.repost_author,
                disputes=any(match.disputes for match in matches),
                platform=post.platform,
                columns=post.columns or {},
            )
        )
    return found


def evidence(tracer: Tracer, view: View, copies: Sequence[tuple[str, Sequence[Match]]]) -> list[list[Evidence]]:
    """For each text and all of its matches. A source is cut into words once, however many matches name it."""
    sources = view.load_posts({digest(match.source_id) for _, matches in copies for match in matches})
    by_id = {post.id: post for post in sources.values()}
    standing = [(text, [match for match in matches if match.source_id in by_id]) for text, matches in copies]

    def passage(match: Match) -> Passage:
        return Passage(by_id[match.source_id].text, match.start, match.end, match.source_start, match.source_end)

    edits = edits_of_many([(text, list(map(passage, matches))) for text, matches in standing], tracer.words)
    return [
        [
            Evidence(
                **structs.asdict(match),
                source=excerpt(by_id[match.source_id], match.source_start),
                changes=list(edit.changes) if match.end > match.start else [],
                source_repost_author=by_id[match.source_id].repost_author,
            )
            for match, edit in zip(matches, own_edits, strict=True)
        ]
        for (_, matches), own_edits in zip(standing, edits, strict=True)
    ]
