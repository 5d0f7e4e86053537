"""Tell from a file's first bytes whether it is JSON, delimited text, Parquet or a workbook, and read it so."""

import codecs
import io
import re
from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import IO, TYPE_CHECKING

from streamer.batching import batched
from streamer.errors import StreamerError
from streamer.readers.context import Context
from streamer.readers.date_order import read_once_order_is_known
from streamer.readers.faults import UnreadableError
from streamer.readers.json_records import JsonReader, is_json_lines
from streamer.readers.json_values import split_values
from streamer.readers.numbering import RowNumbers
from streamer.readers.settings import JSON_FORMATS
from streamer.readers.sources import HEAD_BYTES, Input, TableInput, as_utf8, buffered
from streamer.records import Record

if TYPE_CHECKING:
    from streamer.readers.tables.reader import TableReader

_PARQUET = b"PAR1"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_SCRIPTS = (b"window.YTD.", b"Grailbird.")
_JSON_START = re.compile(rb'\s*(?:\{\s*["}]|\[\s*(?:[\[{\]]|$))')
_JSON_LINE_START = re.compile(rb'(?m)^(?:\[\s*+)?\{\s*+"[^"\n]++" ?:')
_MAX_LINES_BEFORE_JSON = 10
_SAMPLE_RECORDS = 100


def read_contents(
    file: Input, context: Context, numbers: RowNumbers, advance: Callable[[int], None]
) -> Iterator[list[Record]]:
    context.start_file(file.name)
    numbers.start_file(file.name)
    try:
        if isinstance(file, TableInput):
            yield from _table_reader(context, numbers).read_frame(file.table)
        else:
            with file.open(advance) as stream:
                yield from _read_stream(file, stream, context, numbers)
    except UnicodeError:
        raise StreamerError(f"{file.name}: not {context.settings.encoding} text; check --encoding") from None
    except StreamerError as error:
        raise StreamerError(f"{file.name}: {error}") from None
    file.format = context.settings.format or ", ".join(context.formats) or file.format
    file.columns = context.columns
    if file.damage:
        context.line = None
        context.reject(UnreadableError(f"the compressed data is damaged or cut off ({file.damage})"), b"")
        context.note(f"{file.name} is damaged or cut off, and was read up to that point.")
        yield []


def _read_stream(
    file: Input, stream: io.BufferedReader, context: Context, numbers: RowNumbers
) -> Iterator[list[Record]]:
    magic = stream.peek()[:4]
    if magic == _PARQUET or magic in _WORKBOOKS:
        table = _table_reader(context, numbers)
        with file.seekable(stream) as whole:
            yield from table.read_parquet(whole) if magic == _PARQUET else _read_zip(whole, context, numbers)
        return
    stream = as_utf8(stream, context.settings.encoding)
    if stream.peek().startswith(codecs.BOM_UTF8):
        stream.read(len(codecs.BOM_UTF8))
    head = stream.peek()
    if head[:200].count(0) > len(head[:200]) // 4:
        raise StreamerError("not UTF-8 text; name its encoding, as in --encoding utf-16")
    if head.lstrip().startswith(_SCRIPTS):
        yield from _read_x_archive(stream, file.beside, context, numbers)
    elif _is_json(head, context.settings.format):
        yield from _read_json(stream, head, context, numbers)
    else:
        yield from _table_reader(context, numbers).read_delimited(stream)


def _read_zip(file: IO[bytes], context: Context, numbers: RowNumbers) -> Iterator[list[Record]]:
    from streamer.readers.platforms.x_archive import zipped_scripts

    is_workbook = True
    for script, beside in zipped_scripts(file):
        is_workbook = False
        yield from _read_x_archive(buffered(script), beside, context, numbers)
    if is_workbook:
        file.seek(0)
        yield from _table_reader(context, numbers).read_workbook(file)


def _read_x_archive(
    stream: io.BufferedReader, beside: Callable[[str], bytes], context: Context, numbers: RowNumbers
) -> Iterator[list[Record]]:
    from streamer.readers.platforms.x_archive import Archive, json_start

    stream.read(json_start(stream.peek()) or 0)
    context.formats["x-archive"] = None
    return map(Archive(beside, context).complete, _read_json(stream, stream.peek(), context, numbers))


def _table_reader(context: Context, numbers: RowNumbers) -> "TableReader":
    from streamer.readers.tables.reader import TableReader

    return TableReader(context, numbers)


def _is_json(head: bytes, stated_format: str | None) -> bool:
    """A first line may be broken or a comment. In a table's quoted cell, JSON would have its quotes doubled."""
    if stated_format in JSON_FORMATS or _JSON_START.match(head):
        return True
    found = _JSON_LINE_START.search(head)
    return found is not None and head.count(b"\n", 0, found.start()) <= _MAX_LINES_BEFORE_JSON


def _read_json(stream: io.BufferedReader, head: bytes, context: Context, numbers: RowNumbers) -> Iterator[list[Record]]:
    if is_json_lines(head):
        sample = (value for _, value in islice(split_values(io.BytesIO(head).read), _SAMPLE_RECORDS))
        reader = JsonReader(context, numbers, sample)
        return read_once_order_is_known(_line_blocks(stream), lambda block: reader.read_lines(*block), context, numbers)
    values = split_values(stream.read)
    first = list(islice(values, _SAMPLE_RECORDS))
    reader = JsonReader(context, numbers, [value for _, value in first])
    blocks = chain([first], batched(values, _SAMPLE_RECORDS))
    return read_once_order_is_known(blocks, reader.read_values, context, numbers)


def _line_blocks(stream: io.BufferedReader) -> Iterator[tuple[bytes, int]]:
    line = 1
    while block := stream.read(HEAD_BYTES) + stream.readline():
        yield block, line
        line += len(block) - len(block.replace(b"\n", b""))  # several times quicker than `count`
