"""A real broker, a real Redis and real workers, for the benchmarks that need them. They read /proc, so need Linux."""

import json
import os
import re
import sys
import tempfile
import time
import uuid
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from streamer.store.keys import Keys
from streamer.stream.kafka.broker import TopicNames
from tests.support import kafka_workers
from tests.support.kafka import KafkaBroker
from tests.support.kafka_workers import KafkaClient, WorkerProcess
from tests.support.redis_servers import RedisServer

PARTITIONS = 12


class Rig:
    def __init__(self, folder, broker, redis):
        self.folder, self.redis, self.kafka = folder, redis, KafkaClient(broker.address)

    def reset(self):
        self.redis.client.flushall()
        self.namespace = uuid.uuid4().hex[:8]  # as long as the default, since every key holds it
        self.names, self.keys = TopicNames(self.namespace), Keys(self.namespace)
        self.kafka.create(self.names.posts, *self.names.outputs, partitions=PARTITIONS)

    def worker(self, *flags, redis=None):
        where = ["--kafka", self.kafka.address, "--redis", redis or self.redis.url, "--namespace", self.namespace]
        with patch.object(kafka_workers, "STREAMER", [sys.executable, "-m", "benchmarks.worker_timed"]):
            return WorkerProcess(self.folder / f"{uuid.uuid4().hex}.log", *where, *flags)

    def produce(self, posts, per_message):
        lines = [json.dumps(post, ensure_ascii=False).encode() for post in posts]
        values = (b"\n".join(lines[at : at + per_message]) for at in range(0, len(lines), per_message))
        messages = [{"value": value, "partition": turn % PARTITIONS} for turn, value in enumerate(values)]
        self.kafka.produce(self.names.posts, messages, max_batch_size=200_000)

    def wait_for_commits(self):
        while self.kafka.lag(self.namespace, self.names.posts):
            time.sleep(0.25)

    def redis_cpu_seconds(self):
        return cpu_seconds(self.redis.process.pid)

    def redis_bytes(self):
        return self.redis.client.info("memory")["used_memory"]


@contextmanager
def open_rig():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with KafkaBroker(folder / "kafka") as broker, RedisServer(folder / "redis") as redis:
            yield Rig(folder, broker, redis)


def cpu_seconds(pid):
    return sum(map(int, _status(pid)[11:13])) / os.sysconf("SC_CLK_TCK")


def resident_bytes(pid):
    return int(_status(pid)[21]) * os.sysconf("SC_PAGE_SIZE")


def clustering_pid(worker):
    return int(worker.says(re.compile(r"(?s).*clustering in process (\d+)"))[1])


def _status(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
