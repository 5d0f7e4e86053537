import json

from standardwebhooks import Webhook

from streamer.groups.reading import Groups
from streamer.records import DeleteAuthor
from tests.groups.society import Society, Team
from tests.support.receiver import receiving
from tests.support.redis_servers import wait_until

SECRET = "a-key-for-the-tests-only"


def test_workers_announce_a_new_group_on_kafka_and_by_webhook_and_drop_a_deleted_one(pipeline):
    society = Society(7, 2500, [Team("link", 8, turnout=0.9)])
    with receiving(204) as receiver:
        for _ in range(2):
            pipeline.start(webhook=receiver.url, webhook_secret=SECRET, webhook_event="group", retention="unlimited")
        pipeline.send(society.posts, per_message=100)
        _, headers, body = wait_until(lambda: receiver.requests, what="the webhook")[0]
        Webhook(SECRET).verify(body, dict(headers))
        pipeline.settle()
    event, groups = json.loads(body), Groups(pipeline.tracer.store)
    assert event["event"] == "group" and set(event["accounts"]) <= set(society.teams[0]) and "link" in event["signals"]
    assert event in pipeline.kafka.events(pipeline.names.groups)
    wait_until(lambda: (group := groups.find(event["group_id"])) and group.accounts == 8, what="the whole group")
    pipeline.send([DeleteAuthor(name) for name in society.teams[0]])
    wait_until(lambda: not groups.rows(), what="the group to go")
