"""Tells a topic from an earlier one of the same name, whose offsets say nothing about it.

Brokers give each topic an id, from Kafka 2.8 on. aiokafka's own request for metadata is too old to be told it.
"""

from collections.abc import Sequence

from aiokafka import AIOKafkaClient
from aiokafka.protocol.api import Request, RequestStruct, Response
from aiokafka.protocol.types import Boolean, CompactArray, CompactString, Int16, Int32, Int64, Schema, TaggedFields

from streamer.errors import StreamerError
from streamer.store.store import Store
from streamer.store.view import Transaction

_TEXT, _NODES, _TAGS = CompactString("utf-8"), CompactArray(Int32), ("tags", TaggedFields)
_ID = ("id_high", Int64), ("id_low", Int64)


class TopicReplacedError(StreamerError):
    def __init__(self, topic: str) -> None:
        super().__init__(f"the topic {topic} was deleted and made again")


async def topic_ids(client: AIOKafkaClient, topics: Sequence[str]) -> dict[str, int]:
    """Half of each id, for the topics that exist and have one."""
    try:
        response = await client.send(client.get_random_node(), _Metadata(topics))
    except NotImplementedError:  # an older broker
        return {}
    return {name: half for error, name, half, *_ in response.topics if half and not error}


def id_name(topic: str) -> str:
    """Among the store's offsets."""
    return f"{topic}/id"


def adopt(store: Store, topic: str, topic_id: int | None) -> bool:
    """Records the id. True if the store's offsets were an earlier topic's, and so are forgotten; None says they are."""

    def work(transaction: Transaction) -> bool:
        saved = store.offsets()
        replaced = topic_id is None or saved.get(id_name(topic), topic_id) != topic_id
        if replaced and (stale := [name for name in saved if name.startswith(f"{topic}/")]):
            transaction.other_writes.append((0, ("HDEL", store.keys.offsets, *stale)))
        if topic_id is not None:
            transaction.other_writes.append((0, ("HSET", store.keys.offsets, id_name(topic), str(topic_id))))
        return replaced

    return store.transact(work)


class _MetadataResponse(Response):  # type: ignore[misc]
    API_KEY, API_VERSION = 3, 10
    _PARTITIONS = CompactArray(
        *(("error", Int16), ("number", Int32), ("leader", Int32), ("epoch", Int32)),
        *(("replicas", _NODES), ("in_sync", _NODES), ("offline", _NODES), _TAGS),
    )
    SCHEMA = Schema(
        ("throttle_time_ms", Int32),
        ("brokers", CompactArray(("node", Int32), ("host", _TEXT), ("port", Int32), ("rack", _TEXT), _TAGS)),
        ("cluster", _TEXT),
        ("controller", Int32),
        (
            "topics",
            CompactArray(
                *(("error", Int16), ("name", _TEXT), *_ID, ("internal", Boolean)),
                *(("partitions", _PARTITIONS), ("operations", Int32), _TAGS),
            ),
        ),
        ("operations", Int32),
        _TAGS,
    )


class _MetadataRequest(RequestStruct):  # type: ignore[misc]
    API_KEY, API_VERSION, FLEXIBLE_VERSION, RESPONSE_TYPE = 3, 10, True, _MetadataResponse
    SCHEMA = Schema(
        ("topics", CompactArray(*_ID, ("name", _TEXT), _TAGS)),
        ("create_missing", Boolean),
        ("with_cluster_operations", Boolean),
        ("with_topic_operations", Boolean),
        _TAGS,
    )


class _Metadata(Request[_MetadataRequest]):  # type: ignore[misc]
    API_KEY = 3

    def __init__(self, topics: Sequence[str]) -> None:
        self._topics = topics

    def build(self, request_struct_class: type[_MetadataRequest]) -> _MetadataRequest:
        return request_struct_class([(0, 0, name, {}) for name in self._topics], False, False, False, {})
