import json

import pytest
from standardwebhooks import Webhook

from tests.support.posts import DAM, VOTE, post
from tests.support.receiver import receiving
from tests.support.redis_servers import wait_until

SECRET = "a-key-for-the-tests-only"


@pytest.fixture
def receiver():
    with receiving(503) as server:
        yield server


def test_a_failing_receiver_holds_nothing_up_and_gets_its_events_even_from_another_worker(pipeline, receiver):
    hook = {"webhook": f"{receiver.url}/token-Zq81", "webhook_secret": SECRET}
    first = pipeline.start_doomed(**hook).ready()
    pipeline.tracer.watchlist.add(VOTE, "known")
    pipeline.send([post(number, DAM, number) for number in range(20)] + [post("hit", VOTE, 30)], 0)
    wait_until(lambda: len(receiver.requests) >= 2, what="a retry")
    pipeline.send([post("late", DAM, 40)], 0)
    pipeline.assert_like_a_clean_run()
    assert first.get("/healthz")[0] == 200 and first.metric("streamer_webhooks_total", outcome="failed")
    first.kill()

    receiver.status = 204
    pipeline.start(**hook).ready()

    def accepted():
        return [json.loads(body) for status, _, body in receiver.requests if status == 204]

    wait_until(lambda: {event["event"] for event in accepted()} == {"grew", "watchlist", "alert"})
    assert all(event["size"] >= 16 for event in accepted() if event["event"] == "grew")
    for _, headers, body in receiver.requests:
        assert headers["webhook-id"] == json.loads(body)["event_id"]
        Webhook(SECRET).verify(body, dict(headers))
    assert "with 503" in first.log and "Zq81" not in first.log and SECRET not in first.log


def test_a_receiver_that_is_gone_gets_nothing_more_and_the_worker_goes_on(pipeline, receiver):
    receiver.status = 410
    worker = pipeline.start(webhook=receiver.url, webhook_secret=SECRET)
    pipeline.send([post(number, DAM, number) for number in range(20)], 0)
    worker.says("410 Gone")
    pipeline.send([post(number, DAM, number) for number in range(20, 70)], 0)
    pipeline.assert_like_a_clean_run()
    assert len(receiver.requests) == worker.metric("streamer_webhooks_total", outcome="gone") == 1
