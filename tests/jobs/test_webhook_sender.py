import asyncio
import time
from email.utils import formatdate

import pytest
from standardwebhooks import Webhook

from streamer.errors import UsageError
from streamer.jobs.webhook_settings import WebhookSettings
from streamer.jobs.webhooks import WebhookSender, retry_after, signature
from tests.support.receiver import receiving

EVENT = b'{"event": "watchlist", "event_id": "e1", "size": 1}'


def deliver(receiver, secret, count=lambda outcome: None):
    async def run():
        async with WebhookSender(WebhookSettings(webhook=receiver.url, webhook_secret=secret), count) as sender:
            await sender.deliver(EVENT, time.time())

    asyncio.run(run())


def test_the_signature_is_that_of_the_standards_test_vector():
    signed = signature(
        "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw", "msg_p5jXN8AQM9LWM0D4loKWxJek", "1614265330", b'{"test": 2432232314}'
    )
    assert signed == "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="


@pytest.mark.parametrize(
    "secret", ["whsec_c2VjcmV0IGZvciB0ZXN0cw==", "0123456789abcdef" * 3, "a-key-for-the-tests-only"]
)
def test_the_standards_verifier_accepts_every_secret_that_we_do(secret):
    with receiving(204) as receiver:
        deliver(receiver, secret)
    ((_, headers, body),) = receiver.requests
    for key in [secret] if secret.startswith("whsec_") else [secret, secret.encode()]:
        assert Webhook(key).verify(body, dict(headers))["event_id"] == "e1"


@pytest.mark.parametrize("secret", ["seventeen0letters", "ключ-ключ-ключ-ключ", "!?" * 10])
def test_a_secret_that_verifiers_cannot_read_is_refused(secret):
    with pytest.raises(UsageError, match="whsec_"):
        WebhookSettings(webhook="https://receiver.example", webhook_secret=secret)


def test_a_retry_comes_no_sooner_than_the_receiver_asks():
    def count(outcome):
        times[outcome], receiver.status = time.monotonic(), 204

    times = {}
    with receiving(429) as receiver:
        receiver.headers = {"Retry-After": "2"}
        deliver(receiver, "0123456789abcdef", count)
    assert times["delivered"] - times["failed"] >= 1.99


def test_retry_after_is_seconds_or_a_date_and_nothing_else():
    assert 3000 < retry_after(formatdate(time.time() + 3600, usegmt=True)) <= 3600
    assert [retry_after(header) for header in ("7", "", "soon", "-5", "9" * 400)] == [7, 0, 0, 0, 24 * 3600]
