import json

import pytest

from streamer.readers.messages import MessageReader, encode_record
from streamer.records import Delete, DeleteAuthor
from tests.readers.invented import DID, NOON, commit, jetstream_v1, jetstream_v2

URI = f"at://{DID}/app.bsky.feed.post/k1"
OTHER = "at://did:plc:bo/app.bsky.feed.post/k0"
wires = pytest.mark.parametrize("wire", [jetstream_v1, jetstream_v2])


@wires
def test_post_is_dated_by_when_it_was_observed(read, wire):
    found = read([wire(commit(text="hello", createdAt="2001-01-01T00:00:00Z", reply={"parent": {"uri": OTHER}}))])
    (post,) = found.posts
    assert (found.format, post.id, post.author, post.time, post.reply_to) == ("bluesky", URI, DID, NOON, OTHER)
    assert post.created_at < NOON


@wires
def test_repost_edit_deletion_redelivery_and_other_collections(read, wire):
    repost = wire(commit("r1", collection="app.bsky.feed.repost", subject={"uri": OTHER}))
    follow = wire(commit("f1", collection="app.bsky.graph.follow", subject="did:plc:bo"))
    found = read([repost, repost, follow, wire(commit("k2", "update", text="new")), wire(commit("k1", "delete"))])
    assert [(post.text, post.repost_of, post.edited_at) for post in found.posts] == [
        ("new", None, NOON),
        ("", OTHER, None),
    ]
    assert (found.deletions, found.rejected) == ([Delete(URI)], [])


@pytest.mark.parametrize("embed", [{"record": {"uri": OTHER}}, {"record": {"record": {"uri": OTHER}}, "media": {}}])
def test_quote_with_and_without_media(read, embed):
    assert read([jetstream_v1(commit(text="", embed=embed))]).posts[0].quote_of == OTHER


@pytest.mark.parametrize("fraction", ["Z", ".000Z", ".000000+00:00", ".00000000Z"])
def test_any_number_of_fractional_digits(read, fraction):
    assert (
        read([jetstream_v1(commit(text="a", createdAt=f"2024-03-01T12:00:00{fraction}"))]).posts[0].created_at == NOON
    )


def test_nonsense_from_the_client_does_not_cost_the_post(read):
    (post,) = read([jetstream_v1(commit(text="a", createdAt="soon", facets=[{"index": "?"}]))]).posts
    assert (post.created_at, post.time) == (None, NOON)


def test_only_an_account_that_is_gone_is_deleted(read):
    def account(**state):
        return {"did": DID, "time_us": NOON, "kind": "account", "account": state}

    info = {"$type": "message", "payload": {"$type": "network.bsky.jetstream.subscribeEvents#info", "name": "x"}}
    quiet = [account(active=True), account(active=False, status="throttled"), {"did": DID, "kind": "identity"}, info]
    gone = [account(active=False, status="deleted"), jetstream_v2({"account": {"active": False}}, kind="account")]
    found = read([*quiet, *gone, {"$type": "error", "error": "ConsumerTooSlow"}])
    assert (found.records, found.rejected) == ([DeleteAuthor(DID), DeleteAuthor(DID, until=NOON)], [])


@pytest.mark.parametrize("pseudonymise", [False, True])
@pytest.mark.parametrize("status", ["deactivated", "suspended", "takendown"])
def test_an_account_that_returns_is_not_erased(read, monkeypatch, status, pseudonymise):
    def account(time, **state):
        return {"did": DID, "time_us": time, "kind": "account", "account": state}

    monkeypatch.setenv("STREAMER_PSEUDONYM_KEY", "a secret")
    events = [jetstream_v1(commit(text="a")), account(NOON + 1, active=False, status=status)]
    assert read(events, [account(NOON + 2, active=True)], pseudonymise=pseudonymise).deletions == []
    assert [gone.until for gone in read(events, pseudonymise=pseudonymise).deletions] == [NOON + 1]


def test_a_deactivation_survives_convert():
    gone = DeleteAuthor(DID, until=NOON)
    assert MessageReader().read(encode_record(gone)) == ([gone], [])


def link(start, end, uri):
    return {"index": {"byteStart": start, "byteEnd": end}, "features": [{"uri": uri}]}


def test_shortened_links_are_written_out_and_other_anchors_stay(read):
    facets = [link(3, 24, "https://news.example/harbour/a"), link(25, 99, "https://b.example/")]
    card = {"external": {"uri": "https://c.example/"}}
    (post,) = read([jetstream_v1(commit(text="é news.example/harbo... read this", facets=facets, embed=card))]).posts
    assert post.text == "é https://news.example/harbour/a read this"
    assert post.links == ("https://news.example/harbour/a", "https://b.example/", "https://c.example/")


def view(indexed="indexedAt", created="createdAt"):
    record = {"text": "a", created: "2024-03-01T11:00:00Z"}
    author = {"did": DID, "handle": "ana.example"}
    return {"uri": URI, "author": author, "record": record, indexed: "2024-03-01T12:00:00Z"}


@pytest.mark.parametrize("settings", [{}, {"format": "bluesky-api"}])
@pytest.mark.parametrize(
    "answer", [view(), view("indexed_at", "created_at"), {"posts": [view()]}, {"feed": [{"post": view()}]}]
)
def test_the_api_gives_the_post_that_jetstream_does(read, answer, settings):
    (expected,) = read([jetstream_v1(commit(text="a", createdAt="2024-03-01T11:00:00Z"))]).posts
    expected.author_alias = "ana.example"
    assert read([answer], **settings).posts == [expected]


def test_a_repost_in_a_feed_and_in_twitwis_table(read):
    reason = {"by": {"did": "did:plc:bo", "handle": "bo.example"}, "indexedAt": "2024-03-01T12:00:05Z"}
    table = (
        "uri,timestamp_utc,user_did,text,original_text,links,repost_by_user_did,repost_timestamp_utc\n"
        f"{URI},1709294400,{DID},a.example/long « quoted »,a.example/lo...,https://a.example/long,,\n"
        f"{URI},1709294400,{DID},a.example/long « quoted »,a.example/lo...,https://a.example/long,did:plc:bo,1709294405\n"
    )
    feed, saved = read([{"feed": [{"post": view(), "reason": reason}]}]), read(table)
    assert (saved.ids, saved.texts[0]) == (feed.ids, "https://a.example/long")
    for found in (feed, saved):
        assert [(p.author, p.time, p.repost_of) for p in found.posts] == [
            (DID, NOON, None),
            ("did:plc:bo", NOON + 5 * 10**6, URI),
        ]


def test_tap_backfill_keeps_the_claimed_time(read):
    record = {"did": DID, "collection": "app.bsky.feed.post", "rkey": "k1", "action": "create", "live": False}
    event = {
        "id": 1,
        "type": "record",
        "record": {**record, "record": {"text": "a", "createdAt": "2024-03-01T12:00:00Z"}},
    }
    assert [(post.id, post.time) for post in read(json.dumps([event], indent=4)).posts] == [(URI, NOON)]
