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


def test_replies_and_deletions_name_a_post_by_its_alias(read):
    found = read([envelope("delete", "11"), status("A2x", in_reply_to_id="11"), status()])
    first, reply = found.posts
    assert (first.id, first.alias) == (URI, "mastodon:11")
    assert (found.deletions, reply.reply_to) == ([Delete(first.alias)], first.alias)


def test_a_post_seen_through_two_servers_keeps_the_id_that_each_gave_it(read):
    found = read([status()], [status(id="77")], [status(id="77"), status()])
    assert [(post.id, post.alias) for post in found.posts] == [(URI, "mastodon:11"), (URI, "mastodon:77")]
    assert "edits" not in found.notes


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


def test_a_deletion_needs_no_memory_of_its_post():
    (post,), _ = MessageReader().read(json.dumps(status()).encode())
    assert MessageReader().read(json.dumps(envelope("delete", "11")).encode()) == ([Delete(post.alias)], [])
