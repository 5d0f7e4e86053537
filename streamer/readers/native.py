"""Streamer's own records, read and written."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from streamer.readers.context import Context
from streamer.readers.faults import FAULTS, MAX_URL_BYTES, NO_TEXT, UnreadableError
from streamer.readers.ids import Id, exact_id, optional_id
from streamer.readers.kept import as_cell, kept_fields
from streamer.readers.links import distinct_links
from streamer.records import MAX_ID_BYTES, MAX_TEXT_CHARACTERS, Delete, DeleteAuthor, Post, Record
from streamer.times import EPOCH, ONE_MICROSECOND, to_datetime

FIELDS = frozenset(Post.__struct_fields__)

_MAX_EXTRA_FIELDS = 200
_FEW = 32

_Name = Annotated[str, Meta(min_length=1, max_length=MAX_ID_BYTES // 4)]
_Text = Annotated[str, Meta(max_length=MAX_TEXT_CHARACTERS)]
_Value = Annotated[str, Meta(min_length=1, max_length=MAX_URL_BYTES // 4)]
_Link = Annotated[str, Meta(pattern="^https?://", max_length=MAX_URL_BYTES // 4)]
_Moment = datetime | int | float | None


class _BarePost(Struct, gc=False, forbid_unknown_fields=True):
    """The commonest post, which is read a third quicker."""

    id: _Name
    text: _Text
    created_at: datetime
    author: _Name | None = None


class _PlainPost(Struct, gc=False, forbid_unknown_fields=True):
    """A post that the decoder alone can show to be in this format and within the limits."""

    id: _Name | Annotated[int, Meta(ge=0, le=2**63 - 1)]
    text: _Text
    created_at: _Moment = None
    author: _Name | None = None
    observed_at: _Moment = None
    edited_at: _Moment = None
    repost_of: _Name | None = None
    quote_of: _Name | None = None
    reply_to: _Name | None = None
    platform: _Name | None = None
    url: _Value | None = None
    shared: bool = False
    alias: _Name | None = None
    author_alias: _Name | None = None
    columns: Annotated[dict[_Name, _Value], Meta(min_length=1, max_length=_FEW)] | None = None
    links: Annotated[tuple[_Link, ...], Meta(max_length=_FEW)] = ()
    repost_author: _Name | None = None
    numbered: bool = False
    touched_at: _Moment = None


class _AnyRecord(Struct, gc=False):
    id: Id | None = None
    text: str | None = None
    created_at: str | int | float | None = None
    author: Id | None = None
    observed_at: str | int | float | None = None
    edited_at: str | int | float | None = None
    repost_of: Id | None = None
    quote_of: Id | None = None
    reply_to: Id | None = None
    platform: str | None = None
    url: str | None = None
    shared: Any = False
    alias: Id | None = None
    author_alias: Id | None = None
    columns: Any = None
    links: Any = None
    repost_author: Any = None
    numbered: Any = False
    touched_at: str | int | float | None = None
    delete: Id | None = None
    delete_author: Id | None = None
    until: Any = None


_decode = msgspec.json.Decoder(_AnyRecord).decode
_decode_bare_lines = msgspec.json.Decoder(_BarePost).decode_lines
_decode_any_lines = msgspec.json.Decoder().decode_lines
_encode = msgspec.json.Encoder().encode


class PlainPostReader:
    """The quick way, for whole blocks. It declines whatever is unusual, and `read` then takes each line."""

    def __init__(self, context: Context) -> None:
        settings = context.settings
        self.applies = settings.format == "streamer" or not (settings.format or settings.chosen_columns())
        self._context = context
        self._expects_bare = not context.live  # it repays only in long blocks
        self._extra_fields: set[str] = set()
        self._decode_lines = msgspec.json.Decoder(_PlainPost).decode_lines

    def allow(self, fields: Iterable[str]) -> None:
        """An unknown field may be the mark of another format, until it has been seen in a post of this one."""
        extra = self._extra_fields.union(fields).difference(FIELDS, ("delete", "delete_author"))
        extra = {name for name in extra if name.isprintable() and '"' not in name and "\\" not in name}
        if len(self._extra_fields) < len(extra) <= _MAX_EXTRA_FIELDS:
            self._extra_fields = extra
            names = {f"extra_{number}": name for number, name in enumerate(extra)}
            skipped = [(field, msgspec.Raw, None) for field in names]
            wider = msgspec.defstruct("_WiderPost", skipped, bases=(_PlainPost,), rename=names)
            self._decode_lines = msgspec.json.Decoder(wider).decode_lines  # type: ignore[assignment]

    def read(self, lines: bytes) -> list[Record] | None:
        if not self.applies:
            return None
        try:
            posts = (self._expects_bare and self._read_bare(lines)) or self._read_plain(lines)
            if names := self._context.kept.names:
                for post, fields in zip(posts, _decode_any_lines(lines), strict=True):
                    post.columns = kept_fields(fields, names)
        except FAULTS:
            return None
        if posts:
            self._context.formats["streamer"] = None
        return list(posts)

    def _read_bare(self, lines: bytes) -> list[Post]:
        try:
            bare = _decode_bare_lines(lines)
        except msgspec.ValidationError:
            self._expects_bare = False
            return []
        times = self._context.dates.read_moments([post.created_at for post in bare])
        return [
            Post(exact_id(post.id) if "+" in post.id else post.id, post.text, time, post.author)
            for post, time in zip(bare, times, strict=True)
        ]

    def _read_plain(self, lines: bytes) -> list[Post]:
        time = self._context.dates.read
        # The commonest id and time are converted in line: two more calls would cost a fifth of the speed.
        return [
            Post(
                post.id if type(post.id) is str and "+" not in post.id else exact_id(post.id),
                post.text,
                (at - EPOCH) // ONE_MICROSECOND
                if type(at := post.created_at) is datetime and at.tzinfo is UTC and 1 < at.year < 9999
                else time(at),
                post.author,
                None if post.observed_at is None else time(post.observed_at),
                None if post.edited_at is None else time(post.edited_at),
                post.repost_of,
                post.quote_of,
                post.reply_to,
                post.platform,
                post.url,
                post.shared,
                post.alias,
                post.author_alias,
                post.columns,
                post.links,
                post.repost_author,
                post.numbered,
                None if post.touched_at is None else time(post.touched_at),
            )
            for post in self._decode_lines(lines)
        ]


def read(source: bytes, context: Context) -> list[Record]:
    record = _decode(source)
    if record.delete is not None:
        return [Delete(exact_id(record.delete))]
    if record.delete_author is not None:
        return [DeleteAuthor(exact_id(record.delete_author), context.dates.read(as_cell(record.until)))]
    if record.id is None:
        raise UnreadableError("the record has no id")
    repost_of = optional_id(record.repost_of)
    shared = record.shared is True or (repost_of is None and bool(record.repost_of))
    if record.text is None and not (repost_of or shared):
        raise UnreadableError(NO_TEXT)
    post = Post(
        id=exact_id(record.id),
        text=record.text or "",
        created_at=context.dates.read(record.created_at),
        author=optional_id(record.author),
        observed_at=context.dates.read(record.observed_at),
        edited_at=context.dates.read(record.edited_at),
        repost_of=repost_of,
        quote_of=optional_id(record.quote_of),
        reply_to=optional_id(record.reply_to),
        platform=record.platform or None,
        url=record.url or None,
        shared=shared,
        alias=optional_id(record.alias),
        author_alias=optional_id(record.author_alias),
        links=distinct_links(map(as_cell, record.links)) if isinstance(record.links, list) else (),
        repost_author=optional_id(record.repost_author) if isinstance(record.repost_author, Id) else None,
        numbered=record.numbered is True,
        touched_at=context.dates.read(record.touched_at),
    )
    if isinstance(record.columns, dict) and not context.kept.names:
        post.columns = {name: cell for name, value in record.columns.items() if (cell := as_cell(value))} or None
    return [post]


def encode_record(record: Record) -> bytes:
    """One line of JSON, without its line end, that reads back to the identical record."""
    fields = msgspec.to_builtins(record)
    for name in ("created_at", "observed_at", "edited_at", "touched_at", "until"):
        if name in fields:
            fields[name] = to_datetime(fields[name])
    return _encode(fields)
