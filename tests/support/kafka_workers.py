"""Real `streamer worker` processes, and a client that feeds them and reads what they write."""

import asyncio
import json
import os
import re
import subprocess
import sys
import urllib.error
import urllib.request
from contextlib import asynccontextmanager, suppress

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from aiokafka.errors import GroupCoordinatorNotAvailableError, GroupLoadInProgressError, NotCoordinatorForGroupError
from prometheus_client.parser import text_string_to_metric_families

from streamer.stream.kafka.broker import declare_topics, open_admin
from streamer.stream.settings import KafkaSettings
from tests.support.redis_servers import PATIENCE_SECONDS, wait_until

STREAMER = [sys.executable, "-m", "streamer"]

_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class WorkerProcess:
    def __init__(self, log, *arguments, variables=None):
        self._log = log
        with log.open("w") as output:
            self.process = subprocess.Popen(
                [*STREAMER, "worker", *map(str, arguments)],
                stdout=output,
                stderr=output,
                env=os.environ | (variables or {}),
            )

    @property
    def log(self):
        return self._log.read_text()

    def says(self, pattern):
        """Waits for it in the log."""

        def said():
            running = self.process.poll() is None
            found = re.search(pattern, self.log)
            assert found or running, f"the worker exited without saying {pattern!r}:\n{self.log}"
            return found

        return wait_until(said, what=f"the worker to say {pattern!r}")

    def ready(self):
        self.says(r"reading \S+/\d")
        return self

    def get(self, path):
        url = self.says(r"are on (http://[\d.:]+)")[1] + path
        try:
            with _DIRECT.open(url, timeout=PATIENCE_SECONDS) as reply:
                return reply.status, reply.read().decode()
        except urllib.error.HTTPError as refusal:
            return refusal.code, refusal.read().decode()

    def metric(self, name, **labels):
        families = text_string_to_metric_families(self.get("/metrics")[1])
        samples = (sample for family in families for sample in family.samples if sample.name == name)
        return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())

    def stop(self):
        self.process.terminate()
        return self.exit_status()

    def exit_status(self):
        return self.process.wait(PATIENCE_SECONDS)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()


class KafkaClient:
    """Blocking calls, made with aiokafka alone, as another team's program would."""

    def __init__(self, address):
        self.address = address

    def create(self, *topics, partitions=3):
        asyncio.run(declare_topics(KafkaSettings(kafka=self.address, partitions=partitions), topics))

    def admin(self, request):
        async def ask():
            async with open_admin(KafkaSettings(kafka=self.address)) as admin:
                return await request(admin)

        return asyncio.run(ask())

    def produce(self, topic, messages, abort=False, **options):
        """Each message is the keyword arguments of `AIOKafkaProducer.send`."""

        async def send():
            async with AIOKafkaProducer(bootstrap_servers=self.address, acks="all", **options) as producer:
                if "transactional_id" in options:
                    await producer.begin_transaction()
                await asyncio.gather(*[await producer.send(topic, **message) for message in messages])
                if "transactional_id" in options:
                    await (producer.abort_transaction() if abort else producer.commit_transaction())

        asyncio.run(send())

    def messages(self, topic):
        async def read():
            async with self._reading(topic) as (consumer, ends):
                found = []
                while any([await consumer.position(place) < end for place, end in ends.items()]):
                    found += (one for part in (await consumer.getmany(timeout_ms=100)).values() for one in part)
                return found

        return asyncio.run(read())

    def events(self, topic):
        return [json.loads(message.value) for message in self.messages(topic)]

    def ends(self, topic):
        async def look():
            async with self._reading(topic) as (_, ends):
                return ends

        return asyncio.run(look())

    def lag(self, group, topic):
        ends = self.ends(topic)

        def committed():
            """Until the group's coordinator is ready, as after a restart, the answer is an error or empty."""
            with suppress(GroupCoordinatorNotAvailableError, GroupLoadInProgressError, NotCoordinatorForGroupError):
                return self.admin(lambda admin: admin.list_consumer_group_offsets(group, partitions=list(ends)))

        commits = wait_until(committed, what="the group's coordinator")
        return sum(end - max(0, commits[place].offset) for place, end in ends.items())

    @asynccontextmanager
    async def _reading(self, topic):
        async with open_admin(KafkaSettings(kafka=self.address)) as admin:
            (described,) = await admin.describe_topics([topic])
        places = [TopicPartition(topic, partition["partition"]) for partition in described["partitions"]]
        options = {"auto_offset_reset": "earliest", "fetch_max_wait_ms": 50}
        async with AIOKafkaConsumer(bootstrap_servers=self.address, **options) as consumer:
            consumer.assign(places)
            yield consumer, await consumer.end_offsets(places)
