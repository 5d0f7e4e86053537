"""Posts chosen events to a URL, signed and retried as the Standard Webhooks specification has it."""

import asyncio
import base64
import hmac
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import NamedTuple, Self

import aiohttp
from msgspec import DecodeError, Struct, json

from streamer.errors import StreamerError
from streamer.jobs.webhook_settings import WebhookSettings, signing_keys

log = logging.getLogger(__name__)

RETRY_SECONDS = 24 * 3600
_FIRST_PAUSE_SECONDS = 0.5
_LONGEST_PAUSE_SECONDS = 60
_REQUEST_SECONDS = 10
_HOPELESS = {400, 413, 422}  # about this event, where any other status is about the receiver
_GONE = 410


class ReceiverGoneError(StreamerError):
    """The receiver wants no more events."""


class _Heading(Struct):
    event: str
    event_id: str
    size: int


class _Answer(NamedTuple):
    status: int | str
    """Or the kind of failure: its message would quote the URL, which is often a secret."""
    wait_seconds: float = 0


def signature(secret: str, event_id: str, timestamp: str, body: bytes) -> str:
    signed = f"{event_id}.{timestamp}.".encode() + body
    return " ".join(
        f"v1,{base64.b64encode(hmac.digest(key, signed, 'sha256')).decode()}" for key in signing_keys(secret)
    )


class WebhookSender:
    """`count` is told each outcome: delivered, failed, abandoned or gone."""

    def __init__(
        self,
        settings: WebhookSettings,
        count: Callable[[str], object] = lambda outcome: None,
        is_muted: Callable[[bytes], bool] = lambda body: False,
    ) -> None:
        self._settings = settings
        self._count = count
        self._is_muted = is_muted

    async def __aenter__(self) -> Self:
        self._session = aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=_REQUEST_SECONDS))
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._session.close()

    async def deliver(self, body: bytes, made_at: float) -> None:
        """An event as JSON, if it is chosen and not muted. Returns once it is delivered or given up."""
        if not (event_id := self._chosen(body)) or await asyncio.to_thread(self._is_muted, body):
            return
        pause = _FIRST_PAUSE_SECONDS
        while time.time() < made_at + RETRY_SECONDS:
            status, wait_seconds = await self._post(event_id, body)
            if isinstance(status, int) and 200 <= status < 300:
                self._count("delivered")
                return
            if status == _GONE:
                self._count("gone")
                raise ReceiverGoneError("the webhook answered 410 Gone, so it gets nothing more until a restart")
            self._count("failed")
            log.warning("the webhook answered event %s with %s", event_id, status)
            if status in _HOPELESS:
                break
            await asyncio.sleep(max(pause, wait_seconds))
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
        self._count("abandoned")
        log.error("giving up on the webhook for event %s", event_id)

    def _chosen(self, body: bytes) -> str | None:
        try:
            heading = json.decode(body, type=_Heading)
        except (DecodeError, UnicodeDecodeError):
            return None
        is_slight = heading.event == "grew" and heading.size < self._settings.webhook_min_size
        return heading.event_id if heading.event in self._settings.webhook_event and not is_slight else None

    async def _post(self, event_id: str, body: bytes) -> _Answer:
        timestamp, url = str(int(time.time())), self._settings.webhook or ""
        headers = {
            "content-type": "application/json",
            "webhook-id": event_id,
            "webhook-timestamp": timestamp,
            "webhook-signature": signature(self._settings.webhook_secret or "", event_id, timestamp, body),
        }
        try:
            async with self._session.post(url, data=body, headers=headers, allow_redirects=False) as reply:
                return _Answer(reply.status, retry_after(reply.headers.get("retry-after", "")))
        except (aiohttp.ClientError, OSError, ValueError) as error:
            return _Answer(type(error).__name__)


def retry_after(header: str) -> float:
    """In seconds, from a number of them or a date."""
    with suppress(ValueError, OverflowError):
        asked = int(header) if header.isdecimal() else parsedate_to_datetime(header).timestamp() - time.time()
        return min(max(0, asked), RETRY_SECONDS)
    return 0
