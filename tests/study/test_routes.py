"""Rankings, search, accounts and flows, through a real server."""

import pytest

from streamer.copies.cascades.reading import Cascades
from streamer.records import Delete, DeleteAuthor
from tests.support.posts import CURE, DAM, VOTE, gibberish, post
from tests.web.conftest import api, serving  # noqa: F401

# ruff: noqa: F811

DAY = 86_400
SECOND_DAY = {"since": "2024-03-02", "until": "2024-03-03"}


def get(api, path, **query):
    answer = api.get(f"/api/{path}", params=query)
    assert answer.status_code == 200, answer.text
    return answer.json()


def figures(page, *names):
    return [tuple(one[name] for name in names) for one in page["cascades"]]


def found(api, q, **query):
    return sorted(one["post_id"] for one in get(api, "posts", q=q, **query)["posts"])


@pytest.fixture
def month(tracer):
    """The dam is large on the first day, the vote is pasted on the second, and the cure spans it with no post."""
    kinds = {"ana": "news", "bo": "fan", "cy": "fan", "di": "bot"}
    rows = [
        *((DAM, second, "ana") for second in range(5)),
        (DAM, DAY + 9, "bo"),
        *((VOTE, DAY + 10 * number, author) for number, author in enumerate(["ana", "bo", "cy"])),
        *((CURE, second, author) for second, author in [(7, "di"), (3 * DAY, "cy")]),
    ]
    posts = [post(number, *row, columns={"type": kinds[row[2]]}) for number, row in enumerate(rows)]
    tracer.process([*posts, post("shared", "", DAY + 50, "di", repost_of="6", columns={"type": "bot"})])


def test_a_time_range_counts_and_ranks_only_its_own_posts(api, month):
    assert figures(get(api, "cascades"), "text", "size") == [(DAM, 6), (VOTE, 4), (CURE, 2)]
    page = get(api, "cascades", **SECOND_DAY)
    assert figures(page, "text", "size", "copies", "authors", "total_size") == [(VOTE, 4, 2, 4, 4), (DAM, 1, 1, 1, 6)]
    assert page["total"] == 2


def test_cascades_by_copies_accounts_kept_value_and_author(api, month):
    assert figures(get(api, "cascades", order="copies"), "copies", "size") == [(2, 4), (1, 6), (1, 2)]
    assert figures(get(api, "cascades", order="authors", limit=1), "text") == [(VOTE,)]
    assert figures(get(api, "cascades", order="latest"), "text") == [(CURE,), (VOTE,), (DAM,)]
    assert figures(get(api, "cascades", where="type=fan", min_size=2), "text", "size") == [(VOTE, 2)]
    assert figures(get(api, "cascades", author="di"), "text") == [(CURE,)]
    assert figures(get(api, "cascades", kind="repeated"), "text") == [(DAM,)]
    assert get(api, "cascades", where="type=nobody")["total"] == get(api, "cascades", author="nobody")["total"] == 0


@pytest.mark.parametrize(("path", "name", "total"), [("cascades", "cascade_id", 7), ("posts", "post_id", 14)])
def test_pages_give_each_row_once_though_all_tie(api, tracer, path, name, total):
    tracer.process([post(number, gibberish(number // 2)) for number in range(14)])
    pages = [get(api, path, limit=3)]
    while pages[-1]["next"]:
        pages.append(get(api, path, limit=3, cursor=pages[-1]["next"]))
    names = [one[name] for page in pages for one in page[path]]
    assert len(names) == len(set(names)) == pages[0]["total"] == total


def test_search_takes_words_phrases_tags_accounts_and_links(api, tracer):
    texts = {
        "word": "The DAM, they say, isn’t safe",
        "longer": "damage in Amsterdam",
        "tag": "#Dam again, says @Ana_B",
        "link": "see https://www.example.org/dam?page=2 (c++)",
        "russian": "Плотина треснула",
        "chinese": "北部dam大坝已经开裂",
    }
    posts = [post(name, text, author="bo") for name, text in texts.items()]
    tracer.process([*posts, post("own", "hello", author="ana_b", links=("https://hidden.example/x",))])
    assert found(api, "dam") == ["chinese", "link", "tag", "word"]
    assert found(api, "safe dam?") == found(api, '"they say"') == found(api, "isn't") == ["word"]
    assert found(api, '"say they"') == found(api, "example.org/da") == found(api, ".*") == []
    assert found(api, "#DAM") == found(api, "ana_b") == ["tag"]
    assert found(api, "@ana_b") == ["own", "tag"]
    assert found(api, "http://example.org/dam?page=2") == found(api, "c++") == ["link"]
    assert (found(api, "ПЛОТИНА"), found(api, "大坝"), found(api, "hidden.example")) == (
        ["russian"],
        ["chinese"],
        ["own"],
    )
    assert found(api, "", author="ana_b") == ["own"]
    assert get(api, "posts", q="@Ana_B")["author"] == "ana_b"


def test_search_follows_new_edited_and_deleted_posts_at_once(api, tracer):
    tracer.process([post(1, DAM, 0, "ana"), post(2, DAM, 1, "bo"), post(3, DAM, 2, "cy")])
    page = get(api, "posts", q="dam")["posts"]
    assert [(one["post_id"], one["kind"]) for one in page] == [("3", "exact"), ("2", "exact"), ("1", None)]
    assert len({one["cascade_id"] for one in page}) == 1
    tracer.process([Delete("1"), DeleteAuthor("bo"), post(3, VOTE, 2, "cy"), post(4, DAM, -5)])
    assert (found(api, "dam"), found(api, "ballot")) == (["4"], ["3"])
    assert api.get("/api/authors/bo").status_code == 404


def test_an_account_has_what_it_began_took_and_gave(api, tracer, month):
    ana, bo = get(api, "authors/ana"), get(api, "authors/BO")
    assert [ana[name] for name in ("posts", "originated", "was_copied", "was_reposted", "repeats")] == [6, 2, 3, 1, 4]
    assert [(one["author"], one["copies"], one["reposts"]) for one in ana["copied_by"]] == [
        ("bo", 2, 0),
        ("cy", 1, 0),
        ("di", 0, 1),
    ]
    assert ([one["text"] for one in ana["began"]], ana["columns"]) == ([DAM, VOTE], {"type": "news"})
    assert (bo["copies"], bo["copied_from"][0]["author"], bo["median_lag_seconds"]) == (2, "ana", (DAY + 19) / 2)
    assert [one["author"] for one in get(api, "authors", order="copies", limit=2)["authors"]] == ["bo", "cy"]
    tracer.process([post("odd", "hello", author="a/b c")])
    assert get(api, "authors/a/b c")["posts"] == 1


def test_flows_and_columns(api, month):
    (column,) = get(api, "columns")["columns"]
    assert (column["name"], column["values"][0]) == ("type", {"value": "news", "posts": 6})
    flows = [tuple(flow.values()) for flow in get(api, "flows", by="type", **SECOND_DAY)["flows"]]
    assert flows == [("news", "fan", 3, 0, 20), ("news", "bot", 0, 1, None)]


@pytest.mark.parametrize(
    "path", ["flows?by=colour", "cascades?where=type", "posts?cursor=00", "authors?since=2025-01-01&until=2024-01-01"]
)
def test_a_wrong_question_is_refused_with_its_cause(api, month, path):
    answer = api.get(f"/api/{path}")
    assert (answer.status_code, type(answer.json()["detail"])) == (422, str)


def test_an_empty_store_has_empty_lists(api):
    for path in "cascades", "posts", "authors", "flows?by=platform":
        assert api.get(f"/api/{path}").json()["total"] == 0


def test_a_template_is_labelled_and_ranked_below_smaller_cascades(api, tracer):
    form = "I just checked in at Northern Dam Visitor Centre with three other people today"
    tracer.process([post(number, form if number < 5 else DAM, number, f"u{number}") for number in range(7)])
    assert figures(get(api, "cascades"), "size", "is_template") == [(2, False), (5, True)]
    assert (
        [one.size for one in Cascades(tracer).most_copied(2)]
        == [one.size for one in Cascades(tracer).listed()]
        == [2, 5]
    )
