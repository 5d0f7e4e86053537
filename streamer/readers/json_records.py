"""Records from JSON of any supported shape. Each record is recognised by itself, so shapes may be mixed."""

import codecs
import io
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Protocol

import msgspec
from msgspec import Raw

from streamer.readers import native
from streamer.readers.context import Context
from streamer.readers.faults import FAULTS, UnreadableError
from streamer.readers.json_values import split_values
from streamer.readers.platforms import bluesky, mastodon, reddit, telegram, twitter_v1, twitter_v2, zeeschuimer
from streamer.readers.tables.columns import chosen_columns
from streamer.readers.tables.json_rows import JsonRowReader
from streamer.readers.tables.numbering import RowNumbers
from streamer.records import Record


class _Platform(Protocol):
    def recognises(self, fields: Mapping[str, Raw]) -> bool: ...
    def read(self, source: bytes, context: Context) -> list[Record]: ...


PLATFORMS: dict[str, _Platform] = {
    "zeeschuimer": zeeschuimer,
    "bluesky": bluesky,
    "mastodon": mastodon,
    "reddit": reddit,
    "telegram": telegram,
    "twitter-v1": twitter_v1,
    "twitter-v2": twitter_v2,
}

_WRAPPERS = ("data", "statuses", "posts", "tweets", "messages", "comments", "results", "items", "records", "rows")
_WHOLE_LINE = re.compile(rb'^\{ ?"[^\n]*\},?[ \t\r]*$', re.MULTILINE)
_decode_fields = msgspec.json.Decoder(dict[str, Raw]).decode
_decode_list = msgspec.json.Decoder(list[Raw]).decode


def is_json_lines(head: bytes) -> bool:
    return bool(_WHOLE_LINE.search(head))


class JsonReader:
    def __init__(self, context: Context, numbers: RowNumbers | None = None) -> None:
        settings = context.settings
        self.formats: dict[str, None] = {}
        """The formats met, the first first."""
        self.rows = JsonRowReader(context, numbers)
        self._context = context
        self._plain = native.PlainPostReader(context)
        self._may_be_native = settings.format == "streamer" or not (settings.format or chosen_columns(settings))
        self._platform = PLATFORMS.get(settings.format or "")
        """That of the last record, which is tried first."""

    def read_plain(self, lines: bytes) -> list[Record] | None:
        """The records, where all are ordinary posts in Streamer's own format."""
        records = self._plain.read(lines) if self._may_be_native else None
        if records:
            self.formats["streamer"] = None
        return records

    def read_lines(self, lines: bytes, first_line: int = 1) -> list[Record]:
        records = self.read_plain(lines)
        if records is None:
            records = self.read_values(enumerate(lines.splitlines(), first_line), self._read_line)
        return records

    def read_values(
        self, values: Iterable[tuple[int, bytes]], read: Callable[[bytes], list[Record]] | None = None
    ) -> list[Record]:
        context, read_value = self._context, read or self._read_object

        def read_numbered(value: tuple[int, bytes]) -> list[Record]:
            context.line = value[0]
            return read_value(value[1])

        return context.read_each(values, read_numbered, lambda value: value[1])

    def _read_line(self, line: bytes) -> list[Record]:
        line = line.removeprefix(codecs.BOM_UTF8).strip(b", \t\0\x1a\x1e")
        if line in (b"", b"[", b"]"):
            return []
        if line.startswith(b"{"):
            try:
                return self._read_object(line)
            except msgspec.DecodeError as fault:
                if "trailing characters" not in str(fault):
                    raise
        elif not re.match(rb"\[\s*[{\]]|\[.{0,200}\{", line):
            return self._read_object(line)
        return self._context.read_each((value for _, value in split_values(io.BytesIO(line).read)), self._read_object)

    def _read_object(self, source: bytes) -> list[Record]:
        if self._platform:
            try:
                return self._platform.read(source, self._context)
            except FAULTS:
                if self._context.settings.format:
                    raise
        elif (records := self.read_plain(source)) is not None:
            return records
        if not source.startswith(b"{"):
            raise UnreadableError("invalid JSON, or not a JSON object")
        return self._read_recognised(source, _decode_fields(source))

    def _read_recognised(self, source: bytes, fields: dict[str, Raw]) -> list[Record]:
        settings = self._context.settings
        self._platform = None
        if not settings.format and not settings.text_column:
            for name, platform in PLATFORMS.items():
                if platform.recognises(fields):
                    self._platform, self.formats[name] = platform, None
                    return platform.read(source, self._context)
        if "text" not in fields and "id" not in fields and (wrapped := _wrapped_records(fields)) is not None:
            return self._context.read_each(map(bytes, wrapped), self._read_object)
        is_deletion = "delete" in fields or "delete_author" in fields
        if is_deletion or settings.format == "streamer" or (self._may_be_native and self.rows.is_native(fields)):
            self.formats["streamer"] = None
            records = native.read(source, self._context)
            self._plain.allow(() if is_deletion else fields)
            return records
        records = self.rows.read(source)
        self.formats[self.rows.format] = None
        return records


def _wrapped_records(fields: Mapping[str, Raw]) -> list[Raw] | None:
    """APIs answer with their records in a list under one name."""
    lists = (fields[name] for name in _WRAPPERS if bytes(fields.get(name, b"")).startswith(b"["))
    return next(map(_decode_list, lists), None)
