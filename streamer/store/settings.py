"""Where the store is, and how long it keeps posts."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from streamer.errors import UsageError
from streamer.times import parse_duration

UNLIMITED = "unlimited"


@dataclass(frozen=True, kw_only=True)
class StoreSettings:
    redis: str | None = field(default=None, repr=False)
    """URL of a Redis server, of nodes of a cluster, or of Sentinels. Without it, a private server is started."""
    data: Path | None = None
    """Folder in which the private server keeps its data between runs."""
    namespace: str = "streamer"
    """Prefix of every Redis key, the Kafka topics and the consumer group."""
    retention: str | None = None
    """How long posts are kept, by their own time: 12h, 7d, unlimited. A new store gets 7d, or unlimited from files."""
    confirm_retention: bool = False
    """Agree to a --retention shorter than the store's, and so to the loss of its older posts."""
    shards: int | None = None
    """Parts that a new store is split into (12). A cluster spreads them over its nodes."""

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}", self.namespace):
            raise UsageError("--namespace takes up to 100 letters, digits, dots, dashes and underscores")
        if self.redis and self.data:
            raise UsageError("--data is for the private server, so it cannot go with --redis")
        if self.shards is not None and not 1 <= self.shards <= 256:
            raise UsageError("--shards must be from 1 to 256")
        if self.retention not in (None, UNLIMITED):
            parse_duration(self.retention)
