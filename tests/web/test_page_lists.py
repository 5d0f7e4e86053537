"""No list or download passes for more than it is, and a reader keeps their place in one."""

from streamer.study.scope import Scope
from streamer.times import DAY
from tests.support.posts import CURE, DAM, START, VOTE, gibberish, post
from tests.web.browsing import card, download, expect, figure, report_of

DAY_SECONDS = 86400


def pairs(count):
    return [post(f"{seed}-{n}", gibberish(seed), 60 * seed + n, f"user{n}") for seed in range(count) for n in range(2)]


def large_cascade():
    copies = [post(n, DAM, n, f"user{n}") for n in range(70)]
    return copies + [post(f"share{n}", "", 100 + n, f"fan{n}", repost_of="0") for n in range(46)]


def test_a_list_says_how_much_is_shown_and_pages_to_its_end(page, show, tracer):
    tracer.process(pairs(70))
    show("cascades")
    end = page.locator(".list-end")
    expect(end).to_contain_text("30 of 70 cascades")
    assert len(download(page)[1]) == 70
    page.get_by_role("button", name="Show more").focus()
    page.keyboard.press("Enter")
    expect(end).to_contain_text("60 of 70 cascades")
    expect(page.get_by_role("button", name="Show more")).to_be_focused()
    page.keyboard.press("Enter")
    expect(end).to_have_text("70 of 70 cascades.")
    expect(end).to_be_focused()
    expect(page.locator(".row")).to_have_count(70)


def test_every_list_of_a_live_cascade_reaches_its_end(page, api, tracer):
    tracer.process(large_cascade())
    page.goto(f"{api.base_url}#/cascades")
    page.locator(".row").click()
    accounts = card(page, "Accounts")
    for shown in 12, 48:
        expect(accounts).to_contain_text(f"{shown} of 116 accounts")
        accounts.get_by_role("button", name="Show more").click()
    expect(accounts.locator("tbody tr")).to_have_count(116)
    assert len(download(page)[1]) == 116
    page.get_by_role("link", name="Reposts").click()
    expect(card(page, "Each copy beside its source")).to_contain_text("15 of 46 posts")
    assert len(download(page)[1]) == 46


def test_a_report_says_what_it_left_out_of_a_cascade_and_of_its_file(page, tracer, tmp_path):
    tracer.process(large_cascade())
    page.goto(report_of(tracer, tmp_path) + "#/cascades")
    page.locator(".row").click()
    name, rows = download(page)
    assert f"only-{len(rows)}-of-116" in name
    expect(page.get_by_role("status")).to_contain_text(f"Saved only {len(rows)} of 116")
    page.get_by_role("link", name="Reposts").click()
    expect(card(page, "Each copy beside its source")).to_contain_text("12 of 46 posts. The tables beside this report")


def test_a_download_has_long_texts_whole_or_says_that_they_are_cut(page, api, tracer, tmp_path):
    long = gibberish(1, 400)
    tracer.process([post(1, long, 0, "ana"), post(2, long, 5, "bo")])
    page.goto(f"{api.base_url}#/cascades")
    assert [row["text"] for row in download(page)[1]] == [long]
    page.locator(".row").click()
    expect(page.locator(".pair")).to_be_visible()
    assert [(row["text"], row["source_text"]) for row in download(page)[1]] == [(long, ""), (long, long)]
    page.goto(report_of(tracer, tmp_path) + "#/cascades")
    assert download(page)[1][0]["text_is_cut"] == "true"
    page.locator(".row").click()
    expect(page.locator(".pair")).to_be_visible()
    assert [row["text_is_cut"] for row in download(page)[1]] == ["true", "true"]


def test_the_first_page_saves_every_hit_and_cascade_of_its_span(page, show, tracer):
    tracer.watchlist.add(CURE, "hoax")
    tracer.process([*pairs(11), *(post(f"cure{n}", CURE, 900 + n) for n in range(32))])
    show()
    expect(card(page, "Largest cascades")).to_contain_text("8 of 12 cascades")
    kinds = [row["row"] for row in download(page)[1]]
    assert (kinds.count("cascade"), kinds.count("watchlist hit")) == (12, 32)


def two_months():
    march = [post(f"dam{n}", DAM, n, f"user{n}", columns={"side": "left"}) for n in range(9)]
    april = [post(f"vote{n}", VOTE, 35 * DAY_SECONDS + n, "ana", columns={"side": "right"}) for n in range(4)]
    late = [post(f"late{n}", DAM, 36 * DAY_SECONDS + n, f"late{n}", columns={"side": "right"}) for n in range(2)]
    return march + april + late


def test_a_range_or_a_kept_value_ranks_and_counts_only_its_posts(page, show, tracer):
    tracer.process(two_months())
    amounts = page.locator(".amount")
    show("cascades?since=2024-04-01")
    expect(amounts).to_have_text(["4posts", "2of 11 posts"])
    page.get_by_role("link", name="Most accounts").click()
    expect(amounts).to_have_text(["2accounts", "1account"])
    show("cascades?since=2024-03-10&until=2024-03-20")
    expect(page.locator("main")).to_contain_text("No cascade fits")
    show("cascades?order=copies")
    page.get_by_label("Only").select_option("side=left")
    expect(amounts).to_have_text(["8copies"])
    expect(page.locator(".list-end")).to_have_text("1 of 1 cascade.")


def test_a_report_of_a_range_says_so_and_counts_only_that(page, tracer, tmp_path):
    tracer.process(two_months())
    page.goto(report_of(tracer, tmp_path, scope=Scope(since=START + 31 * DAY)))
    expect(page.locator(".state")).to_have_text("Report on 6 posts from 1 Apr 2024, 00:00")
    expect(figure(page, "Copies")).to_have_text("2 33% of posts")
    expect(page.locator(".amount")).to_have_text(["4posts", "2of 11 posts"])


def test_the_latest_order_shows_the_date_that_it_sorts_by(page, show, tracer):
    tracer.process(two_months())
    show("cascades?order=latest")
    expect(page.locator(".row")).to_contain_text(["Last post 6 Apr 2024", "Last post 5 Apr 2024"])


def test_back_returns_to_the_added_rows_and_the_scroll_position(page, show, tracer):
    tracer.process(pairs(70))
    show("cascades")
    page.get_by_role("button", name="Show more").click()
    row = page.locator(".row").nth(45)
    row.scroll_into_view_if_needed()
    position = page.evaluate("() => scrollY")
    row.click()
    expect(page.get_by_role("heading", name="Wordings")).to_be_visible()
    assert page.evaluate("() => scrollY") == 0
    page.go_back()
    expect(page.locator(".row")).to_have_count(60)
    assert page.evaluate("() => scrollY") == position > 0


def test_filter_boxes_follow_the_address_and_a_typed_date_is_one_step_back(page, show, tracer):
    tracer.process(two_months())
    show("cascades?min_size=3")
    entries = page.evaluate("() => history.length")
    page.get_by_label("From").press_sequentially("04012024")
    expect(page.locator(".amount")).to_have_text(["4posts"])
    assert page.evaluate("() => history.length") == entries + 1
    page.go_back()
    expect(page.get_by_label("From")).to_have_value("")
    page.get_by_label("At least").fill("10")
    expect(page.locator(".row")).to_have_count(1)
    show("cascades?until=2024-03-05")
    expect(page.get_by_label("At least")).to_have_value("")
    expect(page.get_by_label("Before")).to_have_value("2024-03-05")
