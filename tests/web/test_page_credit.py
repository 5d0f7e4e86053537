"""What the pages say of who was first, and of what changed."""

import re

from tests.support.posts import CURE, DAM, VOTE, gibberish, post
from tests.web.browsing import card, expect, figure

DENIAL = DAM.replace("has cracked", "has not cracked")


def open_first_cascade(page, show):
    show("cascades")
    page.locator(".row").first.click()
    expect(page.locator(".pair").first).to_be_visible()


def test_accounts_at_the_first_instant_stand_level(page, show, tracer):
    tracer.process([post(1, DAM, 0, "ana"), post(2, DAM, 0, "bo"), post(3, DAM, 60, "cy")])
    show("cascades")
    expect(page.locator(".row")).to_contain_text("2 accounts tied for first")
    expect(page.locator(".row")).not_to_contain_text("ana")
    open_first_cascade(page, show)
    expect(page.locator(".lead .author")).to_have_count(2)
    expect(page.locator(".tree .byline")).to_have_text(re.compile("2 accounts at once *1 Mar"))
    expect(page.locator(".pair").first).to_contain_text("The times do not show who was first")
    expect(page.locator("main")).not_to_contain_text("Earliest seen")
    show("authors/ana")
    expect(figure(page, "Began")).to_have_text(re.compile("^0"))
    expect(figure(page, "Tied for first")).to_have_text(re.compile("^1"))


def test_a_repost_gets_no_credit_for_an_original_outside_the_data(page, show, tracer):
    shared = {"repost_author": "gazette"}
    tracer.process([post(n, f"RT @gazette: {DAM}", 60 * n, name, **shared) for n, name in enumerate(["ana", "bo"])])
    show("cascades")
    expect(page.locator(".row")).to_contain_text("Original by gazette is outside the data")
    expect(page.locator(".row")).not_to_contain_text("ana")
    open_first_cascade(page, show)
    expect(page.locator(".pair .source")).to_contain_text("Original by gazette is outside the data")
    expect(page.locator("main")).not_to_contain_text("Earliest seen")
    show("authors/bo")
    expect(card(page, "Whom it copied").locator("tbody")).to_contain_text("gazette outside the data")


def test_disputes_are_counted_apart_with_the_first(page, show, tracer):
    texts = [DAM, DAM, f"False: {DAM}", DAM, DENIAL]
    tracer.process([post(n, text, 600 * n, f"user{n}") for n, text in enumerate(texts)])
    show("cascades?kind=disputed")
    expect(page.locator(".row .disputes")).to_have_text("2 disputes")
    open_first_cascade(page, show)
    expect(figure(page, "Disputes")).to_have_text("2 of these posts, from 1 Mar 2024, 00:20")
    page.get_by_role("link", name="Disputes").click()
    expect(page.locator(".copy .author")).to_have_text(["user2", "user4"])
    expect(page.locator(".copy .disputes")).to_have_count(2)


def test_a_template_is_labelled_and_listed_after_smaller_cascades(page, show, tracer):
    form = "My week on the running track: {} laps finished, {} minutes in all and {} new friends made at the stadium"
    filled = [post(f"run{n}", form.format(n + 3, 7 * n + 40, n + 11), n, f"runner{n}") for n in range(12)]
    tracer.process([*filled, post(1, DAM, 20, "ana"), post(2, DAM, 30, "bo")])
    for view in "now", "cascades":
        show(view)
        expect(page.locator(".row")).to_contain_text([DAM, "Template"])


def test_a_word_has_one_number_on_every_page(page, show, tracer):
    stitched = post("both", f"{DAM}. {VOTE}", 30, "cy")
    shares = [post("share", "", 40, "di", repost_of="1"), post("lone", f"RT @gazette: {CURE}", 50, "di")]
    tracer.process([post(1, DAM, 0, "ana"), post(2, VOTE, 10, "bo"), post(3, DAM, 20, "ana"), stitched, *shares])
    show()
    for label, count in {"Posts": 6, "Copies": 1, "Repeats": 1, "Reposts": 2, "Cascades": 2}.items():
        expect(figure(page, label)).to_have_text(re.compile(rf"^{count}\b"))
    for name, label, count in ("cy", "Copies", 1), ("ana", "Repeats", 1), ("di", "Reposts", 2):
        show(f"authors/{name}")
        expect(figure(page, label)).to_have_text(re.compile(rf"^{count}\b"))


def test_changes_at_either_end_are_marked(page, show, tracer):
    tracer.process([post(1, f"Relax: {VOTE} which is safe", 0), post(2, f"Alert: {VOTE} which is deadly", 9)])
    open_first_cascade(page, show)
    expect(page.locator(".pair ins")).to_have_text(["Alert", "deadly"])
    expect(page.locator(".pair del")).to_have_text(["Relax", "safe"])


def test_a_change_deep_in_a_long_post_is_shown(page, show, tracer):
    before, after = gibberish(1, 300), gibberish(2, 50)
    tracer.process([post(1, f"{before} safe {after}", 0), post(2, f"{before} deadly {after}", 9)])
    open_first_cascade(page, show)
    expect(page.locator(".pair ins")).to_have_text("deadly")
    expect(page.locator(".pair del")).to_have_text("safe")


def test_a_deep_wording_stands_under_its_parent_and_the_chart_has_every_post(page, api, tracer):
    words, texts = gibberish(1, 60).split(), []
    for step in range(10):
        words[5 * step + 3] = gibberish(100 + step, 1)
        texts.append(" ".join(words))
    tracer.process([post(n, text, 60 * n) for n, text in enumerate(texts)])
    tracer.process([post(f"again{n}", texts[0], 700 + n) for n in range(90)])
    page.goto(f"{api.base_url}#/cascades")
    page.locator(".row").first.click()
    card(page, "Wordings").get_by_role("button", name="Show more").click()
    expect(page.locator(".tree li").last).to_contain_text("№10 from №9")
    edges = [article.bounding_box()["x"] for article in page.locator(".tree article").all()]
    assert edges == sorted(set(edges))
    assert api.get(f"/api/{page.url.partition('#/')[2]}").json()["growth"]["sizes"] == list(range(1, 101))


def test_a_search_for_a_stored_copy_shows_the_change_from_the_earliest_post(page, api, tracer):
    tracer.process([post(1, DAM, 0, "ana"), post(2, DENIAL, 5, "bo")])
    page.goto(f"{api.base_url}#/search?text={DENIAL}")
    expect(page.locator(".pair .source .author")).to_have_text("ana")
    expect(page.locator(".pair ins")).to_have_text("not")
    expect(card(page, "Where it came from")).to_contain_text("First with this wording")


def test_a_search_for_any_part_of_a_rumour_tells_how_it_spread(page, api, tracer):
    words = f"{DAM} {VOTE} {CURE}".split()
    tracer.process([post(n, " ".join(words), n, f"user{n}") for n in range(5)])
    for start in range(len(words) - 10):
        found = api.post("/api/search", json={"text": " ".join(words[start : start + 10])}).json()
        assert [cascade["size"] for cascade in found["cascades"]] == [5]
    page.goto(f"{api.base_url}#/search?text={DAM}")
    expect(card(page, "How it spread").locator(".amount")).to_have_text("5posts")


def test_one_box_finds_words_hashtags_links_and_accounts_but_no_part_of_a_word(page, show, tracer):
    tagged = f"{VOTE} #recount https://news.example/ballots"
    tracer.process([post(1, DAM, 0, "ana"), post(2, DAM, 5, "Bo_Lind"), post(3, tagged, 9, "ana")])
    show("search")
    posts = card(page, "Posts with these words")
    searches = {"northern DAM": 2, "north": 0, "#recount": 1, "#count": 0, "news.example/ballots": 1, "@bo_lind": 1}
    for query, count in searches.items():
        page.get_by_label("Text to search for").fill(query)
        page.keyboard.press("Enter")
        expect(posts).to_contain_text(f"{count} of {count} post" if count else "No post has all of these words")
        assert count or page.locator(".row").count() == 0
    page.locator(".card", has_text="An account has this name").get_by_role("link").click()
    expect(card(page, "Whom it copied").locator("tbody td")).to_have_text(["ana", "1", "0", "5 seconds"])
    card(page, "Whom it copied").get_by_role("link", name="ana").click()
    expect(card(page, "What it began").locator(".row")).to_contain_text(DAM)
    expect(card(page, "Who copied it")).to_contain_text("Bo_Lind")
    expect(card(page, "Its posts")).to_contain_text("2 of 2 posts")


def test_flows_are_drawn_with_what_they_leave_out(page, show, tracer):
    def by(side, post_id, text, second):
        return post(post_id, text, second, f"user{post_id}", columns={"side": side})

    copies = [by("<b>press", 1, DAM, 0), by("fans", 2, DAM, 60), by("fans", 3, DAM, 120)]
    tracer.process([*copies, by("fans", 4, VOTE, 200), by("<b>press", 5, VOTE, 200)])
    show()
    page.get_by_role("link", name="Flows").click()
    expect(page.locator(".flows path")).to_have_text("<b>press to fans: 2 copies")
    expect(page.locator("tbody td")).to_have_text(["<b>press", "fans", "2", "0", "90 seconds"])
    expect(page.locator(".footnote")).to_contain_text("1 post at the same time")
