"""Groups and the networks of accounts, over HTTP and on the pages."""

import pytest
from msgspec.structs import replace

from streamer.readers.messages import encode_record
from streamer.records import Delete, DeleteAuthor
from tests.groups.society import Society, Team
from tests.support.posts import gibberish, post
from tests.support.redis_servers import wait_until
from tests.web.browsing import card, download, expect, figure, report_of

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def village():
    return Society(7, 2500, [Team("link", 12, turnout=0.9), Team("passage", 5, turnout=0.9)])


def pages(api, path, name, **query):
    items, cursor = [], "0"
    while cursor:
        page = api.get(path, params={**query, "cursor": cursor}).json()
        items, cursor = items + page[name], page["next"]
    assert len(items) == page["total"]
    return items


def pair(one, other, texts, **fields):
    return [
        post(f"{one}-{other}-{n}-{name}", gibberish(f"{one}{other}{n}"), 600 * n, name, **fields)
        for n in range(texts)
        for name in (one, other)
    ]


def test_a_server_finds_groups_by_itself_and_gives_every_post_behind_one(api, tracer, village):
    assert api.get("/api/groups").json()["pending"] is False
    api.post("/api/posts", content=b"\n".join(map(encode_record, village.posts))).raise_for_status()
    group, smaller = wait_until(lambda: api.get("/api/groups").json()["groups"], what="the groups")
    path = f"/api/groups/{group['group_id']}"
    detail, posts = api.get(path).json(), pages(api, f"{path}/posts", "posts", limit=17)
    members, bursts = pages(api, f"{path}/members", "members", limit=5), pages(api, f"{path}/bursts", "bursts", limit=5)
    assert {one["author"] for one in members} == {one["author"] for one in posts} == set(village.teams[0])
    assert (len(posts), len(posts) - len(bursts)) == (group["posts"], group["observed"])
    assert [detail["members"][row]["author"] for row in detail["timeline"]["rows"]] == [one["author"] for one in posts]
    first = pages(api, f"{path}/posts", "posts", burst=0)
    assert len(first) == bursts[0]["accounts"] and all(bursts[0]["pushed"] in one["text"] for one in first)
    assert len(pages(api, f"{path}/posts", "posts", author=members[0]["author"])) == members[0]["posts"]
    assert api.get("/api/groups", params={"until": "2020-01-01"}).json()["total"] == 0
    assert api.get("/api/groups/nothing").status_code == 404

    tracer.process([DeleteAuthor(name) for name in (members[0]["author"], *village.teams[1])])
    for route in "/api/groups", path, f"{path}/members", f"{path}/posts":
        assert f'"{members[0]["author"]}"' not in api.get(route).text
    assert api.get(f"/api/groups/{smaller['group_id']}").status_code == 404
    wait_until(lambda: api.get(path).json()["accounts"] == 11, what="the refresh")


def test_the_strongest_links_are_the_strongest_and_only_the_picture_is_thinned(api, tracer):
    clique = [post(f"{n}-{k}", gibberish(n), 600 * n, f"member{k}") for n in range(5) for k in range(20)]
    tracer.process([*clique, *pair("ana", "bo", 2)])
    page = wait_until(lambda: (page := api.get("/api/accounts?strongest=true").json())["edges"] and page)
    assert ([edge["weight"] for edge in page["edges"]], page["total"]) == ([5] * 100, 191)
    assert "ana" in [edge["source"] for edge in api.get("/api/accounts?thinned=true").json()["edges"]]


def test_an_edge_opens_all_of_its_posts_and_outlives_its_first_three(api, tracer):
    tracer.process(pair("ana", "bo", 9))
    wait_until(lambda: api.get("/api/accounts").json()["edges"])
    ends = {"source": "bo", "target": "ana"}
    assert len(pages(api, "/api/accounts/edge", "examples", limit=2, **ends)) == 9
    tracer.process([Delete(f"ana-bo-{n}-ana") for n in range(3)])
    assert [edge["weight"] for edge in api.get("/api/accounts").json()["edges"]] == [6]
    assert len(api.get("/api/accounts/edge", params=ends).json()["examples"]) == 6


def test_a_group_has_a_page_with_a_row_for_each_account_and_its_posts(page, show, tracer, village):
    renamed, *others = village.teams[0]
    tracer.process([replace(one, author=MARKUP) if one.author == renamed else one for one in village.posts])
    show("groups")
    expect(page.get_by_text("2 of 2 groups.")).to_be_visible()
    page.locator("a.row").first.click()
    expect(page.get_by_role("heading", name="12 accounts that act together more than chance")).to_be_visible()
    expect(page.locator(".together .name")).to_have_count(12)
    assert MARKUP in page.locator(".together title").all_text_contents()
    assert int(figure(page, "Co-actions").inner_text().split()[0]) > 100
    assert {row["author"] for row in download(page, "Accounts as CSV")[1]} == {*others, MARKUP}

    burst = card(page, "What they pushed").locator("a.row").first
    members, link = int(burst.locator(".amount b").inner_text()), burst.locator(".sample").inner_text()
    burst.click()
    expect(card(page, "The posts of this burst").get_by_text(f"{members} of {members} posts.")).to_be_visible()
    assert [link in row["text"] for row in download(page, "This burst as CSV")[1]] == [True] * members
    page.set_viewport_size({"width": 320, "height": 700})
    page.wait_for_function("() => document.documentElement.scrollWidth <= 320")


def test_an_account_without_links_is_not_told_that_authors_are_missing(page, show, tracer):
    tracer.process([*pair("ana", "bo", 2, shared=True), post("alone", gibberish(1), 0, "cy")])
    show("accounts?author=cy")
    expect(page.get_by_text("cy has no such link.")).to_be_visible()
    show("accounts")
    page.get_by_role("link", name="reposted the same post").click()
    expect(card(page, "Strongest links").locator("a.row")).to_contain_text("ana and bo")


def test_with_an_edge_open_the_download_is_its_posts(page, api, tracer):
    tracer.process([*pair("ana", "bo", 30), *pair("cy", "di", 2)])
    page.goto(f"{api.base_url}#/accounts")
    card(page, "Strongest links").locator("a.row").first.click()
    expect(page.get_by_text("20 of 30 shared texts.")).to_be_visible()
    assert [row["author"] for row in download(page)[1]] == ["ana", "bo"] * 30


def test_a_report_gives_an_accounts_true_number_of_links(page, tracer, tmp_path):
    heavy = [post(f"{n}-{k}", gibberish(n), 600 * n, f"member{k}") for n in range(3) for k in range(30)]
    hub = [post(f"h{n}-{k}", gibberish(f"h{n}"), 600 * n, f"spoke{k}") for n in range(2) for k in range(41)]
    tracer.process(heavy + hub)
    page.goto(f"{report_of(tracer, tmp_path)}#/accounts?author=spoke7")
    expect(card(page, "Strongest links").locator(".list-end")).to_contain_text("of 40 links. The tables")


def test_on_a_phone_the_networks_labels_keep_their_size(page, show, tracer):
    tracer.process([one for n in range(40) for one in pair(f"first_account_{n}", f"second_account_{n}", 2)])
    page.set_viewport_size({"width": 320, "height": 700})
    show("accounts")
    expect(page.locator(".network text").first).to_be_visible()
    boxes = [label.bounding_box() for label in page.locator(".network text").all()]
    assert all(box["height"] >= 12 and 0 <= box["x"] <= 320 - box["width"] for box in boxes)
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
