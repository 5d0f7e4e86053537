import asyncio
import json
import socket
from contextlib import aclosing
from urllib.parse import parse_qs, urlsplit

import pytest
from websockets.asyncio.server import serve

from streamer.errors import StreamerError
from streamer.readers.jetstream_live import follow_jetstream
from streamer.records import Delete
from tests.readers.invented import NOON, commit, jetstream_v1, jetstream_v2
from tests.support.redis_servers import PATIENCE_SECONDS

CHANGES = [commit("k1", text="one"), commit("k2", text="two"), commit("k3", text="three"), commit("k1", "delete")]
V2_PATH = "/xrpc/network.bsky.jetstream.subscribeEvents"


@pytest.fixture(autouse=True)
def _no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


def follow(events, path, *, cursor=None, refuse=lambda connection, query: None):
    """Follow a local server that drops each connection after two events, until the deletion has come."""
    queries = []

    def check(connection, request):
        queries.append(parse_qs(urlsplit(request.path).query))
        return refuse(connection, queries[-1])

    async def send(connection):
        start = int(queries[-1].get("cursor", [0])[0]) % 10**15
        await connection.send("{broken")
        for position in [position for position in events if position % 10**15 >= start][:2]:
            await connection.send(json.dumps(events[position]))
        connection.transport.close()

    async def run():
        batches = []
        async with serve(send, "127.0.0.1", 0, process_request=check) as server, asyncio.timeout(PATIENCE_SECONDS):
            url = f"ws://127.0.0.1:{server.sockets[0].getsockname()[1]}{path}"
            async with aclosing(follow_jetstream(url, cursor=cursor, pause_seconds=0.001)) as stream:
                async for batch in stream:
                    batches.append(batch)
                    if batch.cursor == max(events):
                        break
        return batches

    return asyncio.run(run()), queries


V1 = {NOON + number: jetstream_v1(change, NOON + number) for number, change in enumerate(CHANGES)}
V2 = {number: jetstream_v2(change, number) for number, change in enumerate(CHANGES, 1)}


@pytest.mark.parametrize(
    ("events", "path", "filter_name"), [(V1, "/subscribe", "wantedCollections"), (V2, V2_PATH, "collections")]
)
def test_resumes_from_its_cursor_after_each_drop(events, path, filter_name):
    batches, queries = follow(events, path)
    *posts, deletion = (record for batch in batches for record in batch.records)
    assert [post.text for post in posts] == ["one", "two", "two", "three", "three"]
    assert deletion == Delete(posts[0].id)
    assert sum(len(batch.rejected) for batch in batches) == 3
    assert [query.get("cursor") for query in queries] == [None, *([str(position)] for position in list(events)[1:3])]
    assert queries[0] == {filter_name: ["app.bsky.feed.post", "app.bsky.feed.repost"]}


def test_a_cursor_that_is_too_old_resumes_from_the_oldest_event(caplog):
    def refuse(connection, query):
        return connection.respond(400, '{"error": "CursorTooOld"}') if query["cursor"] == ["0"] else None

    batches, _ = follow(V2, V2_PATH, cursor=0, refuse=refuse)
    assert next(record for batch in batches for record in batch.records).text == "one"
    assert "no longer has" in caplog.text


def test_a_cursor_that_the_server_moves_on_without_a_word_is_reported(caplog):
    batches, _ = follow(V1, "/subscribe", cursor=NOON)
    assert (sum(batch.skipped_seconds for batch in batches), "missing" in caplog.text) == (0, False)
    batches, _ = follow(V1, "/subscribe", cursor=NOON - 7_200 * 10**6)
    assert sum(batch.skipped_seconds for batch in batches) == 7_200
    assert "120 minutes" in caplog.text


def test_a_busy_server_is_tried_again_and_a_refusal_is_final():
    answers = iter([503, 429])
    batches, _ = follow(
        V2, V2_PATH, refuse=lambda connection, _: (code := next(answers, None)) and connection.respond(code, "")
    )
    assert batches[-1].cursor == 4
    with pytest.raises(StreamerError, match="404"):
        follow(V2, "/nowhere", refuse=lambda connection, _: connection.respond(404, ""))


def test_a_server_that_was_never_reached_is_an_error():
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        stream = follow_jetstream(f"ws://127.0.0.1:{silent.getsockname()[1]}/subscribe", pause_seconds=0.001)
        with pytest.raises(StreamerError, match="cannot read the Jetstream"):
            asyncio.run(stream.__anext__())
