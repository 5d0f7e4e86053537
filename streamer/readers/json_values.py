"""Cut JSON that is not one record a line into its records, without parsing it, so that a bad one costs only itself."""

import re
from collections.abc import Callable, Iterator

NumberedValue = tuple[int, bytes]
"""The line on which a value starts, and its bytes."""

_READ_BYTES = 2**20
_PLAIN = rb'[^"\[\]{}]*+'
_STRING = rb'"[^"\\\n]*+(?:\\[^\n][^"\\\n]*+)*+(?:"|\\?(?=\n))'  # one that is never closed ends with its line
_TO_BRACKET = re.compile(rb"%b(?:%b%b)*+[\[\]{}]" % (_PLAIN, _STRING, _PLAIN))
_SCALAR = re.compile(rb'"(?:[^"\\\n]++|\\.)*+"|[^\s,;][^\n,]*')
_CHAT_START = re.compile(rb'(?s)(?=.*"id"\s*:)(?=.*"type"\s*:).*"messages"\s*:\s*\[')
_OPEN_OBJECT, _OPEN_ARRAY, _CLOSE_ARRAY = b"{[]"


def split_values(read: Callable[[int], bytes]) -> Iterator[NumberedValue]:
    """Each object that stands alone or in an outer array.

    A Telegram export is one huge object, so each of its messages is given as a chat of one message.
    """
    splitter = _Splitter()
    while more := read(max(_READ_BYTES, splitter.unfinished_bytes())):
        yield from splitter.feed(more)
    yield from splitter.finish()


class _Splitter:
    """Steps from one bracket outside the strings to the next."""

    def __init__(self) -> None:
        self._buffer = b""
        self._start = 0
        """Everything before it has been given or skipped."""
        self._line = 1
        """The line at `_start`."""
        self._position = 0
        self._depth = 0
        """Of the brackets in the current record, so 0 between records."""
        self._chat: bytes | None = None
        """Among a Telegram chat's messages: the chat up to the bracket that opens them."""
        self._is_telegram = False
        self._values: list[NumberedValue] = []

    def unfinished_bytes(self) -> int:
        return len(self._buffer) - self._start

    def feed(self, more: bytes) -> list[NumberedValue]:
        self._buffer, self._position, self._start = self._buffer[self._start :] + more, self._position - self._start, 0
        self._values = []
        while step := _TO_BRACKET.match(self._buffer, self._position):
            self._position = step.end()
            if self._depth:
                self._step_in_record(step)
            else:
                self._step_between_records(step)
        return self._values

    def finish(self) -> list[NumberedValue]:
        rest = self._buffer[self._start :].strip(b",; \t\r\n")
        return [(self._line, rest)] if rest else []

    def _step_between_records(self, step: re.Match[bytes]) -> None:
        between, bracket = step[0][:-1], step[0][-1]
        if not self._is_telegram:  # its other parts, such as the contacts, are no records
            for scalar in _SCALAR.finditer(self._buffer, step.start(), step.end() - 1):
                self._skip_to(scalar.start())
                self._values.append((self._line, scalar[0]))
        if bracket != _OPEN_OBJECT:
            self._skip_to(self._position)
            if bracket == _CLOSE_ARRAY:
                self._chat = None
            return
        self._skip_to(self._position - 1)
        if self._chat and (end := self._end_by_indent(between)):
            self._position = end
            self._give_record(end)
        else:
            self._depth = 1

    def _step_in_record(self, step: re.Match[bytes]) -> None:
        buffer, position = self._buffer, self._position
        bracket = buffer[position - 1]
        if bracket == _OPEN_OBJECT and buffer[position - 2 : position + 1] == b'\n{"':
            self._values.append((self._line, buffer[self._start : position - 1]))  # it was cut off before this line
            self._skip_to(position - 1)
            self._depth = 1
        elif bracket == _OPEN_ARRAY and self._opens_messages(step):
            self._chat, self._is_telegram, self._depth = b"{" + step[0], True, 0
            self._skip_to(position)
        elif bracket in (_OPEN_OBJECT, _OPEN_ARRAY):
            self._depth += 1
        else:
            self._depth -= 1
            if not self._depth:
                self._give_record(position)

    def _opens_messages(self, step: re.Match[bytes]) -> bool:
        is_first_bracket = self._buffer[step.start() - 1] == _OPEN_OBJECT
        return not self._chat and is_first_bracket and bool(_CHAT_START.fullmatch(step[0]))

    def _end_by_indent(self, between: bytes) -> int | None:
        """Telegram indents its export, so a message's end can be found without looking at what it holds."""
        closing = between.lstrip(b",\r") + b"}"
        if not closing.startswith((b"\n ", b"\n\t")) or not self._buffer.startswith((b"\n", b"\r"), self._position):
            return None
        found = self._buffer.find(closing, self._position)
        return None if found < 0 else found + len(closing)

    def _give_record(self, end: int) -> None:
        record = self._buffer[self._start : end]
        if self._chat:
            self._values.append((self._line, b"%b%b]}" % (self._chat, record)))
        elif not self._is_telegram:
            self._values.append((self._line, record))
        self._skip_to(end)

    def _skip_to(self, position: int) -> None:
        self._line += self._buffer.count(b"\n", self._start, position)
        self._start = position
