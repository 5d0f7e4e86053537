"""What the pages say of the server, and how they read on a phone."""

import re
import subprocess
import time
from itertools import pairwise

import pytest

from streamer.copies.tracer import Tracer
from streamer.records import Post
from streamer.times import DAY, HOUR, SECOND
from streamer.topics.monitor import TopicMonitor
from tests.support.posts import DAM, START, VOTE, post
from tests.support.stories import STRIKE, Writer, in_order
from tests.web.browsing import expect, figure, report_of


def forgive_failed_requests(page):
    page.goto("about:blank")
    assert all("Failed to load resource" in error for error in page.errors)
    page.errors.clear()


def test_a_frozen_server_is_not_called_live(page, api):
    api.post("/api/posts", json=[{"id": n, "text": DAM} for n in range(2)])
    page.goto(str(api.base_url))
    expect(page.locator(".state")).to_contain_text("Live")
    page.route("**/api/**", lambda route: None)
    expect(page.locator(".state")).to_have_text("No connection", timeout=30_000)
    page.unroute_all(behavior="ignoreErrors")
    expect(page.get_by_role("alert")).to_have_count(0)
    forgive_failed_requests(page)


def test_a_failed_request_is_repeated_and_its_error_goes(page, api, tracer):
    tracer.process([post(1, DAM, 0), post(2, DAM, 1)])
    page.route("**/api/cascades?*", lambda route: route.abort())
    page.goto(f"{api.base_url}#/cascades")
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    page.unroute_all()
    expect(page.locator(".row")).to_be_visible()
    page.route("**/api/**", lambda route: route.abort())
    page.get_by_role("button", name="Download CSV").click()
    expect(page.locator(".heading .problem")).to_be_visible()
    page.unroute_all()
    expect(page.get_by_role("alert")).to_have_count(0)
    expect(page.locator(".heading")).to_contain_text("try it again")
    forgive_failed_requests(page)


def test_posts_dated_ahead_of_the_clock_are_counted(page, api, tracer):
    now = round(time.time() * SECOND)
    tracer.process([Post("1", DAM, now), Post("2", DAM, now + DAY), Post("3", VOTE, now + 400 * DAY)])
    for span in "1h", "all":
        page.goto(f"{api.base_url}#/now?span={span}")
        expect(figure(page, "Posts")).to_have_text(re.compile(r"^3\b"))
        expect(page.locator(".footnote")).to_contain_text("2 posts dated ahead of the clock")


def test_the_first_page_says_what_expired_and_what_came_too_old(page, serving, new_store):
    tracer = Tracer(new_store(retention="2h"))
    tracer.process([post(1, DAM, 0), post(2, DAM, 1)])
    tracer.process([post(f"later{n}", VOTE, 9 * 3600 + 600 * n) for n in range(4)], START + 10 * HOUR)
    tracer.sweep()
    tracer.process([post(3, DAM, 2)])
    page.goto(str(serving(tracer).base_url))
    expect(page.locator(".retention")).to_contain_text("Posts are kept for 2 hours")
    expect(page.locator(".retention")).to_contain_text("2 posts have expired. 1 post came too old to be kept.")


def test_a_wrong_value_is_named_in_words(page, api):
    for query, words in [
        ("min_size=0", "The least number of posts must be at least 1."),
        ("since=soon", "The start date must be a date"),
        ("order=best", "The order is not one that this page takes."),
    ]:
        page.goto(f"{api.base_url}#/cascades?{query}")
        expect(page.get_by_role("alert")).to_contain_text(words)
    forgive_failed_requests(page)


def test_the_welcome_pages_command_works_with_a_token(page, serving, tracer, monkeypatch):
    page.goto(str(serving(tracer, "open-sesame").base_url))
    page.get_by_label("Token").fill("open-sesame")
    page.keyboard.press("Enter")
    monkeypatch.setenv("STREAMER_TOKEN", "open-sesame")
    subprocess.run(f"{page.locator('pre').inner_text()} --fail --noproxy '*'", shell=True, check=True)
    expect(figure(page, "Posts")).to_have_text(re.compile(r"^1\b"))
    forgive_failed_requests(page)


@pytest.fixture
def every_view(page, tracer):
    """Fills the store, and then goes through each tab and the first thing that it lists."""
    writer, kept = Writer(), {"columns": {"side": "a_value_that_is_rather_long_and_has_no_spaces"}}
    names = "an_account_whose_name_is_far_too_long_for_a_phone", "bo"
    spread = [
        post(f"{name}{n}", text, 600 * n + len(name), name, **kept)
        for n, text in enumerate([DAM, VOTE])
        for name in names
    ]
    tracer.process(in_order(spread, writer.chatter(600, 0, 21), writer.story(STRIKE, 80, 20, 21)))
    TopicMonitor(tracer.store).finish()

    def arrive(link):
        address = link.get_attribute("href")
        link.click()
        page.wait_for_function("(address) => location.hash === address", arg=address)
        page.evaluate("() => new Promise(requestAnimationFrame)")
        expect(page.locator(".loading")).to_have_count(0)
        return address

    def visit():
        expect(page.locator("main h1")).to_be_visible()
        for tab in page.get_by_label("Views").get_by_role("link").all():
            yield arrive(tab)
            if (listed := page.locator("main :is(a.row, td a)")).count():
                yield arrive(listed.first)

    return visit


def test_a_report_speaks_of_the_past(page, tracer, tmp_path, every_view):
    page.goto(report_of(tracer, tmp_path))
    for view in every_view():
        assert not re.search(r"\bActive\b|\bnow\b|wait for", page.locator("main").inner_text()), view


@pytest.mark.parametrize("text_size", ["100%", "150%"])
def test_no_view_scrolls_sideways_on_a_small_phone(page, show, every_view, text_size):
    page.set_viewport_size({"width": 320, "height": 600})
    show()
    page.evaluate("(size) => (document.documentElement.style.fontSize = size)", text_size)
    widths = {view: page.evaluate("() => document.documentElement.scrollWidth") for view in every_view()}
    assert widths == dict.fromkeys(widths, 320)
    tabs = [tab.bounding_box() for tab in page.get_by_label("Views").get_by_role("link").all()]
    assert all(one["y"] < other["y"] or other["x"] - one["x"] - one["width"] > 12 for one, other in pairwise(tabs))
