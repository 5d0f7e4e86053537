"""Posts as Bluesky's own API gives them, from a search or in a feed."""

from collections.abc import Mapping

import msgspec
from msgspec import Raw, Struct, field

from streamer.readers.context import Context
from streamer.readers.faults import UnreadableError
from streamer.readers.platforms.bluesky import read_record, repost_in_feed
from streamer.records import Record


class _Profile(Struct, gc=False):
    did: str
    handle: str | None = None


class _View(Struct, gc=False):
    """A post, an item of a feed, or the reason for one. Python's client writes names with underscores."""

    uri: str | None = None
    author: _Profile | None = None
    record: Raw = Raw()
    indexed: str | None = field(default=None, name="indexedAt")
    indexed_at: str | None = None
    post: "_View | None" = None
    reason: "_View | None" = None
    by: _Profile | None = None


_decode = msgspec.json.Decoder(_View).decode


def recognises(fields: Mapping[str, Raw]) -> bool:
    post = bytes(fields.get("post", b""))
    return {"uri", "author", "record"} <= fields.keys() or (post[:1] == b"{" and b'"at:' in post)


def read(source: bytes, context: Context) -> list[Record]:
    item = _decode(source)
    view = item.post or item
    if not view.uri or not view.author or not view.record:
        raise UnreadableError("not a post of Bluesky's API: it has no uri, author or record")
    post = read_record(view.uri, view.author.did, view.record, _indexed_at(view, context), context)
    post.author_alias = view.author.handle
    if not item.reason or not item.reason.by:
        return [post]
    by = item.reason.by
    repost = repost_in_feed(msgspec.structs.replace(post), by.did, by.handle, _indexed_at(item.reason, context))
    repost.id = item.reason.uri or repost.id
    return [post, repost]


def _indexed_at(view: _View, context: Context) -> int | None:
    return context.dates.read(view.indexed or view.indexed_at)
