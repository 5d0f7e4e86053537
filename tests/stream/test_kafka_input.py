"""Input topics as other teams' producers and operators leave them."""

import asyncio
import signal
from contextlib import suppress

import pytest
from aiokafka import AIOKafkaProducer
from aiokafka.admin import NewPartitions
from aiokafka.errors import KafkaError

from streamer.readers.messages import encode_record
from streamer.stream.kafka.broker import KafkaUnavailableError
from streamer.stream.kafka.topic_ids import id_name
from tests.stream.pipeline import campaigns
from tests.support.posts import DAM, post
from tests.support.redis_servers import wait_until


def test_every_compression_is_read(pipeline):
    pipeline.start()
    for number, codec in enumerate(["gzip", "lz4", "snappy", "zstd"]):
        pipeline.send(campaigns(200, first_id=200 * number), per_message=10, compression_type=codec)
    pipeline.assert_like_a_clean_run()


def test_aborted_transactions_are_not_traced_and_the_lag_drains_over_any_gaps(pipeline_on, own_redis):
    async def transact(posts):
        async with AIOKafkaProducer(bootstrap_servers=pipeline.kafka.address, transactional_id=topic) as producer:
            for number, one in enumerate(posts):
                await producer.begin_transaction()
                await producer.send_and_wait(topic, encode_record(one), partition=0)
                if number % 3 == 2:
                    await producer.abort_transaction()
                else:
                    await producer.commit_transaction()
                    pipeline.sent.append(one)

    pipeline = pipeline_on(own_redis.url)
    topic, worker = pipeline.names.posts, pipeline.start().ready()
    asyncio.run(transact(campaigns(600)))
    pipeline.kafka.produce(
        topic, [{"value": encode_record(post("x", DAM)), "partition": 1}], True, transactional_id="x"
    )
    pipeline.assert_like_a_clean_run()
    assert pipeline.stored() == 400 and "replaying" not in worker.log

    own_redis.client.flushall()
    worker.says("replaying")
    pipeline.assert_like_a_clean_run()


def replace_topic(pipeline):
    def made():
        with suppress(KafkaError, KafkaUnavailableError, asyncio.CancelledError):
            pipeline.kafka.create(pipeline.names.posts)
            return not any(pipeline.kafka.ends(pipeline.names.posts).values())

    pipeline.kafka.admin(lambda admin: admin.delete_topics([pipeline.names.posts]))
    wait_until(made, what="the new topic")


@pytest.mark.parametrize("size", [300, 3000], ids=["shorter", "longer"])
def test_a_topic_that_is_made_again_between_two_fetches_is_read_from_its_start(pipeline, size):
    worker = pipeline.start().ready()
    pipeline.send(campaigns(1000))
    pipeline.settle()
    worker.process.send_signal(signal.SIGSTOP)
    replace_topic(pipeline)
    pipeline.send(campaigns(size, seed=1, first_id=1000))
    worker.process.send_signal(signal.SIGCONT)
    worker.says("was deleted and made again")
    wait_until(lambda: pipeline.stored() == 1000 + size)
    pipeline.assert_like_a_clean_run()
    assert worker.stop() == 0


def test_a_topic_that_is_made_again_while_no_worker_runs(pipeline):
    first = pipeline.start().ready()
    pipeline.send(campaigns(1000))
    pipeline.settle()
    wait_until(lambda: id_name(pipeline.names.posts) in pipeline.tracer.store.offsets())
    assert first.stop() == 0
    replace_topic(pipeline)
    pipeline.send(campaigns(1500, seed=1, first_id=1000))
    pipeline.start().says("those of an earlier topic")
    pipeline.assert_like_a_clean_run()


def test_a_new_partition_is_read(pipeline):
    worker = pipeline.start().ready()
    pipeline.kafka.admin(lambda admin: admin.create_partitions({pipeline.names.posts: NewPartitions(4)}))
    wait_until(lambda: f"{pipeline.names.posts}/3" in worker.log, seconds=120, what="less than the client's default")
    pipeline.send(campaigns(100), partition=3)
    pipeline.assert_like_a_clean_run()


def test_json_after_a_schema_registry_header_is_read_and_other_encodings_are_named(pipeline):
    header = b"\0\0\0\0\x2a"
    values = [header + encode_record(post(number, DAM, number)) for number in range(3)]
    values += [header + b"\x02a\x0ahello", header + b"\0\x0a\x01a\x12\x05hello"]
    messages = [*({"value": value} for value in values), {"key": header + b'"2"', "value": None}]
    pipeline.kafka.produce(pipeline.names.posts, [message | {"partition": 0} for message in messages])
    pipeline.start()
    pipeline.settle()
    assert pipeline.stored() == 2
    reasons = [event["reason"] for event in pipeline.kafka.events(pipeline.names.rejected)]
    assert len(reasons) == 2 and all("Avro or Protobuf" in reason for reason in reasons)
