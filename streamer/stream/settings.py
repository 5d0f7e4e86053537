"""How Kafka is reached, and how a worker runs."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from streamer.errors import UsageError
from streamer.times import SECOND, parse_duration

Mechanism = Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"]

FIRST_METRICS_PORT = 9464
POSTS_PER_MESSAGE = 100
_ADDRESS = re.compile(r"(\[[0-9a-fA-F:]+\]|[\w.-]+)(:\d{1,5})?")


@dataclass(frozen=True, kw_only=True)
class KafkaSettings:
    kafka: str | None = None
    """HOST:PORT of a Kafka broker, or several with commas between."""
    partitions: int = 12
    """Partitions of each topic that has to be created. No more workers than this can share a topic."""
    kafka_tls: bool = False
    """Connect with TLS. A user, a CA or a certificate implies it."""
    kafka_ca: Path | None = None
    """PEM file of the authorities to trust, instead of the system's."""
    kafka_cert: Path | None = None
    """PEM file of a client certificate, and of its key unless --kafka-key is given."""
    kafka_key: Path | None = None
    """PEM file of the client certificate's key."""
    kafka_user: str | None = None
    """SASL user."""
    kafka_password: str | None = field(default=None, repr=False)
    """SASL password. Give it as a variable: other users can see a flag."""
    kafka_mechanism: Mechanism = "PLAIN"
    """SASL mechanism."""
    kafka_unencrypted_login: bool = False
    """Log in without TLS, for a SASL_PLAINTEXT listener."""

    def __post_init__(self) -> None:
        if self.kafka is not None and not all(map(_ADDRESS.fullmatch, self.servers)):
            raise UsageError("--kafka takes HOST:PORT, or several with commas between")
        if self.partitions < 1:
            raise UsageError("--partitions must be 1 or more")
        if bool(self.kafka_user) != bool(self.kafka_password):
            raise UsageError("--kafka-user and STREAMER_KAFKA_PASSWORD go together")
        if self.kafka_key and not self.kafka_cert:
            raise UsageError("--kafka-key needs --kafka-cert")

    @property
    def servers(self) -> list[str]:
        if self.kafka is None:
            raise UsageError("give a broker with --kafka HOST:PORT")
        return [server.strip().removeprefix("kafka://") for server in self.kafka.split(",")]

    @property
    def encrypted(self) -> bool:
        asked = self.kafka_tls or self.kafka_ca or self.kafka_cert
        return bool(asked or (self.kafka_user and not self.kafka_unencrypted_login))


@dataclass(frozen=True, kw_only=True)
class WorkerSettings:
    topic: tuple[str, ...] = ()
    """An existing Kafka topic to read instead of NAMESPACE.posts. Repeat it for several."""
    session_timeout: str = "20s"
    """How long Kafka waits for a silent worker before it hands its partitions to the others."""
    stall_timeout: str = "2m"
    """A worker that has lag, and makes no progress for this long without a known cause, exits."""
    idle_timeout: str = "15s"
    """A partition that is read to its end and gets nothing for this long no longer holds expiry back."""
    metrics_host: str = "127.0.0.1"
    """Interface of /healthz and /metrics."""
    metrics_port: int | None = None
    """Port of /healthz and /metrics (the first free one from 9464)."""
    log_format: Literal["plain", "json"] = "plain"
    """Lines for people, or one JSON object a line."""
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    """The least that is logged."""

    def __post_init__(self) -> None:
        for length in self.session_timeout, self.stall_timeout, self.idle_timeout:
            parse_duration(length)
        if not all(re.fullmatch(r"[A-Za-z0-9._-]{1,249}", name) for name in self.topic):
            raise UsageError("--topic takes a name of letters, digits, dots, dashes and underscores")
        if self.metrics_port is not None and not 0 <= self.metrics_port < 1 << 16:
            raise UsageError("--metrics-port must be from 0 to 65535")


def seconds(length: str) -> float:
    return parse_duration(length) / SECOND
