"""`streamer send`: files to Kafka."""

from streamer.cli.live import KafkaOptions
from streamer.cli.options import Files, ReadOptions
from streamer.errors import UsageError
from streamer.store.settings import StoreSettings
from streamer.stream.settings import POSTS_PER_MESSAGE, KafkaSettings

_BATCH_RECORDS = 10_000


def send(
    files: Files,
    /,
    *,
    pace: float | None = None,
    posts_per_message: int = POSTS_PER_MESSAGE,
    namespace: str = StoreSettings.namespace,
    kafka: KafkaOptions = None,
    reading: ReadOptions = None,
) -> None:
    """Produce the posts of files to Kafka, in time order.

    Parameters
    ----------
    pace
        Keep the gaps between the posts' times: 1 is their real pace, 60 an hour a minute.
    posts_per_message
        Most records in one Kafka message.
    namespace
        The posts go to the topic NAMESPACE.posts.
    """
    import asyncio
    import logging

    from streamer.cli.summary import console, show_input
    from streamer.readers.files import read_files
    from streamer.stream.kafka.producer import open_producer
    from streamer.stream.pace import paced

    if pace is not None and not pace > 0:
        raise UsageError("--pace must be more than 0")
    if posts_per_message < 1:
        raise UsageError("--posts-per-message must be 1 or more")
    namespace = StoreSettings(namespace=namespace).namespace
    logging.getLogger("aiokafka").setLevel(logging.CRITICAL)  # it logs each retry, and what lasts is raised

    async def produce() -> None:
        async with open_producer(kafka or KafkaSettings(), namespace) as producer:
            with read_files(files, reading) as read:
                read.name_rows_by_content()
                async for batch in paced(read.batches(_BATCH_RECORDS), pace):
                    await producer.send_records(batch, posts_per_message)
                show_input(read)
            console.print(f"Sent to {producer.names.posts}.")

    asyncio.run(produce())
