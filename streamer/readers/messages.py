"""Records from a Kafka message, an HTTP body or Python objects, by the same rules as from a file."""

import codecs
import io
import re
from collections.abc import Iterable
from typing import Any

import msgspec

from streamer.readers.context import Context
from streamer.readers.faults import UnreadableError
from streamer.readers.json_records import JsonReader, is_json_lines
from streamer.readers.json_values import split_values
from streamer.readers.native import encode_record
from streamer.readers.settings import ReadSettings
from streamer.records import Delete, Record, Rejected

__all__ = ["MessageReader", "encode_record"]

ReadRecords = tuple[list[Record], list[Rejected]]

_REGISTRY_HEADER_BYTES = 5  # a zero byte and a schema's id
_JSON_START = re.compile(rb"\s*[{\[]")
_AVRO_MARKS = (b"Obj\x01", b"\xc3\x01")  # a container, and a single object


class MessageReader:
    """For one thread. Keep it for a whole stream, as it gets quicker once it has seen the records' shape."""

    def __init__(self, settings: ReadSettings | None = None) -> None:
        self.settings = settings or ReadSettings()
        self._context = Context(self.settings, live=True)
        self._json = JsonReader(self._context)

    def read(self, value: bytes) -> ReadRecords:
        """One record, JSON Lines or a JSON array. A rejection has its `line` in the message."""
        if value.startswith(b"\0") and _JSON_START.match(value, _REGISTRY_HEADER_BYTES):
            value = value[_REGISTRY_HEADER_BYTES:]
        elif value.startswith((b"\0", *_AVRO_MARKS)):
            self._context.line = None
            return self._finish(self._context.read_each([value], _refuse_binary))
        records = self._json.plain.read(value)
        if records is None:
            value = value.removeprefix(codecs.BOM_UTF8)
            if b"\n" not in value.strip() or is_json_lines(value) or not value.lstrip().startswith((b"{", b"[")):
                records = self._json.read_lines(value)
            else:
                records = self._json.read_values(list(split_values(io.BytesIO(value).read)))
        return self._finish(records)

    def read_objects(self, objects: Iterable[Any]) -> ReadRecords:
        """Dicts, records, or the rows of a pandas table. A rejection's `line` counts the objects from 1."""
        records: list[Record] = []
        for number, row in enumerate(objects, 1):
            try:
                records += self._json.read_values([(number, _to_json(row))])
            except (TypeError, ValueError, OverflowError, RecursionError) as error:
                self._context.line = number
                fault = UnreadableError(f"the object has no JSON form ({type(error).__name__})", error)
                self._context.reject(fault, type(row).__name__.encode())
        return self._finish(records)

    def read_tombstone(self, key: bytes | None) -> ReadRecords:
        """The deletion that a Kafka message with a null value stands for."""
        self._context.line = None
        return self._finish(self._context.read_each([key or b""], _deletion))

    def _finish(self, records: list[Record]) -> ReadRecords:
        return self._context.finish(records), self._context.take_rejected()


def _deletion(key: bytes) -> list[Record]:
    if not key:
        raise UnreadableError("a null value deletes the post that its key names, and this one has no key")
    if not key.startswith(b"\0"):
        return [Delete(key.decode())]
    try:
        return [Delete(str(msgspec.json.decode(key[_REGISTRY_HEADER_BYTES:], type=str | int)))]
    except msgspec.DecodeError:
        raise UnreadableError("this null value's key is Avro, Protobuf or an object, and not a post's id") from None


def _refuse_binary(value: bytes) -> list[Record]:
    kind = "Avro" if value.startswith(_AVRO_MARKS) else "Avro or Protobuf, after a Schema Registry header"
    raise UnreadableError(f"this is {kind}, and only JSON is read: produce it with the JSON or JSON Schema serializer")


def _plain_value(value: Any) -> object:
    """The values of pandas and NumPy, without importing either."""
    if type(value).__name__ in ("NaTType", "NAType") or str(value) == "NaT":
        return None
    if hasattr(value, "isoformat"):
        return value.isoformat()
    if hasattr(value, "to_dict"):
        return value.to_dict()
    return value.tolist() if hasattr(value, "tolist") and type(value).__name__ != "datetime64" else str(value)


_encode_object = msgspec.json.Encoder(enc_hook=_plain_value).encode


def _to_json(row: Any) -> bytes:
    if isinstance(row, Record):
        return encode_record(row)
    if hasattr(row, "_asdict"):
        return _encode_object(row._asdict())
    return _encode_object(dict(row) if hasattr(row, "keys") else row)
