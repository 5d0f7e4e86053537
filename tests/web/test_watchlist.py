import gzip

import pytest

from streamer.leads.echoes import add_pairs
from streamer.leads.meaning.vectors import ModelName, VectorStore
from streamer.leads.settings import MeaningSettings
from streamer.store.keys import digest
from tests.support.posts import CURE, DAM, VOTE, gibberish, post
from tests.support.redis_servers import wait_until
from tests.web.browsing import card, download, expect, figure

RUST = "Rust causes tetanus"
RUST_POST = "😀 My grandmother swears that rust can cause <b>tetanus</b>"


def labels(tracer):
    return [entry.label for entry in tracer.watchlist.entries()]


def watch_three(tracer):
    for text, label in (DAM, "dam"), (VOTE, "vote"), (CURE, "cure"):
        tracer.watchlist.add(text, label)


def with_an_echo(tracer):
    """Post 3 echoes the cascade of posts 1 and 2."""
    tracer.process([post(1, DAM), post(2, DAM, 1), post(3, VOTE, 2)])
    wordings = [tracer.store.view().post(digest(post_id)).wording for post_id in "13"]
    tracer.store.transact(VectorStore(tracer.store, ModelName("a model", "0")).name_model)
    tracer.store.transact(lambda transaction: add_pairs(tracer.store, transaction, [(*wordings, 0.87)]))


def test_a_new_entry_finds_the_stored_posts_in_the_background(api, tracer):
    tracer.process([post(number, f"{RUST_POST} {number}", 600 * number) for number in range(5)])
    entry = api.post("/api/watchlist", json={"text": RUST, "url": "https://example.org/rust"}).json()
    path = f"/api/watchlist/{entry['watch_id']}"
    detail = wait_until(lambda: (found := api.get(path).json())["searching"] is None and found)
    assert (detail["hits"], detail["url"], detail["spread"]["step_seconds"]) == (5, "https://example.org/rust", 60)
    assert [minute for minute, hits in enumerate(detail["spread"]["hits"]) if hits] == [0, 10, 20, 30, 40]
    first = api.get(f"{path}/hits", params={"limit": 3, "since": "2024-03-01T00:10"}).json()
    rest = api.get(f"{path}/hits", params={"since": "2024-03-01T00:10", "cursor": first["next"]}).json()
    assert ([hit["post"]["post_id"] for hit in first["hits"] + rest["hits"]], first["total"]) == (list("4321"), 4)
    assert [RUST_POST[start:end] for start, end in first["hits"][0]["words"]] == ["rust", "cause", "tetanus"]
    assert [api.get(f"/api/watchlist/nothing{tail}").status_code for tail in ("", "/hits")] == [404, 404]


def test_entries_are_paged_ranked_and_filtered(api, tracer):
    watch_three(tracer)
    tracer.process([post(1, VOTE), post(2, VOTE), post(3, DAM)])

    def asked(**query):
        page = api.get("/api/watchlist", params=query).json()
        return [(entry["label"], entry["hits"]) for entry in page["entries"]], page["next"], page["total"]

    assert asked() == ([("dam", 1), ("vote", 2), ("cure", 0)], None, 3)
    assert asked(order="hits", limit=2) == ([("vote", 2), ("dam", 1)], 2, 3)
    assert asked(q="LEMON cure") == ([("cure", 0)], None, 1)


def test_an_uploaded_list_loses_only_its_bad_rows_and_a_bad_file_is_explained(api, tracer):
    listed = f"text,label,url\n{RUST},rust,https://example.org/rust\nhi,slight,\n{CURE},,\n".encode()
    outcome = api.post("/api/watchlist/file?name=../claims.csv.gz", content=gzip.compress(listed)).json()
    assert (outcome["watched"], outcome["refused"], "too short" in outcome["refusals"][0]) == (2, 1, True)
    first, _ = tracer.watchlist.entries()
    assert (first.label, first.url) == ("rust", "https://example.org/rust")
    for body in b"", b"a,b\n1,2\n", bytes(range(256)):
        refusal = api.post("/api/watchlist/file?name=mine.csv", content=body)
        assert (refusal.status_code, "streamer-" in refusal.text) == (422, False)


def test_a_double_click_removes_one_entry_and_undo_brings_it_back_with_its_hits(page, api, tracer):
    watch_three(tracer)
    tracer.process([post(1, VOTE)])
    page.goto(f"{api.base_url}#/watchlist")
    page.get_by_role("button", name="Remove").first.dblclick(delay=150)
    expect(page.get_by_text("2 of 2 entries")).to_be_visible()
    expect(page.locator(".entry .watched")).to_have_text(["vote", "cure", "dam"])
    assert labels(tracer) == ["dam", "cure"]
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_text("3 of 3 entries")).to_be_visible()
    expect(page.locator(".entry").first).to_contain_text("1 hit")
    assert labels(tracer) == ["dam", "cure", "vote"]


def test_a_label_goes_to_its_own_text_and_stays_there(page, api, tracer):
    page.goto(f"{api.base_url}#/watchlist")
    for text, label in (DAM, "dam"), (CURE, None), (f"{DAM} ", None):
        page.get_by_label("Text to watch").fill(text)
        if label:
            page.get_by_label("Label", exact=True).fill(label)
        page.get_by_role("button", name="Watch", exact=True).click()
        expect(page.get_by_label("Text to watch")).to_have_value("")
    assert labels(tracer) == ["dam", ""]


def test_a_list_is_loaded_from_the_page(page, api, tracer, tmp_path):
    (tmp_path / "claims.csv").write_text(f"claim,label\n{RUST},rust\nhi,slight\n")
    page.goto(f"{api.base_url}#/watchlist")
    page.locator("input[type=file]").set_input_files(tmp_path / "claims.csv")
    expect(page.locator(".upload")).to_contain_text("Watching 1 text from the file. 1 left out")
    expect(page.locator(".entry .watched")).to_have_text(["rust"])


def test_an_entrys_page_has_its_count_its_spread_and_all_its_hits(page, show, tracer):
    tracer.watchlist.add(RUST, "rust")
    tracer.process([post(number, f"{RUST_POST} {gibberish(number)}", 60 * number) for number in range(40)])
    show("now?span=all")
    expect(card(page, "Watchlist hits")).to_contain_text("8 of 40 hits")
    card(page, "Watchlist hits").get_by_role("link", name="rust").first.click()
    expect(figure(page, "Hits")).to_have_text("40")
    expect(page.get_by_role("img", name="Hits over time")).to_be_visible()
    expect(card(page, "Hits")).to_contain_text("30 of 40 hits")
    expect(card(page, "Hits").locator("mark").first.locator("strong")).to_have_text(["rust", "cause", "tetanus"])
    name, rows = download(page)
    assert (name, len(rows)) in {("hits.csv", 40), ("hits-only-30-of-40.csv", 30)}
    assert (rows[0]["passage"], rows[0]["words"]) == ("rust can cause <b>tetanus", "rust cause tetanus")


def test_echoes_show_beside_a_cascade_as_leads(page, show, tracer):
    with_an_echo(tracer)
    show("cascades")
    page.get_by_role("link", name="river authority").first.click()
    expect(card(page, "Echoes")).to_contain_text("Ballot machines")
    expect(card(page, "Echoes")).to_contain_text("similarity 0.87")
    expect(card(page, "Echoes")).to_contain_text("The model has read 0% of the posts")


def test_echoes_of_a_post_need_no_model_on_the_server_but_search_does(api, tracer):
    assert api.get("/api/meaning").json() == {"searchable": False, "coverage": None}
    with_an_echo(tracer)
    for post_id in "123":
        (echo,) = api.get(f"/api/echoes/posts/{post_id}").json()["echoes"]
        assert (echo["post"]["post_id"], echo["source"]["post_id"], echo["similarity"]) == ("3", "1", 0.87)
    refusal = api.post("/api/search/meaning", json={"text": DAM})
    assert (refusal.status_code, "--meaning" in refusal.text) == (409, True)


def test_search_finds_a_text_in_another_language(page, serving, tracer):
    pytest.importorskip("onnxruntime", reason="this needs the meaning extra")
    api = serving(tracer, meaning=MeaningSettings(meaning=True))
    tracer.process([post(1, DAM), post(2, VOTE, 1)])
    wait_until(lambda: (api.get("/api/meaning").json()["coverage"] or {}).get("share") == 1)
    page.goto(f"{api.base_url}#/search?text=La presa del norte se ha agrietado y hay que evacuar tres pueblos")
    expect(card(page, "In other words and languages").locator(".text")).to_have_text([DAM])
