"""Bluesky events in the envelopes of Jetstream v1, Jetstream v2 and Tap."""

from collections.abc import Mapping
from datetime import datetime
from time import time_ns
from typing import Annotated, NamedTuple

import msgspec
from msgspec import Raw, Struct, field

from streamer.readers.context import Context
from streamer.readers.faults import UnreadableError
from streamer.readers.links import distinct_links
from streamer.records import Delete, DeleteAuthor, Post, Record
from streamer.times import from_datetime

POSTS = "app.bsky.feed.post"
REPOSTS = "app.bsky.feed.repost"

_STILL_PRESENT = ("desynchronized", "throttled")
_Instant = Annotated[datetime, msgspec.Meta(tz=True)]


class _Link(Struct, gc=False):
    uri: str | None = None
    record: "_Link | None" = None
    parent: "_Link | None" = None
    external: "_Link | None" = None
    media: "_Link | None" = None


class _Content(Struct, gc=False):
    text: str = ""
    created_at: str | None = field(default=None, name="createdAt")
    created_in_python: str | None = field(default=None, name="created_at")
    subject: _Link | None = None
    embed: _Link | None = None
    reply: _Link | None = None
    facets: Raw = Raw()


class _Span(Struct, gc=False):
    """Python's client writes names with underscores."""

    start: int = field(default=0, name="byteStart")
    end: int = field(default=0, name="byteEnd")
    byte_start: int = 0
    byte_end: int = 0

    def bounds(self) -> tuple[int, int]:
        return self.start or self.byte_start, self.end or self.byte_end


class _Feature(Struct, gc=False):
    uri: str | None = None
    did: str | None = None


class _Facet(Struct, gc=False):
    index: _Span
    features: list[_Feature]


class _Account(Struct, gc=False):
    active: bool = True
    status: str | None = None


class _TapIdentity(Struct, gc=False):
    did: str
    is_active: bool = True
    status: str | None = None


class _Event(Struct, gc=False):
    """The three envelopes nest the same fields differently, so one type serves for every level."""

    did: str | None = None
    time_us: int | None = None
    time: str | None = None
    cursor: int | None = None
    seq: int | None = None
    commit: "_Event | None" = None
    payload: "_Event | None" = None
    account: _Account | None = None
    collection: str | None = None
    rkey: str | None = None
    operation: str | None = None
    action: str | None = None
    record: Raw = Raw()
    frame: str | None = field(default=None, name="$type")


_decode_event = msgspec.json.Decoder(_Event, strict=False).decode
_decode_content = msgspec.json.Decoder(_Content).decode
_decode_facets = msgspec.json.Decoder(list[_Facet] | None).decode


def recognises(fields: Mapping[str, Raw]) -> bool:
    if "text" in fields:
        return False
    is_tap = "type" in fields and b'"did"' in bytes(fields.get("record", fields.get("identity", b"")))
    is_frame = ("$type" in fields and "error" in fields) or b"subscribeEvents#" in bytes(fields.get("payload", b""))
    return {"did", "kind"} <= fields.keys() or is_frame or is_tap


class Place(NamedTuple):
    cursor: int
    """From which Jetstream would send the event again."""
    time: int | None


def place_of(source: bytes) -> Place | None:
    event = _decode_event(source)
    cursor = event.payload.seq if event.payload else event.cursor or event.time_us
    spelled = event.payload.time if event.payload else None
    time = from_datetime(msgspec.convert(spelled, _Instant)) if spelled else event.time_us
    return None if cursor is None else Place(cursor, time)


def read(source: bytes, context: Context) -> list[Record]:
    event = _unwrap(source)
    commit = event.commit or event
    if event.account and event.did:
        return _account_change(event.did, event.account, context.dates.read(event.time_us or event.time), context)
    if commit.collection not in (POSTS, REPOSTS):
        return []
    if not event.did or not commit.rkey:
        raise UnreadableError("the Bluesky event has no did or no rkey")
    uri = f"at://{event.did}/{commit.collection}/{commit.rkey}"
    operation = commit.operation or commit.action
    if operation == "delete":
        return [Delete(uri)]
    observed_at = context.dates.read(event.time_us or event.time)
    post = read_record(uri, event.did, commit.record, observed_at, context)
    if operation == "update":
        post.edited_at = observed_at
    return [post]


def _account_change(did: str, account: _Account, time: int | None, context: Context) -> list[Record]:
    """Only a deleted account cannot return. Tap's events have no time, and count from when they are read."""
    time = time or time_ns() // 1_000
    if account.active:
        context.note_return(did, time)
    if account.active or account.status in _STILL_PRESENT:
        return []
    return [DeleteAuthor(did, until=None if account.status == "deleted" else time)]


def _unwrap(source: bytes) -> _Event:
    event = _decode_event(source)
    if event.did and (event.commit or event.account):
        return event
    if event.payload and event.payload.frame:
        return event.payload
    fields = msgspec.json.decode(source, type=dict[str, Raw])
    if not recognises(fields):
        raise UnreadableError("not a Bluesky event")
    if "type" in fields and "identity" in fields:
        identity = msgspec.json.decode(fields["identity"], type=_TapIdentity)
        return _Event(did=identity.did, account=_Account(identity.is_active, identity.status))
    return _decode_event(event.record) if event.record else event


def read_record(uri: str, did: str, record: Raw, observed_at: int | None, context: Context) -> Post:
    content = _decode_content(record or b"null")
    try:
        created_at = context.dates.read(content.created_at or content.created_in_python)
    except UnreadableError:
        if observed_at is None:
            raise
        created_at = None  # a client can write anything there, and the observed time decides the order
    quoted = content.embed.record if content.embed else None
    quoted_uri = (quoted.record or quoted).uri if quoted else None
    reposted = content.subject.uri if content.subject else None
    facets = _facets(content)
    return Post(
        id=uri,
        text=_written_out(content.text, facets, mentions_by_did=context.settings.pseudonymise)
        if facets
        else content.text,
        created_at=created_at,
        author=did,
        observed_at=observed_at,
        repost_of=reposted,
        quote_of=quoted_uri if quoted_uri and f"/{POSTS}/" in quoted_uri else None,  # feeds and lists embed alike
        reply_to=content.reply.parent.uri if content.reply and content.reply.parent else None,
        platform="bluesky",
        url=f"https://bsky.app/profile/{did}/post/{uri.rpartition('/')[2]}" if POSTS in uri else None,
        links=_links(content, facets),
        repost_author=reposted.removeprefix("at://").partition("/")[0] if reposted else None,
    )


def repost_in_feed(post: Post, reposter: str, handle: str | None, time: int | None) -> Post:
    """A feed shows a repost as its original with a mark, and older answers give it no id of its own."""
    post.repost_of, post.repost_author = post.id, post.author
    post.id = f"at://{reposter}/{REPOSTS}/{post.id.removeprefix('at://')}"
    post.author, post.author_alias, post.created_at = reposter, handle, time or post.created_at
    post.observed_at = post.quote_of = post.reply_to = post.url = None
    return post


def _facets(content: _Content) -> list[_Facet]:
    """A client can write anything there, and the post stands without them."""
    try:
        return (_decode_facets(content.facets) or []) if content.facets else []
    except msgspec.ValidationError:
        return []


def _links(content: _Content, facets: list[_Facet]) -> tuple[str, ...]:
    card = (content.embed.media or content.embed).external if content.embed else None
    if not card and not facets:
        return ()
    return distinct_links(
        [*(feature.uri for facet in facets for feature in facet.features), card.uri if card else None]
    )


def _written_out(shown: str, facets: list[_Facet], *, mentions_by_did: bool) -> str:
    """The text with its shortened links in full. Facets count bytes, and may overlap or run backwards."""
    text = shown.encode()
    pieces, done = [], 0
    for facet in sorted(facets, key=lambda facet: facet.index.bounds()[0]):
        start, end = facet.index.bounds()
        if not done <= start < end or text[end : end + 1].isalnum() or not facet.features:
            continue
        feature, stem = facet.features[0], text[start:end].decode(errors="replace").rstrip(".…")
        if feature.uri and "." in stem and stem in feature.uri:
            pieces += [text[done:start], feature.uri.encode()]
            done = end
        elif mentions_by_did and feature.did and stem.startswith("@"):  # so that it gets its author's pseudonym
            pieces += [text[done:start], f"@{feature.did}".encode()]
            done = end
    return b"".join([*pieces, text[done:]]).decode(errors="ignore")
