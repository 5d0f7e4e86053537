"""Bluesky's live Jetstream, resumed from its cursor after a drop."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Iterable
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode, urlsplit

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, InvalidStatus, InvalidURI, WebSocketException

from streamer.errors import StreamerError, UsageError
from streamer.readers.faults import FAULTS
from streamer.readers.messages import MessageReader
from streamer.readers.platforms.bluesky import POSTS, REPOSTS, Place, place_of
from streamer.readers.settings import ReadSettings
from streamer.records import Record, Rejected
from streamer.times import SECOND

PUBLIC_JETSTREAM = "wss://jetstream2.us-east.bsky.network/subscribe"

_OLDEST_KEPT = 10**15  # from here on a cursor is a time, which the server moves up to its oldest event
_USUAL_GAP_SECONDS = 60  # the servers behind one address do not stamp an event alike
_BATCH_EVENTS = 1_000
_BATCH_SECONDS = 0.25
_MAX_FRAME_BYTES = 2**24
_MAX_PAUSE_SECONDS = 30
_FIRST_CONNECTION_TRIES = 4

log = logging.getLogger(__name__)


class JetstreamBatch(NamedTuple):
    records: list[Record]
    rejected: list[Rejected]
    cursor: int | None
    """Save it once the records are safe. Resuming from it repeats the last event, which changes nothing."""
    skipped_seconds: float = 0
    """How much of the stream the server no longer had, just before this batch, if its events tell."""


async def follow_jetstream(
    url: str = PUBLIC_JETSTREAM,
    settings: ReadSettings | None = None,
    *,
    cursor: int | None = None,
    pause_seconds: float = 0.5,
) -> AsyncGenerator[JetstreamBatch, None]:
    """Batches without end. Raises StreamerError if the server refuses, or cannot be reached at the start."""
    reader = MessageReader(settings)
    failures, has_connected = 0, False
    last = None if cursor is None else Place(cursor, cursor if cursor >= _OLDEST_KEPT else None)
    while True:
        try:
            async with connect(_subscription(url, cursor), max_size=_MAX_FRAME_BYTES, close_timeout=1) as connection:
                has_connected, resumed_from = True, last
                while True:
                    frames = await _receive(connection)
                    skipped = 0.0
                    if resumed_from and (first := _first_place(frames)):
                        skipped, resumed_from = _report_gap(resumed_from, first), None
                    if (newest := _first_place(reversed(frames))) and newest.cursor != cursor:
                        failures, cursor, last = 0, newest.cursor, newest
                    yield JetstreamBatch(*_read_frames(frames, reader), cursor, skipped)
        except InvalidURI:
            raise UsageError("the Jetstream's address must begin with wss:// or ws://") from None
        except (WebSocketException, OSError) as error:
            failures += 1
            if _is_cursor_too_old(error) and cursor != _OLDEST_KEPT:
                log.warning("Jetstream no longer has the events after cursor %s; resuming from its oldest", cursor)
                cursor = _OLDEST_KEPT
            elif _is_refusal(error) or (not has_connected and failures >= _FIRST_CONNECTION_TRIES):
                raise StreamerError(f"cannot read the Jetstream at {urlsplit(url).hostname}: {error}") from None
            else:
                log.warning("Jetstream connection lost (%s); trying again", error)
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


async def _receive(connection: ClientConnection) -> list[bytes]:
    """Wait for one frame, then take what follows shortly. A drop shows at the next call, so that no frame is lost."""
    frames = [await connection.recv(decode=False)]
    with suppress(TimeoutError, ConnectionClosed):
        async with asyncio.timeout(_BATCH_SECONDS):
            while len(frames) < _BATCH_EVENTS:
                frames.append(await connection.recv(decode=False))
    return frames


def _read_frames(frames: list[bytes], reader: MessageReader) -> tuple[list[Record], list[Rejected]]:
    records: list[Record] = []
    rejected: list[Rejected] = []
    for frame in frames:
        good, bad = reader.read(frame)
        records += good
        rejected += bad
    return records, rejected


def _first_place(frames: Iterable[bytes]) -> Place | None:
    for frame in frames:
        with suppress(*FAULTS):
            if place := place_of(frame):
                return place
    return None


def _report_gap(asked: Place, first: Place) -> float:
    """A cursor is inclusive, so a server that begins later has moved it on, which it does without a word."""
    if asked.time is None or first.time is None:
        if asked.cursor + 1 < first.cursor < _OLDEST_KEPT:
            log.warning("Jetstream no longer has its events %s to %s: they are missing", asked.cursor, first.cursor)
        return 0
    seconds = (first.time - asked.time) / SECOND
    if first.cursor == asked.cursor or seconds <= _USUAL_GAP_SECONDS:
        return 0
    log.warning(
        "Jetstream no longer has %.0f minutes after the cursor: their posts and deletions are missing", seconds / 60
    )
    return seconds


def _is_cursor_too_old(error: Exception) -> bool:
    return isinstance(error, InvalidStatus) and b"CursorTooOld" in (error.response.body or b"")


def _is_refusal(error: Exception) -> bool:
    return isinstance(error, InvalidStatus) and error.response.status_code in (400, 401, 403, 404)
