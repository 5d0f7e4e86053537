"""Bluesky's live Jetstream, resumed from its cursor after a drop."""

import asyncio
import logging
from collections.abc import AsyncGenerator
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode, urlsplit

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, InvalidStatus, InvalidURI, WebSocketException

from streamer.errors import StreamerError, UsageError
from streamer.readers.faults import FAULTS
from streamer.readers.messages import MessageReader
from streamer.readers.platforms.bluesky import POSTS, REPOSTS, cursor_of
from streamer.readers.settings import ReadSettings
from streamer.records import Record, Rejected

PUBLIC_JETSTREAM = "wss://jetstream2.us-east.bsky.network/subscribe"

_OLDEST_KEPT = 10**15  # from here on a cursor is a time, which the server moves up to its oldest event
_MAX_FRAME_BYTES = 2**24
_MAX_PAUSE_SECONDS = 30
_FIRST_CONNECTION_TRIES = 4

_log = logging.getLogger(__name__)


class JetstreamBatch(NamedTuple):
    records: list[Record]
    rejected: list[Rejected]
    cursor: int | None
    """Save it once the records are safe. Resuming from it repeats the last event, which changes nothing."""
    skipped_seconds: float = 0
    """How much of the stream the server no longer had, just before this batch."""


async def follow_jetstream(
    url: str = PUBLIC_JETSTREAM,
    settings: ReadSettings | None = None,
    *,
    cursor: int | None = None,
    batch_events: int = 1_000,
    batch_seconds: float = 0.25,
    pause_seconds: float = 0.5,
) -> AsyncGenerator[JetstreamBatch, None]:
    """Batches without end. Raises StreamerError if the server refuses, or cannot be reached at the start."""
    reader = MessageReader(settings)
    failures, has_connected = 0, False
    while True:
        try:
            async with connect(_subscription(url, cursor), max_size=_MAX_FRAME_BYTES, close_timeout=1) as connection:
                has_connected = True
                while True:
                    batch = _read_frames(await _receive(connection, batch_events, batch_seconds), reader, cursor)
                    failures = failures if batch.cursor == cursor else 0
                    cursor = batch.cursor
                    yield batch
        except InvalidURI:
            raise UsageError("the Jetstream's address must begin with wss:// or ws://") from None
        except (WebSocketException, OSError) as error:
            failures += 1
            if _is_cursor_too_old(error) and cursor != _OLDEST_KEPT:
                _log.warning("Jetstream no longer has the events after cursor %s; resuming from its oldest", cursor)
                cursor = _OLDEST_KEPT
            elif _is_refusal(error) or (not has_connected and failures >= _FIRST_CONNECTION_TRIES):
                raise StreamerError(f"cannot read the Jetstream at {urlsplit(url).hostname}: {error}") from None
            else:
                _log.warning("Jetstream connection lost (%s); trying again", error)
        await asyncio.sleep(min(pause_seconds * 2 ** min(failures - 1, 16), _MAX_PAUSE_SECONDS))


def _subscription(url: str, cursor: int | None) -> str:
    """The two wire formats name the filter differently, and the second refuses the name of the first."""
    parts = urlsplit(url)
    query = [(name, value) for name, value in parse_qsl(parts.query) if name != "cursor" or cursor is None]
    filter_name = "collections" if parts.path.endswith("subscribeEvents") else "wantedCollections"
    if filter_name not in dict(query):
        query += [(filter_name, POSTS), (filter_name, REPOSTS)]
    if cursor is not None:
        query.append(("cursor", str(cursor)))
    return parts._replace(query=urlencode(query)).geturl()


async def _receive(connection: ClientConnection, most: int, seconds: float) -> list[bytes]:
    """Wait for one frame, then take what follows shortly. A drop shows at the next call, so that no frame is lost."""
    frames = [await connection.recv(decode=False)]
    with suppress(TimeoutError, ConnectionClosed):
        async with asyncio.timeout(seconds):
            while len(frames) < most:
                frames.append(await connection.recv(decode=False))
    return frames


def _read_frames(frames: list[bytes], reader: MessageReader, cursor: int | None) -> JetstreamBatch:
    records: list[Record] = []
    rejected: list[Rejected] = []
    for frame in frames:
        good, bad = reader.read(frame)
        records += good
        rejected += bad
    for frame in reversed(frames):
        with suppress(*FAULTS):
            if (position := cursor_of(frame)) is not None:
                return JetstreamBatch(records, rejected, position)
    return JetstreamBatch(records, rejected, cursor)


def _is_cursor_too_old(error: Exception) -> bool:
    return isinstance(error, InvalidStatus) and b"CursorTooOld" in (error.response.body or b"")


def _is_refusal(error: Exception) -> bool:
    return isinstance(error, InvalidStatus) and error.response.status_code in (400, 401, 403, 404)
