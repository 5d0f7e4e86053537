"""A process that traces the batches on its standard input, and so ends when its job does."""

import gc
import sys
from contextlib import suppress
from typing import IO, Any

from msgspec import Struct, msgpack

from streamer.copies.outcome import Outcome
from streamer.copies.posts.batch import Batch
from streamer.copies.tracer import Tracer
from streamer.copies.warm_up import warm_up
from streamer.errors import StreamerError
from streamer.records import Post
from streamer.store.line import Ticket, TicketLostError
from streamer.store.settings import StoreSettings
from streamer.store.store import Store

_LENGTH_BYTES = 8


class Errand(Struct, array_like=True):
    posts: list[Post]
    after: int
    ticket: int
    token: str
    watermark: int | None


def send(pipe: IO[bytes], message: object) -> None:
    packed = msgpack.encode(message)
    pipe.write(len(packed).to_bytes(_LENGTH_BYTES))
    pipe.write(packed)
    pipe.flush()


def receive(pipe: IO[bytes], kind: Any) -> Any:
    length = int.from_bytes(pipe.read(_LENGTH_BYTES))
    if not length or len(packed := pipe.read(length)) < length:
        raise EOFError
    return msgpack.decode(packed, type=kind)


def trace(tracer: Tracer, batch: Batch, ticket: Ticket, watermark: int | None) -> Outcome:
    """A job that was suspended, as when a laptop sleeps, has lost its place in the line, and takes a new one."""
    while True:
        try:
            return tracer.trace(batch, ticket, watermark)
        except TicketLostError:
            with suppress(TicketLostError):
                tracer.process([])  # any commit clears the lost ticket away, so that the next try starts afresh
            ticket = tracer.store.line.take()


def main() -> None:
    gc.set_threshold(1_000_000)
    warm_up()
    settings, keeps_authors = receive(sys.stdin.buffer, tuple[StoreSettings, bool])
    tracer = Tracer(Store(settings.redis, settings, None))
    tracer.store.keeps_feed, tracer.store.keeps_authors = False, keeps_authors
    send(sys.stdout.buffer, True)
    while True:
        errand: Errand = receive(sys.stdin.buffer, Errand)
        batch = Batch(errand.posts, tracer.reader, errand.after)
        try:
            ticket = Ticket(tracer.store.line, errand.ticket, errand.token)
            send(sys.stdout.buffer, trace(tracer, batch, ticket, errand.watermark))
        except StreamerError as error:
            send(sys.stdout.buffer, str(error))


if __name__ == "__main__":
    with suppress(EOFError, BrokenPipeError, StreamerError):
        main()
