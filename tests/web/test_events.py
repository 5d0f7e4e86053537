import json
from contextlib import contextmanager
from itertools import islice

from streamer.records import Delete
from tests.support.posts import CURE, DAM, post


@contextmanager
def subscribed(api, last_id=None, **query):
    """Gives the id at which the stream opened, and its events as (name, id, data)."""

    def events(lines):
        fields = {}
        for line in lines:
            if line:
                fields.update([line.partition(": ")[::2]])
            elif "data" in fields:
                yield fields["event"], fields["id"], json.loads(fields.pop("data"))

    with api.stream(
        "GET", "/api/events", params=query, headers={"Last-Event-ID": last_id} if last_id else {}
    ) as answer:
        stream = events(answer.iter_lines())
        yield next(stream)[1], stream


def test_events_resume_within_a_batch_and_leave_out_deleted_posts(api, tracer):
    with subscribed(api, type="copy") as (_, events):
        tracer.process([post(n, DAM, n) for n in range(5)])
        name, last_id, first = next(events)
    assert name == "copy"
    gone, *rest = sorted({"1", "2", "3", "4"} - {first["post_id"]})
    tracer.process([Delete(gone)])
    tracer.process([post(9, DAM, 9)])
    with subscribed(api, last_id, type="copy") as (_, events):
        *resumed, newest = (data["post_id"] for _, _, data in islice(events, 3))
    assert (sorted(resumed), newest) == (rest, "9")


def test_a_client_that_drops_before_any_event_misses_none(api, tracer):
    tracer.watchlist.add(CURE, "hoax")
    tracer.process([post(1, DAM), post(2, DAM, 1)])
    with subscribed(api) as (opened_at, _):
        tracer.process([post(3, CURE, 2)])
    with subscribed(api, opened_at) as (_, events):
        name, _, hit = next(events)
    assert (name, hit["event"], hit["post_id"]) == ("cascade", "watchlist", "3")


def test_a_place_that_the_feed_no_longer_has_is_reported_as_a_gap(api, tracer):
    tracer.process([post(1, DAM), post(2, DAM, 1)])
    with subscribed(api, "1000-0.3") as (_, events):
        assert [name for name, _, _ in islice(events, 3)] == ["gap", "copy", "cascade"]
