import io
import json
import zipfile

import pytest

from streamer.errors import StreamerError
from tests.readers.invented import LONG_ID, NOON, chat, message, page, status, tweet_v1, tweet_v2

CREATED = "Fri Mar 01 12:00:00 +0000 2024"


def script(name, *entries):
    return f"window.YTD.{name}.part0 = {json.dumps(entries, indent=2)}"


ARCHIVE = {
    "tweets.js": script(
        "tweets",
        {"tweet": {"id_str": "1", "created_at": CREATED, "full_text": "a long… https://t.co/a"}},
        {"tweet": {"id_str": "2", "created_at": CREATED, "full_text": "late &amp; full"}},
    ),
    "account.js": script("account", {"account": {"username": "ana", "accountId": "7"}}),
    "note-tweet.js": script(
        "note_tweet", {"noteTweet": {"createdAt": "2024-03-01T12:00:00.000Z", "core": {"text": "a long post"}}}
    ),
    "direct-messages.js": script("direct_messages", {"id": "3", "text": "private"}),
}


def test_an_x_archive_as_a_zip_file_or_unpacked(read, tmp_path):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in ARCHIVE.items():
            archive.writestr(f"data/{name}", content)
    found = read(packed.getvalue())
    assert [(p.text, p.author, p.time) for p in found.posts] == [
        ("a long post", "ana", NOON),
        ("late & full", "ana", NOON),
    ]
    assert "account.js" in read(ARCHIVE["tweets.js"]).notes
    for name, content in ARCHIVE.items():
        (tmp_path / name).write_text(content)
    assert read(ARCHIVE["tweets.js"]).posts == found.posts
    with pytest.raises(StreamerError, match="'direct_messages' and no posts"):
        read(ARCHIVE["direct-messages.js"])


def test_telethon_names_posts_and_authors_as_the_desktop_export_does(read):
    def dumped(number, chat_id, **fields):
        peer = {"_": "PeerChannel", "channel_id": chat_id}
        return {"_": "Message", "id": number, "peer_id": peer, "date": "2024-03-01 12:00:00+00:00", **fields}

    forward = {"from_id": {"_": "PeerChannel", "channel_id": 5}, "channel_post": 1}
    dump = [
        dumped(1, 5, message="late", edit_date="2024-03-02 12:00:00+00:00"),
        dumped(1, 6, message="late", fwd_from=forward),
        dumped(2, 6, message="soon", from_id={"user_id": 9}, fwd_from={"from_name": "Bo"}),
        dumped(3, 6, action={"_": "MessageActionPinMessage"}),
    ]
    found = read(dump, [chat(message(text="late"))])
    assert [(p.id, p.author, p.time, p.repost_of, p.shared, p.repost_author) for p in found.posts] == [
        ("telegram:5:1", "channel5", NOON, None, False, None),
        ("telegram:6:1", "channel6", NOON, "telegram:5:1", False, "channel5"),
        ("telegram:6:2", "user9", NOON, None, True, "Bo"),
    ]
    assert len(read([{"_": "ChannelMessages", "messages": dump, "chats": []}]).posts) == 3


def test_a_reaction_does_not_date_a_post_but_new_words_take_its_time(read):
    touched = {"edited_unixtime": str(NOON // 10**6 + 60)}
    assert read([chat(message(text="late", **touched))]).posts[0].time == NOON
    found = read([chat(message(text="soon", **touched))], [chat(message(text="late"))])
    assert [(post.text, post.time) for post in found.posts] == [("late", NOON), ("soon", NOON + 60 * 10**6)]


@pytest.mark.parametrize(
    ("site", "item"),
    [
        (
            "twitter.com",
            {
                "rest_id": "1",
                "legacy": {"full_text": "late", "created_at": CREATED},
                "core": {"user_results": {"result": {"core": {"screen_name": "ana"}}}},
            },
        ),
        ("tiktok.com", {"id": "1", "desc": "late", "createTime": 1709294400, "author": {"uniqueId": "ana"}}),
        (
            "instagram.com",
            {"code": "1", "caption": {"text": "late"}, "taken_at": 1709294400, "user": {"username": "ana"}},
        ),
    ],
)
def test_a_capture_is_the_same_from_zeeschuimer_and_from_4cat(read, site, item):
    (post,) = read([{**item, "__import_meta": {"source_platform": site}}]).posts
    assert (post.id, post.text, post.author, post.time) == ("1", "late", "ana", NOON)
    assert read([{"source_platform": site, "data": item}]).posts == [post]


def test_tiktoks_answers_and_their_table(read):
    video = {"id": int(LONG_ID), "create_time": 1709294400, "username": "ana", "video_description": "late"}
    (post,) = read([{"data": {"videos": [video], "cursor": 1}, "error": {"code": "ok"}}]).posts
    assert (post.id, post.text, post.author, post.time, post.platform) == (LONG_ID, "late", "ana", NOON, "tiktok")
    assert read(f"{','.join(video)}\n{','.join(map(str, video.values()))}\n").posts == [post]
    remark = {"id": 2, "video_id": 1, "text": "so", "create_time": 1709294400}
    assert [(p.text, p.reply_to, p.time) for p in read([{"data": {"comments": [remark]}}]).posts] == [("so", "1", NOON)]


def test_youtube_data_tools(read):
    videos = (
        "channelId,channelTitle,videoId,publishedAt,videoTitle,videoDescription,caption\n"
        "UC1,Harbour,v1,2024-03-01T12:00:00Z,Ferry,It is late,false\n"
    )
    comments = (
        "id,publishedAt,authorName,text,authorChannelId,isReply,isReplyTo\n"
        "c2,2024-03-01 12:00:01,@bo,it&#39;s late<br />again,UC2,1,c1\n"
    )
    assert [(p.id, p.text, p.author, p.reply_to) for p in read(videos, comments).posts] == [
        ("v1", "Ferry\n\nIt is late", "UC1", None),
        ("c2", "it's late\nagain", "UC2", "c1"),
    ]


def test_an_export_whose_times_a_spreadsheet_saved_as_days(read):
    assert read("id,publishedAt,authorName,text,isReply\nc1,45352.5,@bo,late,0\n").posts[0].time == NOON


def test_academictwitters_retweets_have_their_sources_id_and_text(read):
    table = (
        "tweet_id,user_username,text,created_at,lang,sourcetweet_type,sourcetweet_id,sourcetweet_text\n"
        "2,bo,RT @ana: la…,2024-03-01T12:00:00.000Z,en,retweeted,1,late &amp; full\n"
        "3,cy,look,2024-03-01T12:00:00.000Z,NA,quoted,1,late &amp; full\n"
        "4,di,soon,2024-03-01T12:00:00.000Z,NA,NA,NA,NA\n"
    )
    assert [
        (p.text, p.repost_of, p.repost_author, p.quote_of, p.columns) for p in read(table, group_by="lang").posts
    ] == [
        ("late & full", "1", "ana", None, {"lang": "en"}),
        ("look", None, None, "1", None),
        ("soon", None, None, None, None),
    ]


LINK = "https://news.example/a?b=1&c=2"
ENTITIES = {"urls": [{"expanded_url": LINK}, {"expanded_url": "https://x.com/ana/status/1/photo/1"}]}


@pytest.mark.parametrize(
    "content",
    [
        [tweet_v1("2", retweeted_status=tweet_v1("1", entities=ENTITIES))],
        [page(tweet_v2(entities=ENTITIES))],
        [
            status(
                content=f'<a href="{LINK.replace("&", "&amp;")}">news</a> <a href="https://a.example/t">#<span>t</span></a>'
            )
        ],
        [{"id": "s", "title": "a", "created_utc": 1, "url": LINK}],
        [chat(message(text=[{"type": "text_link", "text": "here", "href": LINK}]))],
        f"text,urls\na,\"['{LINK}', '{LINK}']\"\n",
        f"text,links\na,{LINK}|{LINK}\n",
    ],
)
def test_links_in_full(read, content):
    assert read(content).posts[0].links == (LINK,)
