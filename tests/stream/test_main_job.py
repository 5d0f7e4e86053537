"""Posts in through a real broker; copies, cascades, topics and rejections out."""

import json
import random
import time

import pytest

from streamer.readers.messages import encode_record
from streamer.records import Delete, Post
from streamer.times import DAY, SECOND
from tests.stream.pipeline import campaigns
from tests.support.commands import json_lines, streamer, write_records
from tests.support.posts import DAM, START, VOTE, gibberish, post
from tests.support.redis_servers import wait_until


def story(size, first_second):
    """Different people's own words about one event."""
    pick, words = random.Random(1), ["volcano", "eruption", "lava", "ash", "crater", "island", "evacuation"]
    texts = (" ".join(pick.sample(pick.sample(words, 5) + gibberish(f"s{n}", 4).split(), 9)) for n in range(size))
    return [post(f"s{number}", text, first_second + number, f"witness{number}") for number, text in enumerate(texts)]


def links(event):
    fields = ("source_id", "start", "end", "source_start", "source_end", "score", "lag_seconds")
    return event["kind"], event["coverage"], [[match[field] for field in fields] for match in event["matches"]]


def test_a_worker_writes_the_copies_that_trace_prints_and_a_topic(pipeline_on, redis_url, tmp_path):
    pipeline = pipeline_on(redis_url, partitions=1)  # an event names the source known then, so order matters
    pasted = [post(f"p{number}", DAM, 600 + number, f"bot{number}") for number in range(9)]
    file = write_records(tmp_path / "posts.jsonl", campaigns(1500, step=60) + pasted + story(80, 80_000))
    sent = streamer("send", file, "--kafka", pipeline.kafka.address, "--namespace", pipeline.namespace)
    assert sent.stdout == ""
    worker = pipeline.start().ready()
    pipeline.settle()

    printed = {event["post_id"]: links(event) for event in json_lines(streamer("trace", file).stdout)}
    assert len(printed) > 500
    assert {post_id: links(event) for post_id, event in pipeline.standing_copies().items()} == printed
    assert all(
        one.key.decode() == json.loads(one.value)["post_id"] for one in pipeline.kafka.messages(pipeline.names.copies)
    )
    grown = [event for event in pipeline.kafka.events(pipeline.names.cascades) if event["origin_id"] == "p0"]
    assert max(event["size"] for event in grown) >= 8

    def emerged():
        events = pipeline.kafka.events(pipeline.names.topics)
        return [event for event in events if event["event"] == "emerged" and {"volcano", "lava"} & set(event["terms"])]

    assert all(example.startswith("s") for example in wait_until(emerged, what="the topic")[0]["example_ids"])
    assert worker.get("/healthz") == (200, '{"status": "ok"}')
    assert worker.metric("streamer_posts_total") >= 1589
    assert worker.metric("streamer_copies_total")
    assert worker.metric("streamer_batch_seconds_count")
    wait_until(lambda: worker.metric("streamer_clustering_seconds_count"), what="the clustering to be timed")
    assert worker.stop() == 0
    assert "Traceback" not in worker.log


def test_bad_records_cost_only_themselves(pipeline):
    def line(post_id, text, **fields):
        return json.dumps({"id": post_id, "text": text, **fields}).encode()

    passages = [gibberish(f"passage{number}", 9) for number in range(1300)]
    bad = [
        b"{not json",
        b'{"id": "u", "text": "\xff\xfe"}',
        b'{"id": "s", "text": "\\ud800"}',
        b'{"id": "t", "text": 5.5, "created_at": []}',
        b"[" * 200_000,
        line("big", "x" * 100_001),
        line("i" * 1001, DAM),
    ]
    values = [
        line("first", DAM, created_at=1_700_000_000),
        *bad,
        b"\n".join([line("a", VOTE, created_at=1_700_000_001), b"oops", line("b", VOTE, created_at=1_700_000_002)]),
        *(line(f"drone{number}", "buzz " * 20_000, created_at=1_700_000_003 + number) for number in range(2)),
        b"\n".join(line(f"part{number}", text, created_at=1_700_000_005) for number, text in enumerate(passages)),
        line("quilt", " ".join(passages), created_at=1_700_000_006),
        line("last", DAM, created_at=1_700_000_009),
    ]
    pipeline.kafka.produce(pipeline.names.posts, [{"value": value, "partition": 0} for value in values])
    worker = pipeline.start(log_format="json").ready()
    pipeline.settle()

    rejected = pipeline.kafka.events(pipeline.names.rejected)
    assert sorted(event["offset"] for event in rejected) == list(range(1, len(bad) + 2))
    assert all(
        (event["topic"], event["partition"]) == (pipeline.names.posts, 0) and event["reason"] for event in rejected
    )
    assert [event["line"] for event in rejected if event["record"] == "oops"] == [2]
    assert pipeline.standing_copies().keys() >= {"b", "quilt", "last"}
    assert worker.metric("streamer_rejections_total") == len(bad) + 1
    wait_until(lambda: worker.metric("streamer_caps_hit"), what="the quilt's cap to be counted")
    assert all(json.loads(entry).keys() == {"time", "level", "logger", "message"} for entry in worker.log.splitlines())


def test_the_largest_possible_event_is_one_that_kafka_accepts(pipeline):
    names = [f"{number:03}".ljust(1000, "\x01") for number in range(100)]
    sources = [post(name, gibberish(name, 12), author=name) for name in names]
    pipeline.send([*sources, post("quilt", " ".join(source.text for source in sources), 1)], partition=0)
    pipeline.start().says("goes out with half of its 100 matches")
    pipeline.settle()
    assert len(pipeline.standing_copies()["quilt"]["matches"]) == 50


def test_existing_topics_tombstones_transactions_and_kafka_timestamps(pipeline):
    own, other = f"{pipeline.namespace}-own", f"{pipeline.namespace}-other"
    pipeline.kafka.create(own, other, partitions=1)
    worker = pipeline.start("--topic", own, "--topic", other).ready()
    now = round(time.time() * 1000)
    for number in range(4):
        value = json.dumps({"id": 9 - number, "text": DAM}).encode()
        pipeline.kafka.produce(own, [{"value": value, "timestamp_ms": now + number * 1000}], transactional_id=own)
        wait_until(lambda number=number: pipeline.stored() == number + 1)
    wait_until(lambda: len(pipeline.standing_copies()) == 3)
    (match,) = pipeline.standing_copies()["6"]["matches"]
    assert (match["origin_id"], match["lag_seconds"]) == ("9", 3)

    pipeline.kafka.produce(other, [{"key": b"9", "value": None}, {"value": encode_record(Delete("7"))}])
    wait_until(lambda: pipeline.standing_copies().keys() == {"6"})

    def rerooted():
        return [e["origin_id"] for e in pipeline.kafka.events(pipeline.names.cascades) if e["event"] == "rerooted"]

    wait_until(lambda: "8" in rerooted())
    wait_until(lambda: not pipeline.kafka.lag(pipeline.namespace, own), what="the last transaction's marker")
    wait_until(lambda: f'streamer_lag_messages{{partition="0",topic="{own}"}} 0.0' in worker.get("/metrics")[1])


def test_forged_dates_take_no_origin_and_expire_nothing(pipeline):
    hour, next_year = 3600 * SECOND, round(time.time() * SECOND) + 365 * DAY
    pipeline.start(retention="1d").ready()
    pipeline.send([post("aged", VOTE, -3600), post("true", DAM, observed_at=START)], partition=0)
    pipeline.settle()
    forgeries = [
        post("backdated", DAM, -7200, observed_at=START + hour),
        post("aged", DAM, -3600, edited_at=START + 2 * hour),
        *(Post(f"future{number}", gibberish(number), next_year) for number in range(20)),
    ]
    pipeline.send(forgeries, partition=0)
    pipeline.settle()
    wait_until(lambda: pipeline.workers[0].metric("streamer_watermark_seconds") == (START + hour) / SECOND)
    pipeline.send([post("later", DAM, 3 * 3600)], partition=0)
    pipeline.assert_like_a_clean_run()
    origins = {post_id: event["matches"][0]["origin_id"] for post_id, event in pipeline.standing_copies().items()}
    assert origins == {"backdated": "true", "aged": "true", "later": "true"}


def test_a_missing_topic_is_named_and_not_created(pipeline):
    worker = pipeline.start("--topic", "misspelt")
    assert worker.exit_status() == 1
    assert "has no topic misspelt" in worker.log
    assert "misspelt" not in pipeline.kafka.admin(lambda admin: admin.list_topics())


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ("--redis redis://127.0.0.1:1", "give a broker"),
        ("--kafka 127.0.0.1:1", "give --redis URL, or --data DIR"),
        ("--kafka 127.0.0.1:1 --redis redis://127.0.0.1:1 --topic streamer.rejected", "own outputs"),
    ],
)
def test_a_worker_that_could_not_do_right_is_wrong_usage(flags, complaint):
    assert complaint in streamer("worker", *flags.split(), status=2).stderr


def test_send_keeps_the_posts_pace_and_counts_what_it_rejects(pipeline, tmp_path):
    file = write_records(tmp_path / "posts.jsonl", [post(number, DAM, 60 * number) for number in range(3)])
    file.write_bytes(file.read_bytes() + b"oops")
    where = ["--kafka", pipeline.kafka.address, "--namespace", pipeline.namespace]
    sent = streamer("send", file, *where, "--pace", 60, "--posts-per-message", 1)
    assert "3 posts" in sent.stderr and "1 record rejected" in sent.stderr
    times = {message.key: message.timestamp for message in pipeline.kafka.messages(pipeline.names.posts)}
    assert times[b"0"] < times[b"1"] <= times[b"2"]
