"""Log lines on standard error, plain or JSON."""

import json
import logging
from collections.abc import Iterable
from datetime import UTC, datetime

from streamer.stream.settings import WorkerSettings

_SHORTEST_MASKED = 4  # masking anything shorter would garble the line, and so give the secret away


class _Formatter(logging.Formatter):
    def __init__(self, as_json: bool, secrets: Iterable[str | None]) -> None:
        super().__init__()
        self._as_json = as_json
        self._secrets = [secret for secret in secrets if secret and len(secret) >= _SHORTEST_MASKED]

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        message = super().format(record)
        for secret in self._secrets:  # we log none, but cannot answer for every library's errors
            message = message.replace(secret, "***")
        if self._as_json:
            return json.dumps(
                {"time": time, "level": record.levelname.lower(), "logger": record.name, "message": message}
            )
        return f"{time} {record.levelname:<7} {message}"


def configure_logging(settings: WorkerSettings, secrets: Iterable[str | None]) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(settings.log_format == "json", secrets))
    debugging = settings.log_level == "debug"
    # The libraries never log at debug level: they would print posts and login frames.
    logging.basicConfig(handlers=[handler], level=logging.INFO if debugging else logging.ERROR, force=True)
    logging.captureWarnings(True)
    logging.getLogger("streamer").setLevel(settings.log_level.upper())
    if not debugging:
        logging.getLogger("aiokafka").setLevel(logging.CRITICAL)  # ten lines a second while a broker is away
