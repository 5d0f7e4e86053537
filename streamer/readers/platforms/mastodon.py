"""Mastodon statuses, alone or in the envelope of the streaming API."""

import re
from collections.abc import Mapping

import msgspec
from msgspec import Raw, Struct

from streamer.readers.context import Context
from streamer.readers.faults import UnreadableError
from streamer.readers.links import distinct_links
from streamer.readers.markup import decode_entities, html_to_text
from streamer.records import Delete, Post, Record

_QUOTE_LINK = re.compile(r'<(p|span) class="quote-inline">(?:[^<]++|<(?!/\1>|\w+ class="quote-inline"))*+</\1>')
_MENTION = re.compile(r'<a href="https?://([^/"<>]+)/[^<>]*>@(?:<span>)?([\w.-]+)(?:</span>)?</a>')
_ANCHOR = re.compile(r'<a [^<>]*?href="([^"<>]+)"[^<>]*>(?![@#]|<span>[@#])')


class _Account(Struct, gc=False):
    acct: str = ""
    url: str | None = None
    uri: str | None = None


class _Reference(Struct, gc=False):
    uri: str


class _Quote(Struct, gc=False):
    state: str = "accepted"
    quoted_status: _Reference | None = None


class _Status(Struct, gc=False):
    uri: str | None = None
    id: str | int | None = None
    content: str | None = None
    spoiler_text: str | None = None
    created_at: str | int | None = None
    edited_at: str | int | None = None
    account: _Account | None = None
    visibility: str | None = None
    url: str | None = None
    reblog: "_Status | None" = None
    quote: _Quote | None = None
    in_reply_to_id: str | int | None = None
    event: str | None = None
    payload: Raw = Raw()


_decode = msgspec.json.Decoder(_Status).decode


def recognises(fields: Mapping[str, Raw]) -> bool:
    if "event" in fields and "text" not in fields:
        return "payload" in fields or "stream" in fields
    return {"uri", "account", "content"} <= fields.keys() and bytes(fields["account"]).startswith(b"{")


def read(source: bytes, context: Context) -> list[Record]:
    status = _decode(source)
    if status.event == "delete":
        return [Delete(_local(msgspec.json.decode(status.payload, type=str | int)))]
    if status.event in ("update", "status.update"):  # `update` is a new post
        source = bytes(status.payload)
        source = msgspec.json.decode(source, type=str).encode() if source.startswith(b'"') else source
        status = _decode(source)
    elif status.event and status.id is None:
        return []
    if not status.uri or not status.account or status.content is None:
        raise UnreadableError("not a Mastodon status: it has no uri, account or content")
    if status.visibility in ("private", "direct"):
        context.note("Mastodon posts for followers only, and direct messages, were left out.")
        return []
    quote = status.quote
    post = Post(
        id=status.uri,
        text=_text(status.reblog or status, full_mentions=context.settings.pseudonymise),
        created_at=context.dates.read(status.created_at),
        author=_address(status.account),
        edited_at=context.dates.read(status.edited_at),
        repost_of=status.reblog.uri if status.reblog else None,
        quote_of=quote.quoted_status.uri if quote and quote.quoted_status and quote.state == "accepted" else None,
        reply_to=None if status.in_reply_to_id is None else _local(status.in_reply_to_id),
        platform="mastodon",
        url=status.url or None,
        alias=None if status.id is None else _local(status.id),
        links=_links(status.reblog or status),
        repost_author=_address(status.reblog.account) if status.reblog and status.reblog.account else None,
    )
    return context.with_fields([post], source)


def _local(status_id: str | int) -> str:
    """Deletions and replies name a post by the id that the server being read gave it."""
    return f"mastodon:{status_id}"


def _address(account: _Account) -> str | None:
    """`acct` leaves out the domain of the server's own users."""
    home = account.url or account.uri or ""
    if account.acct and "@" not in account.acct and "//" in home:
        return f"{account.acct}@{home.split('//')[1].partition('/')[0]}"
    return account.acct or home or None


def _html(status: _Status) -> str:
    html = status.content or ""
    return _QUOTE_LINK.sub("", html) if "quote-inline" in html else html


def _links(status: _Status) -> tuple[str, ...]:
    """Mentions and hashtags are anchors too, and begin with their sign."""
    html = _html(status)
    return distinct_links(map(decode_entities, _ANCHOR.findall(html))) if "<a " in html else ()


def _text(status: _Status, *, full_mentions: bool) -> str:
    """A mention shows no domain, and needs one to get its author's pseudonym."""
    html = _html(status)
    text = html_to_text(_MENTION.sub(r"@\2@\1", html) if full_mentions else html)
    return f"{status.spoiler_text}\n\n{text}".strip() if status.spoiler_text else text
