import json

import pytest

from tests.readers.invented import NOON, chat, message

layouts = pytest.mark.parametrize("indent", [None, 0, 1])


@layouts
def test_every_form_of_text(read, indent):
    rich = {
        "blocks": [
            {"type": "heading", "text": "one"},
            {"type": "paragraph", "text": ["t", {"type": "bold", "text": "wo"}]},
        ]
    }
    messages = [
        message(1, text="one ]} two"),
        message(2, text=["one ", {"type": "bold", "text": "two"}]),
        message(3, text="", text_entities=[{"type": "plain", "text": "one "}, {"type": "link", "text": "two"}]),
        message(4, rich_message=rich),
        message(5, type="service", text=""),
        message(6, type="unsupported"),
    ]
    found = read(json.dumps(chat(*messages), indent=indent))
    assert (found.format, found.texts, found.rejected) == (
        "telegram",
        ["one ]} two", "one two", "one two", "one\ntwo"],
        [],
    )
    assert (found.posts[0].time, found.posts[0].author) == (NOON, "channel5")


def test_forward_reply_and_edit(read):
    messages = [
        message(1, text="a", forwarded_from=None),
        message(2, text="b", reply_to_message_id=1),
        message(3, text="c", reply_to_message_id=1, reply_to_peer_id="channel6", edited_unixtime="1709294401"),
    ]
    assert [(p.shared, p.reply_to, p.touched_at) for p in read([chat(*messages)]).posts] == [
        (True, None, None),
        (False, "telegram:5:1", None),
        (False, "telegram:6:1", NOON + 10**6),
    ]


@layouts
def test_whole_account_keeps_its_chats_apart(read, indent):
    chats = {"about": "…", "list": [chat(message(text="a")), chat(chat_id=7), chat(message(text="b"), chat_id=6)]}
    export = {"about": "…", "contacts": {"list": [{"name": "Bo"}]}, "chats": chats, "left_chats": {"list": []}}
    found = read(json.dumps(export, indent=indent))
    assert (found.ids, found.rejected) == (["telegram:5:1", "telegram:6:1"], [])


def test_old_export_has_only_local_time(read):
    export = [chat({"id": 1, "type": "message", "date": "2024-03-01T15:00:00", "from_id": 44, "text": "a"})]
    assert "taken as UTC" in read(export).notes
    assert [(post.time, post.author) for post in read(export, timezone="Europe/Moscow").posts] == [(NOON, "44")]


def test_cut_export_gives_what_it_has(read):
    found = read(json.dumps(chat(*(message(n, text="a") for n in (1, 2, 3))), indent=1)[:-30])
    assert (len(found.posts), len(found.rejected)) == (2, 1)
