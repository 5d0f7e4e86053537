"""Events to their Kafka topics."""

import asyncio
from collections.abc import Iterable

from msgspec.json import Encoder

from streamer.events import CascadeEvent, CopyEvent, Event, TopicEvent
from streamer.records import Rejected
from streamer.store.store import Store
from streamer.stream.producer import Keyed, Producer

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
            case Rejected():
                topic, key = names.rejected, f"{event.topic}/{event.partition}/{event.offset}/{event.line or 1}"
        by_topic[topic].append((key.encode(), _encode(event)))
    for topic, messages in by_topic.items():
        await producer.publish(topic, messages)


async def drain_outbox(producer: Producer, store: Store) -> None:
    """Delivers what dead workers, the clustering process and the HTTP API have left."""
    if parcels := await asyncio.to_thread(store.outbox.pending, _ABANDONED_SECONDS):
        await deliver(producer, (event for events in parcels.values() for event in events))
        await asyncio.to_thread(store.outbox.delivered, *parcels)
