"""Records from JSON Lines, or from the values of a JSON document."""

import codecs
import io
import re
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import msgspec

from streamer.readers.context import Context
from streamer.readers.json_values import NumberedValue, split_values
from streamer.readers.native import PlainPostReader
from streamer.readers.numbering import RowNumbers
from streamer.records import Record

if TYPE_CHECKING:
    from streamer.readers.shapes import ShapeReader

_WHOLE_LINE = re.compile(rb'^\{ ?"[^\n]*\},?[ \t\r]*$', re.MULTILINE)
_ARRAY_OF_OBJECTS = re.compile(rb"\[(?:\s*\]|.{0,200}\{)")


def is_json_lines(head: bytes) -> bool:
    return bool(_WHOLE_LINE.search(head))


class JsonReader:
    """With `numbers`, records need no ids if none in the `sample` has one."""

    def __init__(self, context: Context, numbers: RowNumbers | None = None, sample: Iterable[bytes] = ()) -> None:
        self.plain = PlainPostReader(context)
        self._context = context
        self._numbers = numbers
        self._sample = sample

    def read_lines(self, lines: bytes, first_line: int = 1) -> list[Record]:
        records = self._read_together(lines)
        if records is None:
            each_line = io.BytesIO(lines) if b"\n" in lines else lines.splitlines()  # the first is far quicker
            records = self._read_numbered(enumerate(each_line, first_line), self._read_line)
        return records

    def read_values(self, values: Sequence[NumberedValue]) -> list[Record]:
        records = self._read_together(b"\n".join([value for _, value in values]))
        return self._read_numbered(values, self._shapes.read) if records is None else records

    def _read_together(self, lines: bytes) -> list[Record] | None:
        records = self.plain.read(lines)
        return self._shapes.read_together(lines) if records is None else records

    @cached_property
    def _shapes(self) -> "ShapeReader":
        """Plain posts never need the other formats, which take a while to import."""
        from streamer.readers.shapes import ShapeReader

        return ShapeReader(self._context, self.plain, self._numbers, self._sample)

    def _read_numbered(self, values: Iterable[NumberedValue], read: Callable[[bytes], list[Record]]) -> list[Record]:
        def sources() -> Iterable[bytes]:
            for self._context.line, source in values:
                yield source

        return self._context.read_each(sources(), read)

    def _read_line(self, line: bytes) -> list[Record]:
        """A line may also be part of an array, a whole array, or several objects."""
        if not (line[:1] == b"{" and line[-2:] == b"}\n"):
            line = line.removeprefix(codecs.BOM_UTF8).strip(b", \t\r\n\0\x1a\x1e")
            if line in (b"", b"[", b"]"):
                return []
            if _ARRAY_OF_OBJECTS.match(line):
                return self._read_several(line)
        try:
            return self._shapes.read(line)
        except msgspec.DecodeError as fault:
            if "trailing characters" not in str(fault):
                raise
        return self._read_several(line)

    def _read_several(self, line: bytes) -> list[Record]:
        return self.read_values([(self._context.line or 1, value) for _, value in split_values(io.BytesIO(line).read)])
