import gzip
import os

import pytest

from streamer.records import Delete
from streamer.times import SECOND
from tests.support.commands import json_lines, streamer, write_records
from tests.support.posts import CURE, DAM, START, VOTE, gibberish, post
from tests.support.redis_servers import RedisServer


def links(done):
    return [(event["post_id"], event["matches"][0]["source_id"]) for event in json_lines(done.stdout)]


def test_an_event_has_the_documented_form_whatever_the_order_of_the_file(tmp_path):
    path = write_records(tmp_path / "posts.jsonl", [post(2, f"Wow: {DAM}", 95, "bo"), post(1, DAM, 0, "ana")])
    (tmp_path / "posts.jsonl.gz").write_bytes(gzip.compress(path.read_bytes() + b"{broken\n"))
    done = streamer("trace", tmp_path / "posts.jsonl.gz")
    (event,) = json_lines(done.stdout)
    (match,) = event.pop("matches")
    assert event == {
        "post_id": "2",
        "author": "bo",
        "created_at": "2024-03-01T00:01:35Z",
        "revision": 0,
        "kind": "near",
        "coverage": 0.94,
    }
    assert match.pop("score") > 0
    assert match.pop("cascade_id")
    assert match == {
        **{"source_id": "1", "source_author": "ana", "origin_id": "1", "lag_seconds": 95.0, "same_author": False},
        **{"start": 5, "end": 5 + len(DAM), "source_start": 0, "source_end": len(DAM)},
        **{"source_is_repost": False, "disputes": False},
    }
    assert "1 record rejected" in done.stderr
    assert "line 3" in done.stderr


def test_only_final_events_are_printed_in_time_order(tmp_path):
    records = [
        *(post(number, text, number) for number, text in enumerate([DAM, DAM, DAM, VOTE, VOTE, CURE, CURE])),
        post(0, VOTE, 0, edited_at=START + 60 * SECOND),
        Delete("5"),
    ]
    done = streamer("trace", "-", input=write_records(tmp_path / "posts.jsonl", records).read_text())
    assert links(done) == [("2", "1"), ("4", "3"), ("0", "3")]


def test_exact_and_edited_copies_are_printed_in_time_order(tmp_path):
    texts = [DAM, DAM, f"wow {DAM}", DAM, f"{DAM} omg"]
    path = write_records(tmp_path / "posts.jsonl", [post(number, text, number) for number, text in enumerate(texts)])
    assert [post_id for post_id, _ in links(streamer("trace", path))] == ["1", "2", "3", "4"]


def test_with_a_retention_old_posts_are_no_sources_but_their_copies_are_still_printed(tmp_path):
    day = 86_400
    records = [
        post(1, DAM),
        post(2, DAM, 60),
        post(3, DAM, 5 * day),
        post(4, DAM, 5 * day + 1),
        post(5, VOTE, 9999 * day),
        *(post(number, gibberish(number), 5 * day + number) for number in range(6, 12)),
    ]
    assert links(streamer("trace", write_records(tmp_path / "posts.jsonl", records), "--retention", "1d")) == [
        ("2", "1"),
        ("4", "3"),
    ]


def test_a_named_server_keeps_the_index_and_settings_come_from_variables_too(tmp_path, redis_url):
    first, second = (write_records(tmp_path / f"{n}.jsonl", [post(n, DAM, n)]) for n in (1, 2))
    streamer("trace", first, "--redis", redis_url, "--namespace", "kept", "--model", "idf")
    variables = os.environ | {"STREAMER_REDIS": redis_url, "STREAMER_NAMESPACE": "kept"}
    assert links(streamer("trace", second, env=variables)) == [("2", "1")]
    assert "--model idf" in streamer("trace", second, env=variables | {"STREAMER_MODEL": "bernoulli"}, status=1).stderr


def test_a_run_that_will_not_fit_says_so_at_the_start(tmp_path):
    path = write_records(tmp_path / "posts.jsonl", [post(number, DAM, number) for number in range(20_000)])
    with RedisServer(tmp_path / "redis", "--maxmemory", "8mb") as server:
        assert "--retention" in streamer("trace", path, "--redis", server.url, status=1).stderr


def test_a_posts_text_cannot_style_the_terminal(tmp_path):
    text = f"[red]\x1b[2J {DAM}"
    summary = streamer("trace", write_records(tmp_path / "posts.jsonl", [post(1, text), post(2, text)])).stderr
    assert "[red]" in summary
    assert "\x1b" not in summary


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["trace", "no-such-file.jsonl"], 1, "no-such-file.jsonl"),
        (["trace", "-"], 1, "nothing readable"),
        (["trace", "-", "--retention", "soon"], 2, "length of time"),
        (["trace", "-", "--window", "99"], 2, "--window"),
        (["trace", "-", "--nonsense"], 2, "--nonsense"),
        (["watch", "list"], 2, "--data"),
    ],
)
def test_a_failure_has_a_status_and_a_cause(arguments, status, message):
    assert message in streamer(*arguments, status=status, input="").stderr


def test_the_watchlist_from_the_command_line(tmp_path):
    store = "--data", tmp_path / "store"
    (entry,) = json_lines(streamer("watch", "add", CURE, "--label", "quackery", *store).stdout)
    path = write_records(tmp_path / "posts.jsonl", [post(1, f"Try this! {CURE}")])
    summary = streamer("trace", path, "--model", "idf", *store).stderr
    assert "The watchlist has 1 hit" in summary
    assert "Posts are kept for" not in summary
    assert json_lines(streamer("watch", "list", *store).stdout) == [entry]
    streamer("watch", "remove", entry["watch_id"], *store)
    assert streamer("watch", "list", *store).stdout == ""
