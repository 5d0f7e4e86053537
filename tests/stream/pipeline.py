"""One namespace on a real broker and a real Redis, and the clean single run that it must agree with."""

import random
import time
import uuid
from zlib import crc32

from msgspec.structs import replace

from streamer.copies.tracer import Tracer
from streamer.readers.messages import encode_record
from streamer.store import handover
from streamer.stream.kafka.broker import TopicNames
from streamer.stream.kafka.messages import Partition
from streamer.stream.offsets import Offsets
from tests.support.kafka_workers import KafkaClient, WorkerProcess
from tests.support.posts import final_events, gibberish, post, results
from tests.support.redis_servers import wait_until

PARTITIONS = 3


def campaigns(size, seed=0, first_id=0, first_second=0, step=1):
    """Generated posts, half of which copy an earlier one, whole or with more words. No cap is hit."""
    pick, posts, texts = random.Random(seed), [], []
    for number in range(size):
        text = gibberish(f"{seed}-{number}")
        if texts and pick.random() < 0.5:
            text = pick.choice(texts) + pick.choice(["", " " + text[:23]])
        else:
            texts = [*texts[-200:], text]
        posts.append(post(first_id + number, text, first_second + number * step, f"user{pick.randrange(50)}"))
    return posts


def expirable(size):
    """As `campaigns`, but only a cascade's last post has more words. So what is left once any earlier posts have
    expired is linked as if it had come alone: expiry matches nothing anew."""
    posts = campaigns(size)
    bases = [" ".join(one.text.split()[:14]) for one in posts]
    last = dict(zip(bases, posts, strict=True))
    return [one if last[base] is one else replace(one, text=base) for one, base in zip(posts, bases, strict=True)]


class Pipeline:
    def __init__(self, broker, url, folder, new_store, partitions=PARTITIONS):
        self.namespace = f"n{uuid.uuid4().hex[:10]}"
        self.names = TopicNames(self.namespace)
        self.kafka = KafkaClient(broker.address)
        self.kafka.create(self.names.posts, *self.names.outputs, partitions=partitions)
        self.kafka.create(self.names.entered, partitions=1)
        self.url, self.folder, self.workers, self.sent = url, folder, [], []
        self._partitions, self._new_store, self._tracer = partitions, new_store, None

    def start(self, *arguments, **variables):
        timing = {"session_timeout": "1m", "idle_timeout": "2s"}  # however busy the machine, no worker is given up
        chosen = {"kafka": self.kafka.address, "redis": self.url, "namespace": self.namespace} | timing | variables
        named = {f"STREAMER_{name.upper()}": str(value) for name, value in chosen.items() if value is not None}
        self.workers.append(WorkerProcess(self.folder / f"worker-{uuid.uuid4().hex}.log", *arguments, variables=named))
        return self.workers[-1]

    def start_doomed(self, *arguments, **variables):
        """A worker that will die without leaving the group. It may also be given up too early, and then repeat work."""
        return self.start(*arguments, session_timeout="6s", **variables)

    def send(self, records, partition=None, per_message=1, topic=None, **options):
        self.sent += records
        lines = [encode_record(record) for record in records]
        values = [b"\n".join(lines[at : at + per_message]) for at in range(0, len(lines), per_message)]
        spread = [crc32(value) % self._partitions if partition is None else partition for value in values]
        messages = [{"value": value, "partition": at} for value, at in zip(values, spread, strict=True)]
        self.kafka.produce(topic or self.names.posts, messages, **options)

    @property
    def tracer(self):
        self._tracer = self._tracer or Tracer(self._new_store(redis=self.url, namespace=self.namespace, retention=None))
        return self._tracer

    def stored(self):
        return self.tracer.store.counts().get("posts", 0)

    def lag(self):
        return self.kafka.lag(self.namespace, self.names.posts)

    def settle(self):
        """Waits until every message is committed, to Kafka and to Redis, and the outbox is empty."""

        def settled():
            assert any(worker.process.poll() is None for worker in self.workers), "every worker has exited"
            time.sleep(0.2)
            return (
                not self.lag()
                and not handover.waiting(self.tracer.store)
                and self._store_has_everything()
                and not self.tracer.store.outbox.pending()
            )

        wait_until(settled, what="the workers to catch up")

    def standing_copies(self):
        """What a consumer of the copies topic knows, by the rule that the highest revision holds."""
        events = sorted(self.kafka.events(self.names.copies), key=lambda event: event["revision"])
        return {post_id: event for post_id, event in {e["post_id"]: e for e in events}.items() if event["matches"]}

    def assert_like_a_clean_run(self):
        self.settle()
        clean = Tracer(self._new_store())
        clean.process(self.sent)
        expected = results(clean)
        assert expected[2]["copies"] and not any(clean.store.counts().get(name) for name in _CAPS)
        assert results(self.tracer) == expected
        assert self.standing_copies().keys() >= final_events(clean).keys()

    def close(self):
        for worker in self.workers:
            worker.kill()
            print(worker.log)

    def _store_has_everything(self):
        """Kafka's offsets do not show a replay, and the count of posts moves before the rest of its commit."""
        progress = Offsets(self.tracer.store.offsets())
        ends = self.kafka.ends(self.names.posts) | self.kafka.ends(self.names.entered)
        return all(progress.done(Partition(*at)) == end for at, end in ends.items())


_CAPS = ("cap_key_holders", "cap_candidates", "cap_passages")
