"""Reddit submissions and comments, from the Pushshift and Arctic Shift dumps and APIs."""

from collections.abc import Mapping

import msgspec
from msgspec import Raw, Struct, field

from streamer.readers.context import Context
from streamer.readers.faults import UnreadableError
from streamer.readers.links import distinct_links
from streamer.readers.markup import decode_entities
from streamer.readers.withdrawn import DELETED, WITHDRAWN
from streamer.records import Delete, Post, Record

_BY_AUTHOR = ("deleted", "author")


class _Meta(Struct, gc=False):
    was_deleted_later: bool | None = None
    was_initially_deleted: bool | None = None
    removal_type: str | None = None


class _Original(Struct, gc=False):
    author: str | None = None


class _Thing(Struct, gc=False):
    id: str
    created_utc: int | float | str
    body: str | None = None
    title: str | None = None
    selftext: str | None = None
    author: str | None = None
    edited: bool | int | float | str | None = None
    parent_id: str | int | None = None
    link_id: str | None = None
    crosspost_parent: str | None = None
    crosspost_parent_list: list[_Original] | None = None
    url: str | None = None
    permalink: str | None = None
    removed_by_category: str | None = None
    meta: _Meta | None = field(default=None, name="_meta")


_decode = msgspec.json.Decoder(_Thing, strict=False).decode


def recognises(fields: Mapping[str, Raw]) -> bool:
    return {"id", "created_utc"} <= fields.keys() and ("body" in fields or "title" in fields) and "text" not in fields


def read(source: bytes, context: Context) -> list[Record]:
    thing = _decode(source)
    if thing.body is None and thing.title is None:
        raise UnreadableError("not a Reddit post: it has no body and no title")
    prefix = "t3_" if thing.body is None else "t1_"
    name = prefix + thing.id.removeprefix(prefix)
    if _was_deleted_by_author(thing):
        context.note("Reddit posts that their authors deleted were taken as deletions.")
        return [Delete(name)]
    parts = [part for part in ([thing.title, thing.selftext] if thing.body is None else [thing.body]) if part]
    if parts and WITHDRAWN.issuperset(parts):
        context.note("Reddit posts that a moderator removed, and whose text is gone, were left out.")
        return []
    text = decode_entities("\n\n".join([part for part in parts if part not in WITHDRAWN]))
    text = text.strip() if thing.body is None else text
    parent = _parent(thing)
    post = Post(
        id=name,
        text=text,
        created_at=context.dates.read(thing.created_utc),
        author=None if thing.author in WITHDRAWN else thing.author or None,
        edited_at=context.dates.read(thing.edited) if thing.edited and thing.edited is not True else None,
        repost_of=thing.crosspost_parent or None,
        quote_of=parent if text.startswith(">") or "\n>" in text else None,
        reply_to=parent,
        platform="reddit",
        url=f"https://www.reddit.com{thing.permalink}" if thing.permalink else None,
    )
    if thing.url and f"/comments/{name[3:]}/" not in thing.url:  # a text post links to itself
        post.links = distinct_links([decode_entities(thing.url)])
    if thing.crosspost_parent_list and (original := thing.crosspost_parent_list[0]).author not in WITHDRAWN:
        post.repost_author = original.author or None
    return [post]


def _was_deleted_by_author(thing: _Thing) -> bool:
    """Arctic Shift looks twice, and `_meta` tells of the second look."""
    meta = thing.meta or _Meta()
    if meta.was_deleted_later and meta.removal_type in (None, *_BY_AUTHOR):
        return True
    if meta.was_initially_deleted:
        return False
    is_marked = thing.removed_by_category in _BY_AUTHOR or meta.removal_type in _BY_AUTHOR
    return is_marked or not DELETED.isdisjoint((thing.body, thing.selftext, thing.title))


def _parent(thing: _Thing) -> str | None:
    """Pushshift's API gives the parent comment as a number, and null where the parent is the submission."""
    parent = str(thing.parent_id or "")
    if not parent.isdecimal() or len(parent) > 20:
        return parent or thing.link_id
    number, digits = int(parent), ""
    while number > 0:
        number, digit = divmod(number, 36)
        digits = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + digits
    return f"t1_{digits}"
