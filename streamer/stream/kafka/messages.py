"""Kafka messages as records."""

import time
from collections.abc import Callable, Iterable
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
class ReadMessages:
    records: list[Record] = field(default_factory=list)
    rejected: list[Rejected] = field(default_factory=list)
    times: dict[Partition, list[int]] = field(default_factory=dict)
    """Of each partition's posts, in their order."""


def read_messages(reader_of: Callable[[str], MessageReader], messages: Iterable[Message]) -> ReadMessages:
    """`reader_of` gives each topic's reader. A post with no time gets its message's, or else that of its arrival."""
    contents, now = ReadMessages(), time.time()
    for partition, offset, unix_time, key, value in messages:
        reader = reader_of(partition.topic)
        records, rejected = reader.read_tombstone(key) if value is None else reader.read(value)
        times = contents.times.setdefault(partition, [])
        for record in records:
            if type(record) is Post:
                if (moment := record.time) is None:
                    moment = record.created_at = round(
                        (now if unix_time is None or unix_time < 0 else unix_time) * SECOND
                    )
                times.append(moment)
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
