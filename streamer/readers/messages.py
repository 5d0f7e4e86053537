"""Records from a Kafka message, an HTTP body or Python objects, and the public JSON form of a record."""

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any

import msgspec

from streamer.readers.settings import ReadSettings
from streamer.records import Delete, DeleteAuthor, Post, Record, Rejected
from streamer.times import from_datetime, to_datetime

_TIMES = ("created_at", "observed_at", "edited_at")


class MessageReader:
    def __init__(self, settings: ReadSettings | None = None) -> None:
        self.settings = settings or ReadSettings()

    def read(self, value: bytes) -> tuple[list[Record], list[Rejected]]:
        """One record, JSON Lines or a JSON array."""
        records: list[Record] = []
        rejected: list[Rejected] = []
        for number, line in enumerate(value.splitlines(), 1):
            try:
                found = msgspec.json.decode(line) if line.strip() else []
                records += map(_record, found if isinstance(found, list) else [found])
            except (ValueError, TypeError) as error:
                rejected.append(Rejected(str(error), line[:1000].decode(errors="replace"), line=number))
        return records, rejected

    def read_objects(self, objects: Iterable[Mapping[str, Any] | Record]) -> tuple[list[Record], list[Rejected]]:
        """Dicts, rows of a pandas table, or records."""
        return self.read(
            b"\n".join(encode_record(o) if isinstance(o, Record) else msgspec.json.encode(o) for o in objects)
        )

    def read_tombstone(self, key: bytes | None) -> tuple[list[Record], list[Rejected]]:
        """The deletion that a Kafka message with a null value stands for."""
        return ([Delete(key.decode())], []) if key else ([], [Rejected("a null value needs a key", "")])


def _record(fields: dict[str, Any]) -> Record:
    if "delete" in fields:
        return Delete(str(fields["delete"]))
    if "delete_author" in fields:
        return DeleteAuthor(str(fields["delete_author"]))
    for name in _TIMES:
        if isinstance(fields.get(name), str):
            moment = datetime.fromisoformat(fields[name])
            fields[name] = from_datetime(moment if moment.tzinfo else moment.replace(tzinfo=UTC))
        elif fields.get(name) is not None:
            fields[name] = round(fields[name] * 1e6)
    if isinstance(fields.get("id"), int):
        fields["id"] = str(fields["id"])
    return msgspec.convert(fields, Post)


def encode_record(record: Record) -> bytes:
    """One line of JSON, without its line end, that reads back to the identical record."""
    fields = msgspec.to_builtins(record)
    return msgspec.json.encode(fields | {name: to_datetime(fields[name]) for name in _TIMES if name in fields})
