import json
import re

import pytest

from streamer.errors import UsageError
from streamer.readers.messages import MessageReader, encode_record
from streamer.readers.pseudonyms import KEY_VARIABLE
from streamer.readers.settings import ReadSettings
from streamer.records import Delete, DeleteAuthor
from tests.readers import invented
from tests.readers.invented import DID, post


@pytest.fixture(autouse=True)
def _key(monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, "a secret for tests")


@pytest.mark.parametrize(
    "text",
    [
        *("RT @Ana_K: late", "hi @ana_k.", "@ana_k你好", "＠ana_k", "RT@ana_k: hi", "cc:@ana_k,@ana_k", "thanks@ana_k"),
        *(
            "https://twitter.com/ana_k/status/1",
            "x.com/Ana_K?s=20",
            "https://t.me/s/ana_k/4",
            "ask u/ana_k or /u/ana_k",
        ),
        *("https://www.reddit.com/user/ana_k/", "https://www.tiktok.com/@ana_k/video/1", "instagram.com/ana_k/"),
        *("https://www.facebook.com/profile.php?id=ana_k", "https://bsky.app/profile/ana_k/post/1"),
    ],
)
def test_mentions_and_profile_links_get_their_authors_pseudonym(read, text):
    (found,) = read([post(1, text, author="ana_k", url="https://a.example/ana_k")], pseudonymise=True).posts
    assert re.fullmatch(r"\w{15}", found.author)
    assert found.text == re.sub("(?i)ana_k", found.author, text)
    assert b"ana_k" not in encode_record(found).lower()


@pytest.mark.parametrize(
    "text", ["@ana.bsky.social", "ana.k@mail.example", "@ana@hills.example", "@анна", "@ana.k_9", "@ana_k.b_ana", DID]
)
def test_longer_handles_leave_nothing(read, text):
    assert re.fullmatch(r"to @?u[0-9a-f]{14} now", read([post(1, f"to {text} now")], pseudonymise=True).texts[0])


def test_ordinary_text_and_numeric_ids_stay(read):
    text = "meet @ 5, and/or see https://news.example/a/b or https://x.com/i/status/1 or netflix.com/title"
    assert read([post(17, text)], pseudonymise=True).posts == read([post(17, text)]).posts


@pytest.mark.parametrize(
    "records",
    [
        [invented.jetstream_v1(invented.commit(text="a")), invented.jetstream_v1(invented.commit(operation="delete"))],
        [invented.status(), {"event": "delete", "payload": "11"}],
        [post("ana-1", author="ana"), {"delete": "ana-1"}],
        [invented.chat(invented.message(text="a"), chat_id="ana"), {"delete": "telegram:ana:1"}],
    ],
)
def test_ids_lose_their_author_and_deletions_still_find_them(read, records):
    found = read(records, pseudonymise=True)
    (one,) = found.posts
    assert found.deletions == [Delete(one.alias or one.id)]
    assert b"ana" not in encode_record(one)


def test_an_authors_alias_is_replaced_like_the_deletion_that_names_it(read):
    found = read([post(1, author="ana", author_alias="ana-7"), {"delete_author": "ana-7"}], pseudonymise=True)
    assert found.deletions == [DeleteAuthor(found.posts[0].author_alias)]
    assert b"ana" not in encode_record(found.posts[0])


def test_platforms_mentions_meet_the_authors_that_they_name(read):
    def facet(start, end):
        return {"index": {"byteStart": start, "byteEnd": end}, "features": [{"did": DID}]}

    skeet = invented.commit(text="é @ana.example", facets=[facet(9, 4), facet(3, 15), facet(3, 7)])
    link = '<a href="https://harbour.example/@ana" class="u-url mention">@<span>ana</span></a>'
    named = invented.message(text=["é ", {"type": "mention_name", "text": "Ana K", "user_id": 5}], from_id="user5")
    records = [invented.jetstream_v1(skeet), invented.status(content=f"<p>é {link}</p>"), invented.chat(named)]
    posts = read(records, pseudonymise=True).posts
    assert [one.text for one in posts] == [f"é @{one.author}" for one in posts]
    assert len(posts) == 3


def test_messages_agree_with_files_and_the_key_decides(read, monkeypatch):
    (expected,) = read([post("ana-1", author="ana")], pseudonymise=True).posts
    reader = MessageReader(ReadSettings(pseudonymise=True))
    assert reader.read(json.dumps(post("ana-1", author="ana")).encode())[0] == [expected]
    assert reader.read(b'{"delete_author": "ana"}')[0] == [DeleteAuthor(expected.author)]
    assert reader.read_tombstone(b"ana-1")[0] == [Delete(expected.id)]
    monkeypatch.setenv(KEY_VARIABLE, "another")
    assert read([post(1, author="ana")], pseudonymise=True).posts[0].author != expected.author
    monkeypatch.delenv(KEY_VARIABLE)
    with pytest.raises(UsageError, match=KEY_VARIABLE):
        read([post(1)], pseudonymise=True)


def test_a_rejection_names_no_account(read):
    found = read([post(1), post(2, author="zed", created_at="zed"), b'{"author": "zed"'], pseudonymise=True)
    assert [bad.line for bad in found.rejected] == [2, 3]
    assert "zed" not in repr(found.rejected)


@pytest.mark.parametrize(
    "text",
    [
        *("RT Marlow_Q: late", "thanks MARLOW_Q!", "#marlow_q", "#TeamMarlow_Q2024", "marlow_q's", "marlow_qさん"),
        *("marlow_q.bsky.social", "https://marlow_q.blog.example/a", "https://a.example/marlow_qpics", "&#64;marlow_q"),
        *("https://a.example/?q=from%3Amarlow%5Fq", "%2540marlow%255Fq", "ｍａｒｌｏｗ＿ｑ", "mar\u200blow_q"),
    ],
)
def test_a_known_authors_name_is_replaced_wherever_it_stands(read, text):
    first, second = read([post(1, f"İ {text} now"), post(2, second=1, author="Marlow_Q")], pseudonymise=True).posts
    assert second.author in first.text
    assert not re.search("(?i)low|ｌｏｗ", first.text)


def test_names_of_several_words_and_of_other_scripts(read):
    posts = [
        post(1, "the Quillby Gazette and 港口新闻说 but quillby"),
        post(2, author="Quillby Gazette"),
        post(3, author="港口新闻"),
    ]
    text, gazette, news = read(posts, pseudonymise=True).posts
    assert text.text == f"the {gazette.author} and {news.author}说 but quillby"


def test_a_name_inside_an_ordinary_word_stays(read):
    text = "RT PLEASE: a banana &amp; 100%25 anagrams"
    assert read([post(1, text, author="ana")], pseudonymise=True).texts == [text]


def test_a_retweeted_name_is_known_from_then_on(read):
    texts = ["thanks pellwick", "RT pellwick: late", "https://videos.com/user/orrinv"]
    found = read([post(number, text) for number, text in enumerate(texts)], pseudonymise=True)
    assert not re.search("pellwick|orrinv", " ".join(found.texts))


def test_kept_columns_and_links_are_covered(read):
    table = "text,author,account_type,displayName,userID,note,urls\na,marlow,left,Mar Low,44,by marlow,https://marlow.example\n"
    (found,) = read(table, keep_columns=("account_type,displayName,userID,note,author",), pseudonymise=True).posts
    assert (found.columns["account_type"], found.columns["author"]) == ("left", found.author)
    assert not re.search(rb'(?i)mar ?low|"44"', encode_record(found))


def test_a_stream_replaces_the_names_that_it_has_met():
    reader = MessageReader(ReadSettings(pseudonymise=True))
    (first,), _ = reader.read(json.dumps(post(1, author="marlow")).encode())
    assert reader.read(json.dumps(post(2, "thanks marlow")).encode())[0][0].text == f"thanks {first.author}"
