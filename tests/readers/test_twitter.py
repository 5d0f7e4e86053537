import pytest

from streamer.records import Delete, DeleteAuthor
from tests.readers.invented import LONG_ID, NOON, page, tweet_v1, tweet_v2

WHOLE = "the ferry is late again and nobody at the pier knows why"
EDIT_ID = "1763534999999999999"


def test_v1_keeps_the_id_exact_and_decodes_entities(read):
    found = read([tweet_v1(text="fish &amp; chips &lt;3 https://a.example/?x=1&copy=2")])
    (post,) = found.posts
    assert (found.format, post.id, post.author, post.created_at) == ("twitter-v1", LONG_ID, "ana", NOON)
    assert post.text == "fish & chips <3 https://a.example/?x=1&copy=2"


@pytest.mark.parametrize("fields", [{"full_text": WHOLE}, {"extended_tweet": {"full_text": WHOLE}}])
def test_v1_prefers_the_full_text_also_inside_a_retweet(read, fields):
    original = tweet_v1("1", "the ferry is…", **fields)
    found = read([original, tweet_v1("2", "RT @ana: the fe…", retweeted_status=original)])
    assert [(post.text, post.repost_of) for post in found.posts] == [(WHOLE, None), (WHOLE, "1")]


def test_v1_says_when_only_the_cut_text_was_collected(read):
    assert "compatibility mode" in read([tweet_v1(text="the ferry…", truncated=True)]).notes


def test_v1_stream_has_quotes_replies_deletions_and_notices(read):
    reply = tweet_v1(quoted_status={"id_str": "3"}, in_reply_to_status_id_str="4")
    notices = [{"limit": {"track": 5}}, {"scrub_geo": {"user_id": 7}}, {"disconnect": {"code": 4}}]
    found = read([*notices, reply, b"", {"delete": {"status": {"id_str": "9", "user_id_str": "7"}}}])
    assert (found.posts[0].quote_of, found.posts[0].reply_to) == ("3", "4")
    assert (found.deletions, found.rejected) == ([Delete("9")], [])


def test_v1_search_answer_is_unwrapped(read):
    assert read([{"statuses": [tweet_v1("2"), tweet_v1("1")], "search_metadata": {}}]).ids == ["1", "2"]


def test_v2_page_flattened_and_stream_forms_agree(read):
    original = tweet_v2("1", WHOLE.replace("and", "&amp;"))
    retweet = tweet_v2(text="RT @bo: the ferry…", referenced_tweets=[{"type": "retweeted", "id": "1"}])
    reference = {"type": "retweeted", **original, "author": {"username": "ana"}}
    flat = {**retweet, "author": {"username": "ana"}, "referenced_tweets": [reference]}
    paged = page(retweet, included=[original])
    (post,) = read([paged]).posts
    assert (post.id, post.text, post.repost_of, post.author) == (LONG_ID, WHOLE.replace("and", "&"), "1", "ana")
    assert read([flat]).posts == read([{**paged, "data": retweet}]).posts == [post]


def test_v2_long_post_quote_and_reply(read):
    references = [{"type": "quoted", "id": "3"}, {"type": "replied_to", "id": "4"}]
    (post,) = read([page(tweet_v2(text="the…", note_tweet={"text": WHOLE}, referenced_tweets=references))]).posts
    assert (post.text, post.quote_of, post.reply_to, post.repost_of) == (WHOLE, "3", "4", None)


def test_v2_edit_keeps_the_first_id_and_has_its_own_as_an_alias(read):
    edit = tweet_v2(EDIT_ID, WHOLE, edit_history_tweet_ids=[LONG_ID, EDIT_ID], created_at="2024-03-01T12:05:00Z")
    found = read([{"id": EDIT_ID, "action": "delete"}, page(edit, tweet_v2())])
    assert [(post.id, post.time) for post in found.posts] == [(LONG_ID, NOON), (LONG_ID, NOON + 300 * 10**6)]
    assert ([post.alias for post in found.posts], found.deletions) == ([None, EDIT_ID], [Delete(EDIT_ID)])


def test_edits_that_leave_the_text_alone_keep_their_aliases(read):
    ids = [LONG_ID, EDIT_ID, str(int(EDIT_ID) + 1)]
    found = read([page(*(tweet_v2(tweet_id, edit_history_tweet_ids=ids) for tweet_id in ids))])
    assert sorted((post.id, post.alias) for post in found.posts) == [(LONG_ID, alias) for alias in ids[1:]]


def test_an_account_is_known_by_its_handle_and_by_its_number(read):
    found = read([tweet_v1("1"), page(tweet_v2("2")), tweet_v2("3")])
    assert [(post.author, post.author_alias) for post in found.posts] == [("ana", "7"), ("ana", "7"), ("7", None)]
    (merged,) = read([{"id": "1", "text": "the ferry is late", "created_at": NOON}, tweet_v1("1")]).posts
    assert (merged.author, merged.author_alias) == ("ana", "7")


def test_v2_without_requested_fields_takes_its_time_from_the_id(read):
    tweet_id = str((NOON // 1000 - 1_288_834_974_657) << 22)
    (post,) = read([{"data": [{"id": tweet_id, "text": "a"}], "meta": {"result_count": 1}}]).posts
    assert (post.created_at, post.author) == (NOON, None)


def test_v2_compliance_events_and_lines_without_tweets(read):
    found = read(
        [
            {"errors": [{"title": "Not Found"}]},
            {"meta": {"result_count": 0}},
            {"data": {"delete": {"tweet": {"id": "1"}, "event_at": "2024-03-01T12:00:00Z"}}},
            {"data": {"user_delete": {"user": {"id": "7"}, "event_at": "2024-03-01T12:00:00Z"}}},
            {"id": "2", "action": "delete", "reason": "bounced"},
            {"id": "3", "action": "scrub_geo"},
            page(tweet_v2()),
        ]
    )
    assert (found.deletions, found.rejected) == ([DeleteAuthor("7", until=NOON), Delete("1"), Delete("2")], [])


@pytest.mark.parametrize(
    ("number", "created_at", "kinds"),
    [
        ("4400112", "2013-06-04T16:25:04Z", [DeleteAuthor]),
        ("4400112000", "2015-12-01T00:00:00Z", [DeleteAuthor]),
        ("4400112000", "2009-09-27T00:00:00Z", [Delete]),
        ("325200000000000001", "2013-04-19T10:51:36Z", [Delete]),
        (LONG_ID, "2024-03-01T12:00:00Z", [DeleteAuthor, Delete]),
    ],
)
def test_a_batch_result_deletes_a_post_or_an_account_as_its_id_and_date_allow(read, number, created_at, kinds):
    result = {"id": number, "action": "delete", "created_at": created_at, "reason": "protected"}
    assert read([result, {**result, "id": "5", "reason": "scrub_geo"}]).deletions == [kind(number) for kind in kinds]


def test_an_account_whose_suspension_is_lifted_keeps_its_posts(read):
    def event(kind, hour):
        return {"data": {kind: {"user": {"id": "7"}, "event_at": f"2024-03-01T{hour}:00:00Z"}}}

    assert read([event("user_suspend", 12), event("user_unsuspend", 13), tweet_v1()]).deletions == []


def test_one_bad_tweet_does_not_cost_its_page(read):
    found = read([page(tweet_v2("1"), tweet_v2("2", text=5), tweet_v2("3"))])
    assert (found.ids, len(found.rejected)) == (["1", "3"], 1)


def test_zeeschuimer_reads_the_post_and_not_the_time_of_collection(read):
    original = {"tweet": {"rest_id": "1", "legacy": {"full_text": WHOLE}}}
    legacy = {
        "full_text": "RT @bo: the…",
        "created_at": "Fri Mar 01 12:00:00 +0000 2024",
        "retweeted_status_result": {"result": original},
    }
    core = {"user_results": {"result": {"legacy": {"screen_name": "ana"}}}}
    capture = {
        "source_platform": "x.com",
        "timestamp_collected": 1,
        "data": {"rest_id": "2", "legacy": legacy, "core": core},
    }
    found = read([capture, {**capture, "source_platform": "linkedin.com"}])
    assert [(p.id, p.text, p.repost_of, p.author, p.time) for p in found.posts] == [("2", WHOLE, "1", "ana", NOON)]
    assert "4CAT" in found.rejected[0].reason
