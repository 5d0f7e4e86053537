"""Cut JSON that is not one record a line into its records, without parsing it, so that a bad one costs only itself."""

import re
from collections.abc import Callable, Iterator

_READ_BYTES = 2**20
_PLAIN = rb'[^"\[\]{}]*+'
# Everything up to the next bracket that is outside a string. A string that is never closed ends with its line.
_TO_BRACKET = re.compile(rb'%b(?:"[^"\\\n]*+(?:\\[^\n][^"\\\n]*+)*+(?:"|\\?(?=\n))%b)*+[\[\]{}]' % (_PLAIN, _PLAIN))
_SCALAR = re.compile(rb'"(?:[^"\\\n]++|\\.)*+"|[^\s,][^\n,]*')
_CHAT_START = re.compile(rb'(?s)(?=.*"id"\s*:)(?=.*"type"\s*:).*"messages"\s*:\s*\[')
_OPEN_OBJECT, _OPEN_ARRAY, _CLOSE_ARRAY = b"{[]"


def split_values(read: Callable[[int], bytes]) -> Iterator[tuple[int, bytes]]:
    """Each object that stands alone or in an outer array, with the line on which it starts.

    A Telegram export is one huge object, so each of its messages is given as a chat of one message.
    """
    buffer, line = b"", 1
    start = position = depth = 0  # `line` is the line at `start`, before which everything has been given
    chat: bytes | None = None
    in_export = False
    while more := read(max(_READ_BYTES, len(buffer) - start)):
        buffer, position, start = buffer[start:] + more, position - start, 0
        while found := _TO_BRACKET.match(buffer, position):
            before, position = position, found.end()
            bracket, done = buffer[position - 1], start
            if depth and bracket == _OPEN_OBJECT and buffer[position - 2 : position + 1] == b'\n{"':
                yield line, buffer[start : position - 1]  # the record before this line was cut off
                depth, done = 1, position - 1
            elif not depth:
                if not in_export:
                    yield from _scalars(buffer[before : position - 1], line)
                depth = int(bracket == _OPEN_OBJECT)
                done = position - depth
                chat = None if bracket == _CLOSE_ARRAY else chat
                if chat and depth and (end := _end_by_indent(buffer, before, position)):
                    line += buffer.count(b"\n", start, done)
                    yield line, b"%b%b]}" % (chat, buffer[done:end])
                    start, done, position, depth = done, end, end, 0
            elif bracket == _OPEN_OBJECT:
                depth += 1
            elif bracket == _OPEN_ARRAY:
                depth += 1
                if not chat and buffer[before - 1] == _OPEN_OBJECT and _CHAT_START.fullmatch(found[0]):
                    chat, in_export, depth, done = b"{" + found[0], True, 0, position
            elif not (depth := depth - 1):
                if chat or not in_export:
                    yield line, chat + buffer[start:position] + b"]}" if chat else buffer[start:position]
                done = position
            if done != start:
                line, start = line + buffer.count(b"\n", start, done), done
    if rest := buffer[start:].strip(b", \t\r\n"):
        yield line, rest


def _end_by_indent(buffer: bytes, before: int, opened: int) -> int | None:
    """Telegram indents its export, so a message's end can be found without looking at what it holds."""
    closing = buffer[before : opened - 1].lstrip(b",\r") + b"}"
    if closing[:2] not in (b"\n ", b"\n\t") or buffer[opened : opened + 1] not in (b"\n", b"\r"):
        return None
    found = buffer.find(closing, opened)
    return None if found < 0 else found + len(closing)


def _scalars(between: bytes, line: int) -> Iterator[tuple[int, bytes]]:
    done = 0
    for found in _SCALAR.finditer(between):
        line, done = line + between.count(b"\n", done, found.start()), found.start()
        yield line, found[0]
