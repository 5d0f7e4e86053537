import json
import uuid

from tests.readers.invented import NOON, commit, jetstream_v1
from tests.support.jetstream import following, jetstream
from tests.support.kafka_workers import KafkaClient
from tests.support.redis_servers import wait_until


def test_follow_produces_the_live_stream_to_kafka_and_then_saves_its_cursor(broker, redis_url, new_store):
    namespace = f"follow-{uuid.uuid4().hex[:8]}"
    store = new_store(namespace=namespace)
    events = [jetstream_v1(commit(f"k{number}", text=f"post {number}"), NOON + number) for number in range(3)]
    where = "--kafka", broker.address, "--partitions", 1, "--redis", redis_url, "--namespace", namespace
    with jetstream(events) as server, following(server.url, *where):
        wait_until(lambda: list(store.offsets().values()) == [NOON + 2])
    messages = KafkaClient(broker.address).messages(f"{namespace}.posts")
    texts = [json.loads(line)["text"] for message in messages for line in message.value.splitlines()]
    assert texts == ["post 0", "post 1", "post 2"]
    assert not store.counts().get("posts")
