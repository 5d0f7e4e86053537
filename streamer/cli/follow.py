"""`streamer follow`: a platform's live stream."""

import sys
from contextlib import nullcontext, suppress
from typing import Literal

from streamer.cli.live import KafkaOptions, log_to_terminal
from streamer.cli.options import (
    CoordinationOptions,
    MeaningOptions,
    ReadOptions,
    ServeOptions,
    StoreOptions,
    TopicOptions,
    TraceOptions,
)
from streamer.errors import UsageError
from streamer.store.settings import StoreSettings
from streamer.topics.settings import TopicSettings
from streamer.web.settings import ServeSettings


def follow(
    platform: Literal["bluesky"],
    /,
    *,
    serve: bool = False,
    jetstream: str | None = None,
    cursor: int | None = None,
    kafka: KafkaOptions = None,
    serving: ServeOptions = None,
    store: StoreOptions = None,
    tracing: TraceOptions = None,
    coordination: CoordinationOptions = None,
    clustering: TopicOptions = None,
    reading: ReadOptions = None,
    meaning: MeaningOptions = None,
) -> None:
    """Read a platform's live stream into Kafka, with --kafka, or else into the store.

    Parameters
    ----------
    platform
        The platform to follow.
    serve
        Show the stream in the dashboard.
    jetstream
        WebSocket URL of a Jetstream server (Bluesky's public one).
    cursor
        Start from this Jetstream cursor, instead of where the store left off, or now.
    """
    import asyncio
    import signal

    from streamer.copies.tracer import Tracer
    from streamer.jobs.following import deliveries
    from streamer.jobs.live import LiveJob
    from streamer.jobs.opening import open_store
    from streamer.readers.jetstream_live import PUBLIC_JETSTREAM

    url, store = jetstream or PUBLIC_JETSTREAM, store or StoreSettings()
    lasting = bool(store.redis or store.data)
    if kafka and kafka.kafka and serve:
        raise UsageError("with --kafka the workers fill the store: show it with `streamer serve --redis URL`")
    if not (lasting or serve or (kafka and kafka.kafka)):
        raise UsageError("say where the posts should go: --serve, --data DIR, --redis URL or --kafka HOST:PORT")
    log_to_terminal()
    print(f"Following {platform}. Ctrl-C stops.", file=sys.stderr)

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        if kafka and kafka.kafka:
            from streamer.stream.forwarding import forward

            with open_store(store, default_retention=None) if lasting else nullcontext() as keeper:
                asyncio.run(forward(kafka, keeper, store.namespace, url, reading, cursor))
            return
        with open_store(store) as opened:
            tracer, feed = Tracer(opened, tracing), deliveries(opened, url, reading, cursor)
            if serve:
                from streamer.web import server

                where = serving or ServeSettings()
                server.serve(
                    tracer,
                    where,
                    clustering or TopicSettings(),
                    feed,
                    reading=reading,
                    coordination=coordination,
                    meaning=meaning,
                )
            else:
                with LiveJob(tracer, clustering, meaning) as job:
                    job.consume(feed)
