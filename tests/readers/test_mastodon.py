import json

from streamer.readers.messages import MessageReader
from streamer.records import Delete
from tests.readers.invented import NOON, status

URI = status()["uri"]


def envelope(event, payload):
    return {
        "stream": ["public"],
        "event": event,
        "payload": payload if isinstance(payload, str) else json.dumps(payload),
    }


def test_html_becomes_text_with_whole_links_and_no_quote_line(read):
    content = (
        '<p class="quote-inline">RE: <a href="x"><span>link</span></a></p><p>one &amp; two<br />three</p>'
        '<p><a href="x"><span class="invisible">https://</span>'
        '<span class="ellipsis">a.example/lo</span><span>ng</span></a></p>'
    )
    (post,) = read([status(content=content, spoiler_text="boats")]).posts
    assert post.text == "boats\n\none & two\nthree\n\nhttps://a.example/long"
    assert (post.id, post.author) == (URI, "ana@harbour.example")


def test_boost_and_quotes(read):
    boost = status("12", "", reblog=status())
    quotes = [
        status(id_, quote={"state": state, "quoted_status": status()})
        for id_, state in [("13", "accepted"), ("14", "revoked")]
    ]
    found = read([boost, *quotes])
    assert [(post.repost_of, post.quote_of) for post in found.posts] == [(URI, None), (None, URI), (None, None)]
    assert found.texts[0] == "the ferry is late"


def test_local_ids_of_replies_and_deletions_resolve_in_any_order(read):
    found = read([envelope("delete", "11"), status("A2x", in_reply_to_id="11"), status()])
    assert (found.deletions, found.posts[1].reply_to) == ([Delete(URI)], URI)


def test_one_local_id_on_two_servers_is_two_posts(read):
    assert len(set(read([status()], [status(server="hills.example")]).ids)) == 2


def test_stream_update_is_a_new_post_and_status_update_an_edit(read):
    edit = status(content="<p>on time</p>", edited_at="2024-03-01T12:00:09Z", text="not the text")
    found = read([envelope("update", status()), envelope("notification", {}), envelope("status.update", edit)])
    assert [(p.id, p.text, p.time) for p in found.posts] == [
        (URI, "the ferry is late", NOON),
        (URI, "on time", NOON + 9 * 10**6),
    ]
    assert not found.rejected


def test_private_posts_are_left_out(read):
    found = read([status(str(n), visibility=kind) for n, kind in enumerate(["unlisted", "private", "direct"])])
    assert len(found.posts) == 1
    assert "left out" in found.notes


def test_live_deletion_of_an_unseen_post_is_reported():
    reader, deletion = MessageReader(), json.dumps(envelope("delete", "11")).encode()
    assert "local id" in reader.read(deletion)[1][0].reason
    reader.read(json.dumps(status()).encode())
    assert reader.read(deletion) == ([Delete(URI)], [])
