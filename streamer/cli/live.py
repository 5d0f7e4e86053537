"""What the commands on a live store or on Kafka share. File commands start sooner without it."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from streamer.errors import UsageError
from streamer.jobs.webhook_settings import WebhookSettings
from streamer.review.settings import ReviewSettings
from streamer.store.settings import StoreSettings
from streamer.stream.settings import KafkaSettings

if TYPE_CHECKING:
    from streamer.store.store import Store

KafkaOptions = Annotated[KafkaSettings | None, Parameter(name="*", group="Kafka")]
WebhookOptions = Annotated[WebhookSettings | None, Parameter(name="*", group="Webhooks")]
ReviewOptions = Annotated[ReviewSettings | None, Parameter(name="*", group="Desk")]


def log_to_terminal() -> None:
    logging.basicConfig(format="streamer: %(message)s")
    logging.getLogger("streamer").setLevel(logging.INFO)
    logging.getLogger("aiokafka").setLevel(logging.CRITICAL)


@contextmanager
def lasting_store(settings: StoreSettings | None) -> Iterator["Store"]:
    from streamer.jobs.opening import open_store

    if not settings or not (settings.redis or settings.data):
        raise UsageError("this needs a store that lasts: give --redis URL or --data DIR")
    with open_store(settings, default_retention=None) as store:
        yield store
