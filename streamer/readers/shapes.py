"""Recognise the shape of a JSON object and read it. Each is recognised by itself, so shapes may be mixed."""

import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Protocol

import msgspec
from msgspec import Raw

from streamer.readers import native
from streamer.readers.context import Context
from streamer.readers.faults import FAULTS, UnreadableError
from streamer.readers.numbering import RowNumbers
from streamer.readers.platforms import (
    bluesky,
    bluesky_api,
    mastodon,
    reddit,
    telegram,
    telethon,
    twitter_v1,
    twitter_v2,
    x_archive,
    zeeschuimer,
)
from streamer.readers.tables.json_rows import JsonRowReader
from streamer.records import Record


class _Platform(Protocol):
    def recognises(self, fields: Mapping[str, Raw]) -> bool: ...
    def read(self, source: bytes, context: Context) -> list[Record]: ...


_PLATFORMS: dict[str, _Platform] = {
    "zeeschuimer": zeeschuimer,
    "bluesky": bluesky,
    "bluesky-api": bluesky_api,
    "mastodon": mastodon,
    "reddit": reddit,
    "telegram": telegram,
    "telethon": telethon,
    "x-archive": x_archive,
    "twitter-v1": twitter_v1,
    "twitter-v2": twitter_v2,
}
_WRAPPERS = (
    "data",
    "statuses",
    "posts",
    "tweets",
    "messages",
    "comments",
    "results",
    "items",
    "records",
    "rows",
    "feed",
    "videos",
)
# Not JSON, but what Python writes for a table's missing values.
_STRING_OR_NAN = re.compile(rb'("(?:[^"\\]++|\\.)*+"?)|NaN|-?Infinity')

_decode_fields = msgspec.json.Decoder(dict[str, Raw]).decode
_decode_list = msgspec.json.Decoder(list[Raw]).decode


class ShapeReader:
    def __init__(
        self, context: Context, plain: native.PlainPostReader, numbers: RowNumbers | None, sample: Iterable[bytes]
    ) -> None:
        self._context = context
        self._plain = plain
        self._rows = JsonRowReader(context, numbers, sample)
        self._stated = _PLATFORMS.get(context.settings.format or "")
        self._read_like_last: Callable[[bytes, Context], list[Record]] | None = None

    def read(self, source: bytes) -> list[Record]:
        if self._read_like_last:
            try:
                return self._context.with_fields(self._read_like_last(source, self._context), source)
            except FAULTS:
                self._read_like_last = None
        elif (records := self._plain.read(source)) is not None:
            return records
        if b"NaN" in source or b"Infinity" in source:
            source = _STRING_OR_NAN.sub(lambda found: found[1] or b"null", source)
        return self._context.with_fields(self._read_afresh(source), source)

    def read_together(self, lines: bytes) -> list[Record] | None:
        """The quick way, for records that are rows like the last. Where it declines, `read` must take each."""
        is_row = self._read_like_last == self._rows.read_like_last
        if is_row and b"\n" in lines.strip() and not self._context.kept.names:
            with suppress(*FAULTS):
                return self._rows.read_lines_like_last(lines)
        return None

    def _read_wrapped(self, wrapped: list[Raw]) -> list[Record]:
        sources = list(map(bytes, wrapped))
        first = self._context.read_each(sources[:1], self.read)
        rest = self.read_together(b"\n".join(sources[1:]))
        return first + (self._context.read_each(sources[1:], self.read) if rest is None else rest)

    def _read_afresh(self, source: bytes) -> list[Record]:
        if self._stated:
            fields = _decode_fields(source)
            if "id" not in fields and not self._stated.recognises(fields) and (wrapped := _wrapped_records(fields)):
                return self._read_wrapped(wrapped)
            self._read_like_last = self._stated.read
            return self._stated.read(source, self._context)
        if not source.startswith(b"{"):
            raise UnreadableError("invalid JSON, or not a JSON object")
        return self._recognise_and_read(source, _decode_fields(source))

    def _recognise_and_read(self, source: bytes, fields: dict[str, Raw]) -> list[Record]:
        context, settings = self._context, self._context.settings
        if not settings.format and not settings.text_column:
            for name, platform in _PLATFORMS.items():
                if platform.recognises(fields):
                    self._read_like_last, context.formats[name] = platform.read, None
                    return platform.read(source, context)
        if "text" not in fields and "id" not in fields and (wrapped := _wrapped_records(fields)) is not None:
            return self._read_wrapped(wrapped)
        is_deletion = "delete" in fields or "delete_author" in fields
        if is_deletion or settings.format == "streamer" or (self._plain.applies and self._rows.is_native(fields)):
            context.formats["streamer"] = None
            records = native.read(source, context)
            self._plain.allow(() if is_deletion else fields)
            return records
        self._read_like_last = self._rows.read_like_last
        return self._rows.read(source)


def _wrapped_records(fields: Mapping[str, Raw]) -> list[Raw] | None:
    """APIs answer with their records in a list under one name, which TikTok's puts inside `data`."""
    if bytes(fields.get("data", b"")).startswith(b"{"):
        fields = {**fields, **_decode_fields(fields["data"])}
    lists = (fields[name] for name in _WRAPPERS if bytes(fields.get(name, b"")).startswith(b"["))
    return next(map(_decode_list, lists), None)
