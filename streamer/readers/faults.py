"""What makes one record unusable, and how that is put to the user."""

import re

import msgspec

from streamer.records import MAX_ID_BYTES, MAX_TEXT_CHARACTERS, Delete, Post, Record

MAX_URL_BYTES = 4_000
MAX_CARRIED_BYTES = 400_000
EXCERPT_CHARACTERS = 1_000
NOT_UTF8 = "not valid UTF-8; if the file has another encoding, name it with --encoding"
NO_TEXT = "the record has no text"

_LONE_SURROGATE = rb"(?i)\\ud[89ab]..(?!\\ud[c-f])|(?<!\\ud[89ab]..)\\ud[c-f].."

_pack = msgspec.msgpack.Encoder().encode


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
        return NOT_UTF8
    if re.search(_LONE_SURROGATE, record):
        return "the JSON holds a lone surrogate, which is half of a character"
    if "truncated" in str(fault):
        return "invalid JSON: the record is cut off"
    return f"invalid JSON: {str(fault).removeprefix('JSON is malformed: ')}"


def excerpt(record: bytes) -> str:
    return record[: 4 * EXCERPT_CHARACTERS].decode(errors="replace")[:EXCERPT_CHARACTERS].strip()


def check_limits(records: list[Record]) -> None:
    """Packing a record also finds the surrogates that stand for a table's undecodable bytes."""
    for record in records:
        if not isinstance(record, Post):
            _check_names(record.delete if isinstance(record, Delete) else record.delete_author)
        elif len(_pack(record)) > MAX_ID_BYTES or not record.id:  # nearly every post is within the smallest limit
            _check_post(record)


def _check_post(post: Post) -> None:
    if len(post.text) > MAX_TEXT_CHARACTERS:
        raise UnreadableError(f"the text is over the limit of {MAX_TEXT_CHARACTERS:,} characters")
    if post.url and len(post.url.encode()) > MAX_URL_BYTES:
        raise UnreadableError(f"the url is over the limit of {MAX_URL_BYTES:,} bytes")
    if len(_pack((post.columns, post.links))) > MAX_CARRIED_BYTES:
        raise UnreadableError(f"the kept columns and the links are over the limit of {MAX_CARRIED_BYTES:,} bytes")
    references = post.repost_of, post.quote_of, post.reply_to
    _check_names(post.id, post.author, *references, post.platform, post.alias, post.author_alias, post.repost_author)


def _check_names(first: str | None, *others: str | None) -> None:
    if not first:
        raise UnreadableError("the id is empty")
    if any(len(name.encode()) > MAX_ID_BYTES for name in (first, *others) if name):
        raise UnreadableError(f"an id or a name is over the limit of {MAX_ID_BYTES:,} bytes")
