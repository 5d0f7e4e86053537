"""Events to their Kafka topics."""

import asyncio
import logging
from collections.abc import Iterable

from msgspec.json import Encoder
from msgspec.structs import replace

from streamer.events import CascadeEvent, CopyEvent, Event, GroupEvent, ReviewEvent, TopicEvent
from streamer.records import Rejected
from streamer.store.store import Store
from streamer.stream.kafka.producer import Keyed, Producer

log = logging.getLogger(__name__)

_LARGEST_EVENT_BYTES = 1_000_000
# A younger parcel is probably being delivered by the worker that made it.
_ABANDONED_SECONDS = 2.0

_encode = Encoder().encode


async def deliver(producer: Producer, events: Iterable[Event | Rejected]) -> None:
    names = producer.names
    by_topic: dict[str, list[Keyed]] = {name: [] for name in names.outputs}
    for event in events:
        match event:
            case CopyEvent():
                topic, key = names.copies, event.post_id
            case CascadeEvent():
                topic, key = names.cascades, event.cascade_id or event.event_id
            case TopicEvent():
                topic, key = names.topics, event.topic_id
            case GroupEvent():
                topic, key = names.groups, event.group_id
            case ReviewEvent():
                topic, key = names.alerts, event.alert_id
            case Rejected():
                topic, key = names.rejected, f"{event.topic}/{event.partition}/{event.offset}/{event.line or 1}"
        by_topic[topic].append((key.encode(), _encoded(event)))
    for topic, messages in by_topic.items():
        await producer.publish(topic, messages)


async def drain_outbox(producer: Producer, store: Store) -> None:
    """Delivers what dead workers, the clustering process and the HTTP API have left."""
    if parcels := await asyncio.to_thread(store.outbox.pending, _ABANDONED_SECONDS):
        await deliver(producer, (event for events in parcels.values() for event in events))
        await asyncio.to_thread(store.outbox.delivered, *parcels)


def _encoded(event: Event | Rejected) -> bytes:
    """Ids of control characters grow sixfold in JSON, and an event that Kafka refuses would stop every worker."""
    value = _encode(event)
    if len(value) <= _LARGEST_EVENT_BYTES or not isinstance(event, CopyEvent):
        return value
    log.warning("a copy event of %d bytes goes out with half of its %d matches", len(value), len(event.matches))
    return _encoded(replace(event, matches=event.matches[: len(event.matches) // 2]))
