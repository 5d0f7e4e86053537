import json
from itertools import islice

import pytest
from standardwebhooks import Webhook

from streamer.groups.refresh import refresh_groups
from streamer.jobs.webhook_settings import WebhookSettings
from streamer.review.tokens import Tokens
from streamer.web.webhooks import WebhookRelay
from tests.support.commands import json_lines, streamer
from tests.support.crowds import crowd, ring
from tests.support.posts import CURE, DAM, VOTE, post
from tests.support.receiver import receiving
from tests.support.redis_servers import wait_until
from tests.web.test_events import subscribed

OWNER = "the-owners-token"
SECRET = "a-key-for-the-tests-only"


def bearing(token):
    return {"Authorization": f"Bearer {token}"}


def listed(api, path, name, **query):
    return api.get(f"/api/{path}", params=query).raise_for_status().json()[name]


def test_a_review_from_alert_to_audit_log(api, tracer):
    urls = "https://posts.example/0", "javascript:alert(1)"
    tracer.process([post(f"u{at}", DAM, at - 9, f"linker{at}", url=url) for at, url in enumerate(urls)] + crowd(DAM))
    (alert,) = listed(api, "alerts", "alerts", status="open")
    assert [one["url"] for one in alert["evidence"]] == [urls[0], None, None]
    path = f"/api/alerts/{alert['alert_id']}"

    with subscribed(api, type="decision") as (_, events):
        for verdict in {"assignee": "bo"}, {"status": "dismissed", "note": "satire"}, {"note": "old satire"}:
            assert api.post(path, json=verdict).status_code == 200
        *_, (_, _, last) = islice(events, 3)
    assert [last[name] for name in ("status", "note", "assignee", "by")] == ["dismissed", "old satire", "bo", "owner"]
    assert listed(api, "alerts", "alerts", status="open") == listed(api, "alerts", "alerts", assignee="cy") == []
    assert listed(api, "alerts", "alerts", status="dismissed", assignee="bo") == [api.get(path).json()]

    for verdict, status in ({"status": "no"}, 422), ({"staus": "open"}, 422), ({"status": "open", "revision": 1}, 409):
        assert api.post(path, json=verdict).status_code == status
    assert api.post("/api/alerts/none", json={"status": "open"}).status_code == 404
    first = api.get("/api/audit", params={"limit": 2}).json()
    entries = first["entries"] + listed(api, "audit", "entries", cursor=first["next"])
    changes = [("annotate", "old satire"), ("dismiss", "satire"), ("assign", "bo")]
    assert ([(one["action"], one["detail"]) for one in entries], first["total"]) == (changes, 3)


@pytest.mark.parametrize("way", ["account", "text", "cascade_id"])
def test_what_is_muted_leaves_the_queue_and_the_rankings_and_stays_in_the_data(api, tracer, way):
    tracer.process([*crowd(DAM, 20), *crowd(VOTE, name="b")])
    dam, _ = listed(api, "alerts", "alerts")

    def shown():
        growing = [one["cascade"] for one in listed(api, "overview", "growing")]
        lists = listed(api, "alerts", "alerts"), listed(api, "cascades", "cascades"), growing
        return [[one["text"] for one in found] for found in lists]

    mute = api.post("/api/mutes", json={way: {"account": "@A_0", "text": DAM, "cascade_id": dam["subject_id"]}[way]})
    assert shown() == [[VOTE]] * 3
    assert ("a_0" in [one["author"] for one in listed(api, "authors", "authors")]) == (way != "account")
    assert api.get(f"/api/cascades/{dam['subject_id']}").json()["size"] == 20
    assert listed(api, "mutes", "mutes") == [mute.json()]
    assert api.delete(f"/api/mutes/{mute.json()['mute_id']}").json()["mutes"] == []
    assert shown() == [[DAM, VOTE]] * 3


def test_a_mute_that_could_hide_anything_is_refused(api):
    for mute in {}, {"text": "the dam"}, {"account": " @ "}, {"cascade_id": "00"}, {"account": "a", "text": DAM}:
        assert api.post("/api/mutes", json=mute).status_code == 422


def test_each_role_may_do_only_its_own(serving, tracer):
    tracer.process(crowd(DAM))
    api, tokens = serving(tracer, OWNER), Tokens(tracer.store)
    (alert,) = api.get("/api/alerts", headers=bearing(OWNER)).json()["alerts"]
    held = {role: tokens.add(f"the {role}", role) for role in ("viewer", "moderator", "producer")} | {"owner": OWNER}
    for method, path, body, roles in (
        ("GET", "/api/cascades", None, "viewer moderator"),
        ("GET", "/api/audit", None, "viewer moderator"),
        ("GET", "/metrics", None, "viewer moderator"),
        ("POST", "/api/search", {"text": DAM}, "viewer moderator"),
        ("POST", f"/api/alerts/{alert['alert_id']}", {"status": "confirmed"}, "moderator"),
        ("POST", "/api/watchlist", {"text": CURE}, "moderator"),
        ("POST", "/api/mutes", {"account": "nobody"}, "moderator"),
        ("POST", "/api/posts", {"delete": "nothing"}, "producer"),
    ):
        answers = {role: api.request(method, path, json=body, headers=bearing(held[role])).status_code for role in held}
        assert answers == {role: 200 if role in f"{roles} owner" else 403 for role in held}, path
    assert api.delete("/api/watchlist/00", headers=bearing(held["viewer"])).status_code == 403
    log = {(one["by"], one["action"]) for one in api.get("/api/audit", headers=bearing(OWNER)).json()["entries"]}
    assert log >= {("the moderator", action) for action in ("confirm", "watch", "mute account")}
    assert log >= {("the producer", "delete"), ("command line", "add token")}


def test_a_token_is_stored_hashed_and_its_removal_ends_even_an_open_stream(api, store):
    place = "--redis", store.url, "--namespace", store.namespace
    token = streamer("token", "add", "ada", "--role", "viewer", *place).stdout.removesuffix("\n")
    assert "taken" in streamer("token", "add", "ADA", "--role", "viewer", *place, status=2).stderr
    assert [(one["name"], one["role"]) for one in json_lines(streamer("token", "list", *place).stdout)] == [
        ("ada", "viewer")
    ]
    held = [store.connection.call("HGETALL", key) for key in store.connection.scan(store.keys.kept(b"*"))]
    assert "ada" in repr(held) and token[-20:] not in repr(held)
    assert api.get("/api/status").status_code == 401

    api.headers.update(bearing(token))
    with subscribed(api) as (_, events):
        streamer("token", "remove", "ada", *place)
        assert api.get("/api/status").status_code == 401
        assert list(events) == []
    assert [one["action"] for one in json_lines(streamer("audit", *place).stdout)] == ["remove token", "add token"]


def test_serve_delivers_webhooks_after_a_failure_and_a_restart_but_nothing_muted(serving, tracer):
    with receiving(503) as receiver:
        settings = WebhookSettings(webhook=receiver.url, webhook_secret=SECRET)

        def accepted():
            return [json.loads(body) for status, _, body in receiver.requests if status == 204]

        api = serving(tracer)
        api.post("/api/mutes", json={"text": VOTE})
        with WebhookRelay(tracer, settings):
            tracer.process(crowd(VOTE, name="b"))
            tracer.process(crowd(DAM))
            wait_until(lambda: receiver.requests)
        (alert,) = listed(api, "alerts", "alerts")
        receiver.status = 204
        serving(tracer, webhooks=settings).post(f"/api/alerts/{alert['alert_id']}", json={"status": "confirmed"})
        wait_until(lambda: len(accepted()) == 3)
    grew, raised, decided = accepted()
    assert (grew["event"], grew["cascade_id"]) == ("grew", alert["subject_id"])
    assert (raised["event"], raised["alert_id"], raised["accounts"]) == ("alert", alert["alert_id"], 16)
    assert (decided["event"], decided["status"], decided["by"]) == ("decision", "confirmed", "owner")
    for _, headers, body in receiver.requests:
        Webhook(SECRET).verify(body, dict(headers))


def test_a_group_and_its_alert_are_server_sent(api, tracer):
    with subscribed(api, type=["group", "alert"]) as (_, events):
        tracer.process(ring())
        refresh_groups(tracer.store)
        (_, _, group), (_, _, alert) = islice(events, 2)
    assert sorted(group["accounts"]) == [f"ring{at}" for at in range(6)]
    assert (alert["kind"], alert["subject_id"]) == ("group", group["group_id"])
    for at in range(4):
        api.post("/api/mutes", json={"account": f"ring{at}"})
    assert listed(api, "groups", "groups") == [] != listed(api, "groups", "groups", with_muted=True)
