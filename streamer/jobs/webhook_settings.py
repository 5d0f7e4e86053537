"""Where events are posted, and which."""

import base64
from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import urlsplit

from streamer.errors import UsageError

EventName = Literal[
    "emerged", "updated", "merged", "split", "faded", "grew", "rerooted", "watchlist", "group", "alert", "decision"
]

_PREFIX = "whsec_"
_SHORTEST_SECRET = 16
_SHORTEST_KEY_BYTES = 8


@dataclass(frozen=True, kw_only=True)
class WebhookSettings:
    webhook: str | None = field(default=None, repr=False)
    """URL to which chosen events are posted."""
    webhook_secret: str | None = field(default=None, repr=False)
    """Key that signs each delivery: whsec_ and at least 16 characters of Base64."""
    webhook_event: tuple[EventName, ...] = ("emerged", "grew", "watchlist", "group", "alert", "decision")
    """An event to deliver. Repeat it for several."""
    webhook_min_size: int = 16
    """A cascade's growth is delivered from this many posts on."""

    def __post_init__(self) -> None:
        if self.webhook is None:
            return
        if not _is_http(self.webhook):
            raise UsageError("--webhook takes an http:// or https:// URL")
        secret = self.webhook_secret or ""
        if len(secret) < _SHORTEST_SECRET or len(_decoded(secret)) < _SHORTEST_KEY_BYTES:
            raise UsageError(
                f"--webhook needs STREAMER_WEBHOOK_SECRET, of at least {_SHORTEST_SECRET} characters that the"
                " standard's verifiers can read as Base64, such as whsec_$(openssl rand -base64 24)"
            )


def signing_keys(secret: str) -> list[bytes]:
    """Verifiers read any secret as Base64. One without the prefix may also be given to them as a raw key."""
    return [_decoded(secret)] if secret.startswith(_PREFIX) else [_decoded(secret), secret.encode()]


def _decoded(secret: str) -> bytes:
    try:
        return base64.b64decode(secret.removeprefix(_PREFIX) + "==")
    except ValueError:
        return b""


def _is_http(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
