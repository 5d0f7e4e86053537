import pytest

from streamer.groups.signals import hashtag_pairs, links_of
from streamer.store.rows import PostRow


def links(text, expanded=()):
    return links_of(PostRow("1", text, 0, b"", links=expanded))


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("HTTP://WWW.News.example/Story/?utm_source=x&utm_medium=y", "news.example/Story"),
        ("(https://m.news.example/story?fbclid=1&amp;page=2&gclid=3#comments).", "news.example/story?page=2"),
        ("https://news.example/?b=2&a=1", "news.example?a=1&b=2"),
        ("https://www.youtube.com/watch?v=abc&si=Zq", "youtube.com/watch?v=abc"),
        ("https://forum.example/read?t=5", "forum.example/read?t=5"),
        ("https://app.example/#/item/5", "app.example#/item/5"),
        ("https://wiki.example/Dam_(river)", "wiki.example/Dam_(river"),
        ("https://[", "["),
    ],
)
def test_a_link_loses_what_differs_between_two_shares_of_one_page(written, plain):
    assert links(f"Read {written} now") == [plain]


def test_the_expanded_link_comes_first_and_a_cut_one_is_none():
    assert links("https://t.co/abc", ("https://news.example/story?utm_id=1",)) == ["news.example/story"]
    assert links("Read https://t.co/a… or https://news.example/sto...") == []


def test_hashtags_count_in_sequence_in_any_case_and_script():
    assert hashtag_pairs("#Dam broke #FLOOD #ＮＯＷ") == ["#dam #flood", "#flood #now"]
    assert hashtag_pairs("#बाढ़ #दिल्ली") != hashtag_pairs("#बाढ़ #देश")
    assert hashtag_pairs("#dam #Dam it&#39;s https://news.example/#top") == []
