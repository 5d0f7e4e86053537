import json

import pytest

from streamer.errors import StreamerError, UsageError
from streamer.readers.messages import MessageReader, encode_record
from streamer.readers.settings import ReadSettings
from tests.readers.invented import chat, comment, commit, jetstream_v1, message, page, post, status, tweet_v1, tweet_v2

TABLE = "id,text,date,Account Type,region\n1,a,2024-03-01,left,NA\n2,b,2024-03-02,,EU\n3,c,2024-03-03,right,\n"


def test_kept_columns_have_the_names_asked_for_and_no_empty_values(read):
    found = read(TABLE, keep_columns=("region, account_type",), group_by="region")
    assert [post.columns for post in found.posts] == [
        {"region": "NA", "account_type": "left"},
        {"region": "EU"},
        {"account_type": "right"},
    ]


@pytest.mark.parametrize(
    "record",
    [
        post(1, lang="fi"),
        {"message": "a", "post_id": 1, "Lang": "fi"},
        tweet_v1(lang="fi"),
        page(tweet_v2(lang="fi")),
        jetstream_v1(commit(text="a", lang=["fi"])),
        {"event": "update", "payload": json.dumps(status(lang="fi"))},
        comment(lang="fi"),
        chat(message(text="a", lang="fi")),
        {"posts": [post(1, lang="fi")]},
    ],
)
def test_a_field_of_any_record_is_kept_and_survives_convert(read, record):
    (found,) = read([record], group_by="lang").posts
    assert found.columns == {"lang": "fi"}
    assert MessageReader(ReadSettings(group_by="lang")).read(json.dumps(record).encode()) == ([found], [])
    assert read(encode_record(found)).posts == read(encode_record(found), group_by="lang").posts == [found]


def test_a_nested_field_needs_its_path_so_that_a_retweet_never_takes_its_original_s(read):
    retweet = tweet_v1("2", retweeted_status=tweet_v1("1", lang="fi"), user={"verified": True}, lang=None)
    assert read([retweet], keep_columns=("lang,user.verified",)).posts[0].columns == {"user.verified": "true"}


def test_a_column_that_no_file_has_is_an_error(read):
    with pytest.raises(StreamerError, match=r"'regoin'.*Columns: .*'region'"):
        read(TABLE, group_by="regoin")
    assert len(read(TABLE, [post(9)], group_by="region").posts) == 4


def test_the_platform_is_a_column_among_several_files(read):
    assert [p.columns["platform"] for p in read([tweet_v1()], [comment()]).posts] == ["reddit", "twitter"]
    found = read([tweet_v1()], [post(1)], group_by="platform")
    assert [p.columns["platform"] for p in found.posts] == ["file2", "twitter"]


def test_since_is_inclusive_and_until_is_not(read):
    found = read(TABLE, [{"delete": "9"}], since="2024-03-02", until="3 March 2024")
    assert (found.ids, len(found.deletions)) == (["2"], 1)
    assert "outside --since and --until (2)" in found.notes
    assert read(TABLE, since="2024-03", until="2024-03-01T00:00:01Z").ids == ["1"]
    assert read(TABLE, since="20240303", timezone="Asia/Tokyo").ids == ["3"]


def test_a_period_that_cannot_be_applied_says_why(read):
    with pytest.raises(UsageError, match="--since soon"):
        read(TABLE, since="soon")
    with pytest.raises(UsageError, match="before --until"):
        read(TABLE, since="2025", until="2024")
    with pytest.raises(StreamerError, match=r"all the posts \(3\) are outside"):
        read(TABLE, since="2025")
    with pytest.raises(StreamerError, match="no times"):
        read("id,text\n1,a\n", since="2025")
