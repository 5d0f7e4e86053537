import json
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from streamer.review.tokens import Tokens
from tests.support.crowds import crowd
from tests.support.kafka_workers import STREAMER
from tests.support.posts import DAM, VOTE
from tests.support.receiver import receiving
from tests.support.redis_servers import wait_until
from tests.web.browsing import expect
from tests.web.conftest import browser

__all__ = ["browser"]


@contextmanager
def dashboard(pipeline):
    command = [*STREAMER, "serve", "--port", "0", "--redis", pipeline.url, "--namespace", pipeline.namespace]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield next(found[0] for line in server.stderr if (found := re.search(r"http://[\d.:]+", line)))
        finally:
            server.terminate()


def aside(work, *arguments):
    """Playwright's event loop is in the way of the Kafka client's."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(work, *arguments).result()


def test_a_review_in_a_browser_with_kafka_workers_on_a_redis_cluster(pipeline_on, cluster_nodes, browser):
    pipeline = aside(pipeline_on, cluster_nodes[0].url)
    with receiving(204) as receiver, browser.new_context() as context:
        hook = {"webhook": receiver.url, "webhook_secret": "a-key-for-the-tests-only", "alert_accounts": 12}
        for worker in [pipeline.start(**hook) for _ in range(2)]:
            worker.ready()

        def delivered(name):
            events = (json.loads(body) for _, _, body in receiver.requests)
            return {event["event_id"]: event for event in events if event["event"] == name}

        aside(pipeline.send, crowd(DAM, 12))
        (alert,) = wait_until(lambda: delivered("alert"), what="the workers' own alert").values()
        token = Tokens(pipeline.tracer.store).add("ada", "moderator")

        with dashboard(pipeline) as address:
            page = context.new_page()
            page.goto(f"{address}#/desk")
            page.get_by_label("Token").fill(token)
            page.keyboard.press("Enter")
            expect(page.get_by_label("Chosen alert")).to_contain_text("12 accounts carried this passage")
            aside(pipeline.send, [*crowd(DAM, 20, "b", 100), *crowd(VOTE, 40, "c", 100)])
            expect(page.get_by_role("list", name="Alerts").get_by_role("listitem")).to_contain_text([VOTE, DAM])
            expect(page.get_by_label("Chosen alert")).to_contain_text("32 accounts carried this passage")
            page.keyboard.press("c")
            expect(page.get_by_role("link", name="Confirmed 1")).to_be_visible()
            (decision,) = wait_until(lambda: delivered("decision"), what="the decision's webhook").values()
        assert (decision["alert_id"], decision["status"], decision["by"]) == (alert["alert_id"], "confirmed", "ada")
        assert len(delivered("alert")) == 2
    assert decision in aside(pipeline.kafka.events, pipeline.names.alerts)
