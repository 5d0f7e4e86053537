"""The yardstick for a worker: a Faust agent that only forwards each message, with the worker's own Faust settings.

It takes Faust's fastest path, sends in large batches, and does not wait for deliveries.
"""

import asyncio
import sys
import tempfile

import uvloop

from streamer.stream.kafka.agent import build_app
from streamer.stream.kafka.broker import TopicNames
from streamer.stream.settings import KafkaSettings


async def forward(address, namespace, scratch):
    app, names = build_app(KafkaSettings(kafka=address), namespace, 120, scratch), TopicNames(namespace)
    app.conf.producer_linger, app.conf.producer_max_batch_size = 0.02, 500_000

    @app.agent(app.topic(names.posts))
    async def forwarder(stream):
        async for value in stream:
            await app.producer.send(names.copies, None, value, None, None, None)

    await app.start()
    print("ready", flush=True)
    await asyncio.Future()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        uvloop.run(forward(*sys.argv[1:], folder))
