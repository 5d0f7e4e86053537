"""Results as HTML for a notebook. Posts' text is never markup."""

from collections.abc import Iterable
from datetime import datetime
from html import escape
from typing import Any

from streamer.copies.tracer import Tracer
from streamer.events import CopyEvent
from streamer.store.keys import digest
from streamer.text.changes import Passage, edits

ROWS_SHOWN = 10

_LONGEST_CELL = 400
_LONGEST_UNBROKEN = 50
_LEAD_IN = 80


class _Html(str):
    """Made here, from escaped text."""


def html_table(rows: list[dict[str, Any]], caption: str) -> str:
    names = list({name: 0 for row in rows for name in row})
    head = "".join(f'<th style="text-align:left">{escape(name)}</th>' for name in names)
    cells = ("".join(_cell(_shown(row.get(name))) for name in names) for row in rows)
    body = "".join(f"<tr>{row}</tr>" for row in cells)
    # The classes keep Jupyter from reading a post's dollar signs as mathematics.
    opening = (
        f'<table class="tex2jax_ignore mathjax_ignore"><caption style="text-align:left">{escape(caption)}</caption>'
    )
    return f"{opening}<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"


def copies_beside_sources(tracer: Tracer, events: Iterable[CopyEvent]) -> list[dict[str, Any]]:
    """Rows for `html_table`, with the changed words marked."""
    view, rows = tracer.store.view(), []
    for event in events:
        post, *sources = (view.post(digest(name)) for name in (event.post_id, *(m.source_id for m in event.matches)))
        if not post or not all(sources):
            continue
        texts = [source.text for source in sources if source]
        passages = [
            Passage(text, m.start, m.end, m.source_start, m.source_end)
            for text, m in zip(texts, event.matches, strict=True)
        ]
        for match, source, found in zip(event.matches, texts, edits(post.text, passages, tracer.words), strict=True):
            removed = [(change.source_start, change.source_end) for change in found.changes]
            added = [(change.start, change.end) for change in found.changes]
            is_tie = match.lag_seconds == 0 and event.kind != "repost"
            note = " (only reposted it)" if match.source_is_repost else " (at the same instant)" if is_tie else ""
            row = {"author": event.author, "created_at": event.created_at, "kind": event.kind}
            row["text"] = _marked(post.text, match.start, added, "ins")
            row["source_author"] = f"{match.source_author or ''}{note}"
            rows.append(row | {"source_text": _marked(source, match.source_start, removed, "del")})
    return rows


def _marked(text: str, around: int, ranges: list[tuple[int, int]], tag: str) -> _Html:
    at = max(0, around - _LEAD_IN) if len(text) > _LONGEST_CELL else 0
    stop, html = at + _LONGEST_CELL, "…" if at else ""
    for start, end in ranges:
        if at <= start < min(end, stop):
            html += f"{escape(text[at:start])}<{tag}><b>{escape(text[start : min(end, stop)])}</b></{tag}>"
            at = min(end, stop)
    return _Html(html + escape(text[at:stop]) + ("…" if stop < len(text) else ""))


def _cell(html: str) -> str:
    width = "min-width:24em" if len(html) > _LONGEST_UNBROKEN else "white-space:nowrap"
    return f'<td style="text-align:left;{width}">{html}</td>'


def _shown(value: object) -> str:
    if isinstance(value, _Html):
        return value
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M:%S}"
    if isinstance(value, list | tuple):
        more = [f"and {len(value) - ROWS_SHOWN:,} more"] if len(value) > ROWS_SHOWN else []
        is_nested = any(isinstance(one, dict) for one in value)
        value = len(value) if is_nested else ", ".join([*map(str, value[:ROWS_SHOWN]), *more])
    text = "" if value is None else f"{value:.6g}" if isinstance(value, float) else str(value)
    return escape(text[:_LONGEST_CELL]) + ("…" if len(text) > _LONGEST_CELL else "")
