import os
import signal
import subprocess
import uuid

import httpx
import pytest

from streamer.copies.tracer import Tracer
from streamer.errors import StreamerError
from streamer.jobs.live import LiveJob
from streamer.records import Post
from streamer.store.handover import WORKERS
from streamer.store.keys import digest
from streamer.topics.queries import list_topics
from streamer.topics.settings import TopicSettings
from streamer.web.chores import ServerJob
from streamer.web.server import Server
from streamer.web.settings import ServeSettings
from tests.readers.invented import NOON, commit, jetstream_v1
from tests.support.commands import streamer
from tests.support.jetstream import following, jetstream
from tests.support.posts import CURE, DAM, VOTE, post
from tests.support.redis_servers import free_port, wait_until
from tests.support.stories import STRIKE, Writer, in_order


def test_posts_without_a_time_keep_their_order_of_arrival(tracer):
    with LiveJob(tracer) as job:
        (event,) = job.process([Post("z-first", DAM), Post("a", DAM)]).copies
    assert (event.post_id, event.created_at is not None) == ("a", True)


def test_old_posts_expire_as_the_stream_moves_on(new_store):
    store = new_store(retention="1h")
    with LiveJob(Tracer(store)) as job:
        job.consume([[post(1, DAM)], [post(2, VOTE, 9000), post(3, CURE, 9001)]])
        wait_until(lambda: store.view().post(digest("1")) is None)
    assert store.counts()["posts"] == 2


def test_the_clock_of_a_store_that_workers_keep_is_left_to_them(tracer):
    tracer.store.keep_outbox()
    tracer.store.connection.call("SET", tracer.store.keys.lease(WORKERS), "a worker")
    with LiveJob(tracer) as job:
        job.process([Post("1", DAM), Post("2", VOTE)])
    assert (tracer.store.counts()["posts"], tracer.store.state().clock) == (2, None)


def test_topics_emerge_in_the_background(tracer):
    writer = Writer()
    with LiveJob(tracer) as job:
        job.process(in_order(writer.chatter(600, 0, 21), writer.story(STRIKE, 80, 20, 21)))
        assert wait_until(lambda: list_topics(tracer.store))[0].terms[0] in STRIKE


def chore_processes():
    listing = subprocess.run(["ps", "-A", "-o", "pid,ppid,args"], capture_output=True, text=True, check=True).stdout
    rows = [line.split() for line in listing.splitlines() if line.endswith("streamer.web.chores")]
    return [int(row[0]) for row in rows if int(row[1]) == os.getpid()]


def test_a_servers_topics_and_look_back_go_on_in_a_process_that_is_replaced_if_it_dies(tracer, caplog):
    writer = Writer()
    with ServerJob(tracer) as job:
        job.process([post("old", CURE), *in_order(writer.chatter(600, 0, 21), writer.story(STRIKE, 80, 20, 21))])
        assert wait_until(lambda: list_topics(tracer.store))[0].terms[0] in STRIKE
        os.kill(*chore_processes(), signal.SIGKILL)
        tracer.watchlist.add(CURE)
        wait_until(lambda: tracer.watchlist.look_back.progress() is None)
        assert tracer.store.view().post(digest("old")).watched
    assert "their process failed" in caplog.text
    assert not chore_processes()


def test_a_feed_that_fails_stops_the_server_with_its_reason(tracer):
    def feed():
        yield [post(1, DAM)]
        raise StreamerError("the source refused")

    with pytest.raises(StreamerError, match="the source refused"):
        Server(tracer, ServeSettings(port=0), TopicSettings()).run(feed())
    assert tracer.store.counts()["posts"] == 1


def test_follow_fills_the_store_and_resumes_from_its_cursor_with_the_dashboard(redis_url, new_store):
    namespace, port = f"follow-{uuid.uuid4().hex[:8]}", free_port()
    store, where = new_store(namespace=namespace), ("--redis", redis_url, "--namespace", namespace)
    changes = [commit("k1", text=DAM), commit("k2", text=CURE), commit("k2", "delete"), commit("k3", text=DAM)]
    events = [jetstream_v1(change, NOON + number) for number, change in enumerate(changes)]
    sent = events[:2]
    with jetstream(sent) as server:
        with following(server.url, *where):
            wait_until(lambda: store.counts().get("posts") == 2)
        sent += events[2:]
        with following(server.url, *where, "--serve", "--port", port):
            wait_until(lambda: store.counts().get("repeats"))
            totals = httpx.get(f"http://127.0.0.1:{port}/api/status", timeout=60, trust_env=False).json()["totals"]
    assert server.cursors == [0, NOON + 1]
    assert (totals["posts"], totals["copies"]) == (2, 0)


def test_commands_refuse_settings_that_would_leak_or_lose_posts():
    assert "needs a token" in streamer("serve", "--host", "0.0.0.0", status=2).stderr
    assert "--serve" in streamer("follow", "bluesky", "--jetstream", "ws://127.0.0.1:1", status=2).stderr
