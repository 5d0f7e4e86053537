"""What needs no broker."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
import uvloop

from streamer.copies.tracer import Tracer
from streamer.errors import StreamerError, UsageError
from streamer.jobs.webhook_settings import WebhookSettings
from streamer.records import Delete
from streamer.store.rounds import Rounds
from streamer.store.settings import StoreSettings
from streamer.stream.clock import StreamClock
from streamer.stream.clustering import Clustering
from streamer.stream.clustering_process import Assignment, Request
from streamer.stream.kafka.broker import TopicNames
from streamer.stream.kafka.history import Extent
from streamer.stream.kafka.inbox import BATCH_BYTES, Inbox
from streamer.stream.kafka.messages import Partition
from streamer.stream.offsets import Offsets
from streamer.stream.ops.health import Health
from streamer.stream.ops.metrics import Metrics
from streamer.stream.ops.watchdog import Watchdog
from streamer.stream.pace import paced
from streamer.stream.settings import KafkaSettings, WorkerSettings
from streamer.stream.tracing import RoundTracing
from streamer.times import SECOND
from streamer.topics.settings import TopicSettings
from tests.support.posts import DAM, START, gibberish, post
from tests.support.redis_servers import PATIENCE_SECONDS

A, B = Partition("posts", 0), Partition("posts", 1)


def test_an_idle_partition_stops_holding_the_clock_back():
    saved = {"posts/0": 5, "posts/0/time": 100, "posts/1": 5, "posts/1/time": 900}
    clock = StreamClock()
    clock.observe({A: Extent(5, 5), B: Extent(5, 9)}, Offsets(saved))
    time.sleep(0.01)
    clock.observe({A: Extent(5, 5), B: Extent(5, 9)}, Offsets(saved))
    assert (clock.present(3600), clock.present(0.01)) == (100, 900)


@pytest.mark.parametrize(
    ("extent", "saved", "expected"),
    [
        (Extent(5, 9), {"posts/0": 5, "posts/0/time": 100}, 100),
        (Extent(9, 9), {"posts/0": 5, "posts/0/time": 100}, 100),
        (Extent(0, 9), {}, None),
    ],
    ids=["lagging", "being replayed", "not begun"],
)
def test_an_unfinished_partition_holds_the_clock_however_long_it_is_silent(extent, saved, expected):
    clock = StreamClock()
    for _ in range(2):
        time.sleep(0.01)
        clock.observe({A: extent, B: Extent(5, 5)}, Offsets(saved | {"posts/1": 5, "posts/1/time": 900}))
    assert clock.present(0.01) == expected


def test_the_watchdog_minds_only_a_partition_that_has_lag_and_does_not_move():
    watchdog = Watchdog(0.001)
    for committed in range(3):
        time.sleep(0.002)
        watchdog.check({A: Extent(5, 5), B: Extent(committed, 9)})
    time.sleep(0.002)
    with pytest.raises(StreamerError, match="posts/1 has messages, but has stood at offset 2"):
        watchdog.check({A: Extent(5, 5), B: Extent(2, 9)})


def test_clustering_keeps_the_workers_settings_and_takes_posts_that_come_between_two_silences(redis_url, new_store):
    settings = StoreSettings(redis=redis_url, namespace="silences", retention="30d")

    async def run():
        clustering = Clustering(lambda: Assignment(settings, TopicSettings()), Metrics())
        await clustering.advance(Request(START, is_quiet=True))  # the first to open the store
        tracer = Tracer(new_store(namespace="silences", retention="30d"))
        for turn in 1, 2:
            tracer.process([post(turn, gibberish(turn), turn)])
            for _ in range(2):
                await clustering.advance(Request(START + turn * SECOND, is_quiet=True))
                assert tracer.store.counts()["topic_runs"] == turn
        clustering.stop()

    uvloop.run(run())


def test_a_full_inbox_makes_its_writer_wait_and_keeps_the_order():
    async def run():
        inbox = Inbox()

        async def fill():
            for number in range(20):
                await inbox.put(number, BATCH_BYTES // 2)

        writer = asyncio.create_task(fill())
        await asyncio.sleep(0.01)
        assert not writer.done()
        return [await inbox.take() for _ in range(10)]

    assert asyncio.run(run()) == [[number, number + 1] for number in range(0, 20, 2)]


def test_no_paced_post_comes_before_its_time():
    async def run():
        started, posts = time.monotonic(), [post(number, DAM, 6 * number) for number in range(4)]
        return [
            (one.id, time.monotonic() - started) async for batch in paced([posts[:3], posts[3:]], 60) for one in batch
        ]

    arrivals = asyncio.run(run())
    assert [post_id for post_id, _ in arrivals] == ["0", "1", "2", "3"]
    assert all(elapsed >= int(post_id) / 10 - 0.001 for post_id, elapsed in arrivals)


@pytest.mark.parametrize(
    "settings",
    [
        lambda: KafkaSettings(kafka="ana:Hx42@broker:9092"),
        lambda: KafkaSettings(kafka="broker:9092", kafka_password="Hx42"),
        lambda: WorkerSettings(topic=("two words",)),
        lambda: WorkerSettings(stall_timeout="soon"),
        lambda: WebhookSettings(webhook="https://receiver.example/Hx42"),
        lambda: WebhookSettings(webhook="file:///Hx42", webhook_secret="long-enough-to-be-a-key"),
    ],
)
def test_wrong_settings_are_refused_without_showing_secrets(settings):
    with pytest.raises(UsageError) as refusal:
        settings()
    assert "Hx42" not in str(refusal.value)


def test_a_step_of_the_backlog_that_is_asked_for_during_a_claim_does_not_block_the_round(tracer, caplog):
    async def on_batch_thread(work, *arguments, lane):
        if work.__name__ == "claim":
            steps.append(asyncio.create_task(tracing.catch_up()))
        return await asyncio.get_running_loop().run_in_executor(thread, work, *arguments)

    async def nothing(*_):
        return {}

    async def run():
        while not await tracing.next_round():
            pass
        await asyncio.gather(*steps)

    tracer.process([post(1, DAM, 10), post(2, f"{DAM} at once", 20)])
    tracer.process([Delete("1")], patience_seconds=0)
    assert len(tracer.store.view().backlog)
    Rounds(tracer.store).deposit([post(3, DAM, 30)], {}, {})
    steps, thread = [], ThreadPoolExecutor(1)
    services = SimpleNamespace(
        shared=SimpleNamespace(tracer=tracer, store=tracer.store),
        producer=SimpleNamespace(names=TopicNames("none"), publish=nothing),
        health=Health(),
        metrics=Metrics(),
        on_batch_thread=on_batch_thread,
    )
    tracing = RoundTracing(
        services, SimpleNamespace(urgent=lambda _: []), SimpleNamespace(is_rebalancing=False), nothing
    )
    asyncio.run(asyncio.wait_for(run(), PATIENCE_SECONDS))
    assert tracer.store.counts()["posts"] == 2
    assert "lost its place" not in caplog.text
