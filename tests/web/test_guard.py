import pytest

from streamer.errors import UsageError
from streamer.web.settings import ServeSettings
from tests.support.posts import DAM

TOKEN = "a-long-random-token"


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "localhost.example"])
def test_any_address_but_loopback_needs_a_token(host):
    with pytest.raises(UsageError, match="needs a token"):
        ServeSettings(host=host, token="")
    assert TOKEN not in repr(ServeSettings(host=host, token=TOKEN))


def test_other_pages_can_neither_read_nor_write(api, tracer):
    for headers in (
        {"Origin": "https://elsewhere.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "same-site"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Host": "rebound.example", "Sec-Fetch-Site": "same-origin"},
        {"Host": "127.0.0.1.rebound.example"},
    ):
        assert api.get("/api/cascades", headers=headers).status_code == 403
        assert api.post("/api/posts", json={"id": 1, "text": DAM}, headers=headers).status_code == 403
    assert not tracer.store.counts().get("posts")
    assert api.get("/api/cascades", headers={"Origin": str(api.base_url).rstrip("/")}).status_code == 200


def test_with_a_token_only_the_empty_page_and_health_are_open(serving, tracer):
    api = serving(tracer, TOKEN)
    for path in "/api/cascades", "/api/events", "/metrics", "/openapi.json", f"/api/status?token={TOKEN}":
        assert api.get(path).status_code == 401
    assert api.get("/api/status", headers={"Authorization": b"Bearer wr\xf6ng"}).status_code == 401
    assert api.get("/api/status", headers={"Authorization": f"Bearer {TOKEN}", "Host": "a.example"}).status_code == 200
    assert api.get("/healthz").status_code == 200
    policy = api.get("/").headers["Content-Security-Policy"]
    assert "frame-ancestors 'none'" in policy
    assert "unsafe" not in policy
