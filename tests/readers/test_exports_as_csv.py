import pytest

from tests.readers.invented import LONG_ID, NOON

TWARC = (
    "id,text,created_at,author_id,author.username,"
    "referenced_tweets.retweeted.id,referenced_tweets.quoted.id,referenced_tweets.replied_to.id\n"
)


def test_twarc_retweet_is_known_by_its_reference_and_line_breaks_return(read):
    found = read(TWARC + f"{LONG_ID},fish &amp;\\nchips,2024-03-01T12:00:00.000Z,7,ana,1,2,3\n")
    (post,) = found.posts
    assert (found.format, post.id, post.text, post.author) == ("twarc-csv", LONG_ID, "fish &\nchips", "ana")
    assert (post.repost_of, post.quote_of, post.reply_to) == ("1", "2", "3")


def test_twarc_references_that_pandas_made_floats_still_mark_a_retweet(read):
    (post,) = read(TWARC + f"{LONG_ID},a,2024-03-01T12:00:00Z,7,ana,1.7635345678901235e+18,1.76e+18,12.0\n").posts
    assert (post.shared, post.repost_of, post.quote_of, post.reply_to) == (True, None, None, "12")


def test_twarc_edit_keeps_the_first_id(read):
    table = TWARC.replace("\n", ",edit_history_tweet_ids\n") + '2,a,2024-03-01T12:00:00Z,7,ana,,,,"[""1"", ""2""]"\n'
    assert [(post.id, post.edited_at) for post in read(table).posts] == [("1", NOON)]


def test_4cat_prefers_the_unix_time_and_knows_retweets(read):
    found = read(
        "id,thread_id,author,body,timestamp,unix_timestamp,is_retweet,quote_tweet_id\n"
        "1,1,REDACTED,RT @bo: late,2024-03-01 14:00:00,1709294400,yes,\n"
        "2,2,ana,late,1709294401,,no,9\n"
    )
    assert found.format == "4cat"
    assert [(p.time, p.author, p.shared, p.quote_of) for p in found.posts] == [
        (NOON, None, True, None),
        (NOON + 10**6, "ana", False, "9"),
    ]


def test_4cat_telegram_forwards_and_numbers_within_a_chat(read):
    found = read("id,thread_id,chat,body,timestamp,reply_to,author_forwarded_from_id\n2,a,a,x,,1,\n2,b,b,x,,,55\n")
    assert [(p.id, p.reply_to, p.shared) for p in found.posts] == [("a-2", "a-1", False), ("b-2", None, True)]


CNT_ROWS = "1,u1,ana,,,late,0,[]\n2,u2,bo,1,,late,45000.5,\"['http://a.example', 'http://b.example']\"\n"


@pytest.mark.parametrize(
    ("header", "settings"),
    [
        ("\ufeffmessage_id,user_id,username,repost_id,reply_id,message,timestamp,urls\n", {}),
        ("a,b,c,d,e,f,g,h\n", {"format": "cnt"}),
        ("", {"format": "cnt"}),
    ],
)
def test_cnt_goes_by_position_and_counts_seconds_from_any_origin(read, header, settings):
    found = read(header + CNT_ROWS, **settings)
    assert found.format == "cnt"
    assert [(p.id, p.author, p.time, p.repost_of) for p in found.posts] == [
        ("1", "ana", 0, None),
        ("2", "bo", 45_000_500_000, "1"),
    ]


FACEBOOK = (
    "Page Name,User Name,Facebook Id,Post Created,URL,Message,Link Text,Description\n"
    "Harbour,harbour,99,2024-03-01 07:00:00 EST,https://www.facebook.com/99/posts/1,"
    "see a.ly/x:=:https://a.example/x now,Headline,Teaser\n"
    "Harbour,,99,2024-03-01 13:00:01 CET,https://www.facebook.com/99/posts/2,,Headline,Teaser\n"
)


def test_crowdtangle_keeps_the_zone_and_leaves_out_the_publishers_words(read):
    assert [(p.id, p.text, p.time, p.author) for p in read(FACEBOOK).posts] == [
        ("1", "see a.ly/x now", NOON, "harbour"),
        ("2", "", NOON + 10**6, "Harbour"),
    ]


def test_crowdtangle_group_is_not_an_author(read):
    assert [post.author for post in read(FACEBOOK.replace("Page Name", "Group Name")).posts] == [None, None]


def test_crowdtangle_instagram(read):
    table = "Account,User Name,Post Created,URL,Description\nAna,ana,2024-03-01 12:00:00 GMT,https://www.instagram.com/p/Cx1/,late\n"
    assert [(p.id, p.text, p.platform) for p in read(table).posts] == [("Cx1", "late", "instagram")]


def test_meta_reshares_edits_and_fewer_columns(read):
    facebook = (
        "\ufeffid,text,creation_time,modified_time,post_owner.id,post_owner.username,shared_post_id\n"
        "1,a,2024-03-01T12:00:00+00:00,2024-03-01T12:00:00+00:00,7,,9\n"
        "2,b,2024-03-01T12:00:00+00:00,2024-03-01T12:00:05+00:00,7,ana,\n"
    )
    found = read(facebook, "id,text,creation_time,post_owner.id\n3,c,2024-03-01T13:00:00+00:00,8\nTotal,,,\n")
    assert found.format == "meta"
    assert [(p.author, p.repost_of, p.touched_at) for p in found.posts] == [
        ("7", "9", None),
        ("ana", None, NOON + 5 * 10**6),
        ("8", None, None),
    ]
