"""What makes one record unusable, and how that is put to the user."""

import re
from operator import attrgetter

import msgspec

from streamer.records import MAX_ID_BYTES, MAX_TEXT_CHARACTERS, Delete, Post, Record

MAX_URL_BYTES = 4_000
EXCERPT_CHARACTERS = 1_000

_LONE_SURROGATE = rb"(?i)\\ud[89ab]..(?!\\ud[c-f])|(?<!\\ud[89ab]..)\\ud[c-f].."
_names = attrgetter("id", "author", "repost_of", "quote_of", "reply_to", "platform", "alias", "author_alias")


class UnreadableError(Exception):
    """The value at fault is kept apart from the reason, as it may name an account."""

    def __init__(self, reason: str, value: object = None) -> None:
        super().__init__(reason)
        self.value = value


FAULTS = (UnreadableError, msgspec.DecodeError, UnicodeError, RecursionError)


def explain(fault: Exception, record: bytes, *, quote_value: bool) -> str:
    if isinstance(fault, UnreadableError):
        return f"{fault}: {str(fault.value)[:60]!r}" if quote_value and fault.value is not None else str(fault)
    if isinstance(fault, RecursionError):
        return "the JSON is nested too deeply"
    if isinstance(fault, msgspec.ValidationError):
        return f"a field is missing or of the wrong type: {fault}"
    if isinstance(fault, UnicodeError) or "UTF-8" in str(fault):
        return "not valid UTF-8; if the file has another encoding, name it with --encoding"
    if re.search(_LONE_SURROGATE, record):
        return "the JSON holds a lone surrogate, which is half of a character"
    if "truncated" in str(fault):
        return "invalid JSON: the record is cut off"
    return f"invalid JSON: {str(fault).removeprefix('JSON is malformed: ')}"


def excerpt(record: bytes) -> str:
    return record[: 4 * EXCERPT_CHARACTERS].decode(errors="replace")[:EXCERPT_CHARACTERS].strip()


def check_limits(record: Record) -> None:
    """Encoding a string also finds the surrogates that stand for a table's undecodable bytes."""
    if not isinstance(record, Post):
        _check_names(record.delete if isinstance(record, Delete) else record.delete_author)
        return
    if len(record.text) > MAX_TEXT_CHARACTERS:
        raise UnreadableError(f"the text is over the limit of {MAX_TEXT_CHARACTERS:,} characters")
    record.text.encode()
    if record.url and len(record.url.encode()) > MAX_URL_BYTES:
        raise UnreadableError(f"the url is over the limit of {MAX_URL_BYTES:,} bytes")
    names = _names(record)
    if not record.id or len("".join(filter(None, names)).encode()) > MAX_ID_BYTES:  # together they nearly always fit
        _check_names(*names)


def _check_names(first: str | None, *others: str | None) -> None:
    if not first:
        raise UnreadableError("the id is empty")
    if any(len(name.encode()) > MAX_ID_BYTES for name in (first, *others) if name):
        raise UnreadableError(f"an id or a name is over the limit of {MAX_ID_BYTES:,} bytes")
