"""Kafka messages as records."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from streamer.readers.messages import MessageReader
from streamer.records import Post, Record, Rejected
from streamer.times import SECOND


class Partition(NamedTuple):
    topic: str
    number: int

    def __str__(self) -> str:
        return f"{self.topic}/{self.number}"


class Message(NamedTuple):
    partition: Partition
    offset: int
    unix_time: float | None
    key: bytes | None
    value: bytes | None


@dataclass
class Contents:
    records: list[Record] = field(default_factory=list)
    rejected: list[Rejected] = field(default_factory=list)
    times: dict[Partition, list[int]] = field(default_factory=dict)
    """Of each partition's posts, in their order."""


def read_messages(reader: MessageReader, messages: Iterable[Message]) -> Contents:
    contents = Contents()
    for partition, offset, unix_time, key, value in messages:
        records, rejected = reader.read_tombstone(key) if value is None else reader.read(value)
        times = contents.times.setdefault(partition, [])
        for record in records:
            if type(record) is Post:
                if (time := record.time) is None and unix_time is not None and unix_time >= 0:
                    time = record.created_at = round(unix_time * SECOND)
                if time is not None:
                    times.append(time)
        contents.records += records
        for bad in rejected:
            contents.rejected.append(replace(bad, topic=partition.topic, partition=partition.number, offset=offset))
    return contents


def spans(messages: Iterable[Message]) -> dict[Partition, range]:
    """The offsets that the messages cover."""
    firsts: dict[Partition, int] = {}
    lasts: dict[Partition, int] = {}
    for message in messages:
        firsts.setdefault(message.partition, message.offset)
        lasts[message.partition] = message.offset
    return {partition: range(first, lasts[partition] + 1) for partition, first in firsts.items()}
