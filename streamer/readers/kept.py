"""The fields of JSON records that the user asked to keep."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import msgspec

from streamer.readers.tables.layout import plain_name

_ENVELOPES = ("columns", "commit", "record", "payload", "data", "tweet", "legacy", "post")
_MISSING = object()

_plain_name = lru_cache(maxsize=4_096)(plain_name)


def kept_fields(record: dict[str, Any], names: tuple[str, ...]) -> dict[str, str]:
    """A name such as `user.lang` starts at the record, or inside the envelope that its platform wraps it in."""
    found = {}
    for name in names:
        for fields in (record,) if name in record else _levels(record):
            if (value := _field(fields, name)) is not _MISSING:
                found[name] = as_cell(value)
                break
    return found


def as_cell(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, list) and all(isinstance(part, str) for part in value):
        return ",".join(value)
    return "" if value is None else msgspec.json.encode(value).decode()


def _levels(fields: object) -> Iterator[dict[str, Any]]:
    if isinstance(fields, dict):
        yield fields
        for envelope in _ENVELOPES:
            yield from _levels(fields.get(envelope))


def _field(fields: object, name: str) -> object:
    if not isinstance(fields, dict):
        return _MISSING
    if name in fields:
        return fields[name]
    outer, _, inner = name.partition(".")
    if inner and outer in fields:
        return _field(fields[outer], inner)
    wanted = _plain_name(name)
    return next((value for other, value in fields.items() if _plain_name(other) == wanted), _MISSING)
