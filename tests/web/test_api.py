import json
import re

import pytest
from msgspec import structs

from streamer.copies.matching.texts import TextReader
from streamer.copies.tracer import Tracer
from streamer.records import Delete, DeleteAuthor, Post
from streamer.times import SECOND
from streamer.topics.monitor import TopicMonitor
from tests.support.posts import CURE, DAM, START, VOTE, gibberish, post
from tests.support.redis_servers import RedisServer, wait_until
from tests.support.stories import STRIKE, Writer, in_order

DENIAL = DAM.replace("has cracked", "has not cracked")


def pages(api, path, name, **query):
    found, cursor = [], {}
    while True:
        page = api.get(path, params=query | cursor).raise_for_status().json()
        found += page[name]
        if page["next"] is None:
            return found
        cursor = {"cursor": page["next"]}


def only_cascade(api):
    (cascade,) = api.get("/api/cascades").json()["cascades"]
    return f"/api/cascades/{cascade['cascade_id']}"


def test_sent_posts_are_traced_and_bad_records_are_reported(api):
    lines = [{"id": "at://a/b", "text": DAM, "author": "ana"}, {"id": 2}, {"id": 3, "text": "😀 " + DENIAL}]
    receipt = api.post("/api/posts", content="\n".join(map(json.dumps, lines))).json()
    assert (receipt["accepted"], receipt["rejected"], receipt["rejections"][0]["line"]) == (2, 1, 2)
    assert [event["post_id"] for event in receipt["copies"]] == ["3"]

    copy = api.get("/api/posts/3").json()
    (match,) = copy["matches"]
    assert copy["at"] is not None
    assert (copy["kind"], match["source"]["author"], list(copy["origins"])) == ("near", "ana", ["at://a/b"])
    assert [copy["text"][change["start"] : change["end"]] for change in match["changes"]] == ["not"]
    assert api.get("/api/posts/at://a/b").json()["cascades"][0]["size"] == 2

    api.post("/api/posts", json={"delete": "3"}).raise_for_status()
    assert api.get("/api/posts/3").status_code == 404


def test_search_finds_the_earliest_post_and_stores_nothing(api, tracer):
    tracer.process([post(1, DAM, 0, "ana"), post(2, DENIAL, 5, "bo")])
    commits = tracer.store.state().commits
    found = api.post("/api/search", json={"text": f"Wow. {DENIAL}"}).json()
    assert [(match["source_id"], match["origin_id"]) for match in found["matches"]] == [("2", "1")]
    assert found["origins"]["1"]["text"] == DAM
    assert api.post("/api/search", json={"text": CURE}).json()["matches"] == []
    assert tracer.store.state().commits == commits


@pytest.mark.on_server_and_cluster
def test_cascades_are_paged_and_filtered(api, tracer):
    sizes = range(2, 9)
    tracer.process([post(f"{size}-{n}", gibberish(size), 1000 - 100 * size + n) for size in sizes for n in range(size)])
    tracer.process([post("share", "", 5000, repost_of="4-0")])

    def origins(**query):
        return [int(one["origin_id"][0]) for one in pages(api, "/api/cascades", "cascades", limit=2, **query)]

    assert sorted(origins()) == list(sizes)
    assert origins(min_size=6) == [8, 7, 6]
    assert origins(max_size=3) == [3, 2]
    assert origins(order="latest") == [4, 2, 3, 5, 6, 7, 8]
    assert origins(kind="reposted") == [4]
    assert origins(order="latest", since=START // SECOND + 500, until="2024-03-01T00:11:40") == [4, 5]


def test_a_cascade_has_its_tree_growth_accounts_and_posts(api, tracer):
    later = DENIAL.replace("three villages", "forty villages")
    texts = [DAM, DAM, DENIAL, DENIAL, later]
    tracer.process([post(n, text, 60 * n, "ana" if n < 3 else "bo") for n, text in enumerate(texts)])
    tracer.process([post("share", "", 30, "cy", repost_of="0")])
    path = only_cascade(api)
    cascade = api.get(path).json()
    names = {variant["variant_id"]: variant["first"]["post_id"] for variant in cascade["tree"]}
    tree = [(names[one["variant_id"]], names.get(one["parent_id"]), one["posts"]) for one in cascade["tree"]]
    assert tree == [("0", None, 3), ("2", "0", 2), ("4", "2", 1)]
    assert cascade["growth"]["sizes"] == [1, 2, 3, 4, 5, 6]
    assert [(one["author"], one["posts"]) for one in cascade["accounts"]] == [("ana", 3), ("bo", 2), ("cy", 1)]

    def members(**query):
        return [member["post_id"] for member in pages(api, f"{path}/posts", "posts", limit=1, **query)]

    assert members() == ["0", "1", "2", "3", "4", "share"]
    assert members(kind="near") == ["2", "4"]
    assert members(since=START // SECOND + 30, until=START // SECOND + 120) == ["1", "share"]


def test_a_large_cascade_is_summarised_and_shows_a_late_wording(api, tracer):
    tracer.process([*(post(n, DAM, n, f"user{n}") for n in range(3000)), post("late", DENIAL, 4000)])
    answer = api.get(only_cascade(api))
    cascade = answer.json()
    assert len(answer.content) < 20_000
    assert (cascade["size"], cascade["growth"]["sizes"][-1]) == (3001, 3001)
    assert [variant["posts"] for variant in cascade["tree"]] == [3000, 1]


def test_a_long_post_is_cut_around_its_passage(api, tracer):
    tracer.process([post(1, DAM), post(2, f"{gibberish(1, 1000)} {DAM} {gibberish(2, 1000)}", 1)])
    copy = api.get(f"{only_cascade(api)}/posts").json()["posts"][1]
    start, end = (copy["matches"][0][edge] - copy["text_start"] for edge in ("start", "end"))
    assert len(copy["text"]) < 2000 < copy["text_length"]
    assert copy["text"][start:end] == DAM


def test_a_long_post_is_not_cut_into_words_for_each_of_its_cascades(api, tracer, monkeypatch):
    paragraphs = [gibberish(seed, 30) for seed in range(40)]
    long = "\n\n".join(paragraphs)
    tracer.process([post("long", long), *(post(n, text, 1 + n) for n, text in enumerate(paragraphs))])
    cascade_id = api.get("/api/cascades").json()["cascades"][0]["cascade_id"]
    cut, words = [], TextReader.words
    monkeypatch.setattr(TextReader, "words", lambda reader, texts: cut.extend(texts) or words(reader, texts))
    for path in "cascades", f"cascades/{cascade_id}", "posts/long", "posts", "overview?span=all":
        cut.clear()
        api.get(f"/api/{path}").raise_for_status()
        assert 0 < cut.count(long) < 5, path


def test_a_cascades_cursor_outlives_a_deletion_before_it(api, tracer):
    tracer.process([post(n, DAM, n) for n in range(6)])
    path = f"{only_cascade(api)}/posts"
    first = api.get(path, params={"limit": 3}).json()
    tracer.process([Delete("1")])
    rest = api.get(path, params={"cursor": first["next"]}).json()
    assert ([one["post_id"] for one in rest["posts"]], rest["total"]) == (["3", "4", "5"], 5)


def test_the_overview_ends_at_the_newest_post_and_ranks_by_growth(api, tracer):
    old = [post(f"old{n}", DAM, n) for n in range(9)]
    tracer.process([*old, post("late", DAM, 9000), *(post(n, VOTE, 9001 + n) for n in range(4))])
    hour, everything = (api.get("/api/overview", params={"span": span}).json() for span in ("1h", "all"))
    assert [(one["cascade"]["text"], one["gained"]) for one in hour["growing"]] == [(VOTE, 3), (DAM, 1)]
    assert [(one["cascade"]["text"], one["gained"]) for one in everything["growing"]] == [(DAM, 9), (VOTE, 3)]
    assert (sum(hour["activity"]["posts"]), sum(hour["activity"]["copies"])) == (5, 4)
    assert api.get("/api/status").json()["stream"] == "behind"
    tracer.process([Delete("old5")])
    assert sum(api.get("/api/overview", params={"span": "all"}).json()["activity"]["posts"]) == 13


def test_activity_over_decades_counts_every_post(api, tracer):
    tracer.process([post(1, DAM, -START // SECOND - 5000), post(2, DAM, 0), post(3, CURE, 1)])
    activity = api.get("/api/overview", params={"span": "all"}).json()["activity"]
    assert (activity["posts"][0], activity["posts"][-1], sum(activity["copies"])) == (1, 2, 1)
    assert len(activity["posts"]) <= 202


def test_posts_without_times_have_cascades_but_no_charts(api, tracer):
    tracer.process([Post("1", DAM), Post("2", DAM)])
    overview = api.get("/api/overview").json()
    assert (overview["activity"], overview["growing"][0]["gained"]) == (None, 1)
    assert api.get(only_cascade(api)).json()["growth"] is None


def test_a_topic_has_its_posts_and_cascades(api, tracer):
    writer = Writer()
    story = writer.story(STRIKE, 80, 20, 21)
    pasted = [structs.replace(one, text=f"{' '.join(STRIKE)} {DAM}") for one in story[:4]]
    tracer.process(in_order(writer.chatter(600, 0, 21), pasted, story[4:]))
    TopicMonitor(tracer.store).finish()
    (listed,) = pages(api, "/api/topics", "topics", limit=1)
    topic = api.get(f"/api/topics/{listed['topic_id']}").json()
    assert set(topic["terms"][:3]) <= set(STRIKE)
    assert [example["post_id"] for example in topic["examples"]] == listed["example_ids"]
    assert topic["examples"][0]["post_id"].startswith(STRIKE[0])
    assert pasted[0].id in [cascade["origin_id"] for cascade in topic["cascades"]]
    assert api.get("/api/topics", params={"min_size": 5000}).json()["topics"] == []


def test_an_edge_opens_its_posts_and_goes_at_once_with_a_deleted_author(api, tracer):
    texts = enumerate([DAM, VOTE])
    tracer.process([post(f"{name}{n}", text, 600 * n, name) for n, text in texts for name in ("ana", "bob")])
    (edge,) = wait_until(lambda: api.get("/api/accounts").json()["edges"])
    assert (edge["source"], edge["target"], edge["weight"]) == ("ana", "bob", 2)
    pair = {"source": "bob", "target": "ana"}
    examples = api.get("/api/accounts/edge", params=pair).json()["examples"]
    assert [later["text"] for _, later in examples] == [DAM, VOTE]
    tracer.process([DeleteAuthor("bob")])
    assert api.get("/api/accounts").json()["edges"] == []
    assert api.get("/api/accounts/edge", params=pair).status_code == 404


def test_watchlist_hits_go_with_their_post_or_their_entry(api, tracer):
    entry = api.post("/api/watchlist", json={"text": CURE, "label": "hoax"}).json()
    tracer.process([post(n, CURE, n) for n in range(3)])
    tracer.process([Delete("1")])
    hits = pages(api, "/api/watchlist/hits", "hits", limit=1)
    assert [(hit["post"]["post_id"], hit["label"]) for hit in hits] == [("2", "hoax"), ("0", "hoax")]
    assert api.delete(f"/api/watchlist/{entry['watch_id']}").json()["entries"] == []
    assert api.get("/api/watchlist/hits").json()["hits"] == []


def test_bad_requests_are_refused_with_a_reason(api):
    refusals = [
        (404, api.get("/api/cascades/not-hex")),
        (404, api.get("/api/cascades/00")),
        (404, api.get("/api/topics/nothing")),
        (404, api.delete("/api/watchlist/nothing")),
        (422, api.get("/api/cascades?cursor=zz")),
        (422, api.get("/api/cascades?limit=100000")),
        (422, api.get("/api/cascades?since=yesterday")),
        (422, api.get("/api/events", headers={"Last-Event-ID": "+"})),
        (422, api.post("/api/search", content=b'{"text": "\xff"}')),
        (422, api.post("/api/search", json={"text": 5})),
        (422, api.post("/api/search", json={"text": "a" * 100_001})),
        (422, api.post("/api/watchlist", json={"text": "hi"})),
        (422, api.post("/api/posts", content="nonsense")),
        (413, api.post("/api/posts", content="x\n" * 50_001)),
        (413, api.post("/api/search", content=b" " * 1_400_000)),
        (413, api.post("/api/search", content=iter([b" " * 700_000] * 2))),
    ]
    assert [answer.status_code for _, answer in refusals] == [status for status, _ in refusals]
    assert all(answer.json()["detail"] for _, answer in refusals)


def test_openapi_describes_every_answer(api):
    answer = api.get("/openapi.json")
    document = answer.json()
    assert set(re.findall(r'"#/components/schemas/(\w+)"', answer.text)) <= set(document["components"]["schemas"])
    cascades = document["paths"]["/api/cascades"]["get"]["responses"]["200"]["content"]["application/json"]
    assert cascades["schema"] == {"$ref": "#/components/schemas/CascadeList"}


def test_with_redis_down_it_says_so(serving, new_store, tmp_path):
    with RedisServer(tmp_path, password="hunter2") as redis:
        api = serving(Tracer(new_store(redis=redis.url)))
        api.post("/api/posts", json={"id": 1, "text": DAM})
        assert api.get("/healthz").status_code == 200
        assert "streamer_stored_posts 1.0" in api.get("/metrics").text
    for answer in api.get("/healthz"), api.get("/api/cascades"), api.post("/api/posts", json={"id": 2, "text": DAM}):
        assert answer.status_code == 503
        assert "Redis" in answer.text
        assert "hunter2" not in answer.text
    assert "streamer_store_up 0.0" in api.get("/metrics").text
