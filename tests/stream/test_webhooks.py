import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from streamer.stream.webhooks import signature
from tests.support.posts import DAM, VOTE, post
from tests.support.redis_servers import wait_until

SECRET = "a-key-for-the-tests-only"


@pytest.fixture
def receiver():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            status = server.status
            server.requests.append((status, self.headers, self.rfile.read(int(self.headers["content-length"]))))
            self.send_response(status)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.status, server.requests = 503, []
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


def test_the_signature_is_that_of_the_standard_webhooks_test_vector():
    signed = signature(
        "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw", "msg_p5jXN8AQM9LWM0D4loKWxJek", "1614265330", b'{"test": 2432232314}'
    )
    assert signed == "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="


def test_a_failing_receiver_holds_nothing_up_and_gets_its_events_even_from_another_worker(pipeline, receiver):
    hook = {"webhook": f"http://127.0.0.1:{receiver.server_port}/token-Zq81", "webhook_secret": SECRET}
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

    wait_until(lambda: {event["event"] for event in accepted()} == {"grew", "watchlist"})
    assert all(event["size"] >= 16 for event in accepted() if event["event"] == "grew")
    for _, headers, body in receiver.requests:
        assert headers["webhook-id"] == json.loads(body)["event_id"]
        assert headers["webhook-signature"] == signature(
            SECRET, headers["webhook-id"], headers["webhook-timestamp"], body
        )
    assert "with 503" in first.log and "Zq81" not in first.log and SECRET not in first.log
