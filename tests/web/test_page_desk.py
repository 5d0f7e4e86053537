import pytest

from streamer.review.tokens import Tokens
from tests.support.crowds import crowd
from tests.support.posts import CURE, DAM, VOTE
from tests.web.browsing import download, expect


@pytest.fixture
def desk_of(browser, serving, tracer):
    """Three alerts, the first for DAM, and a browser of its own for each name."""
    tracer.process([*crowd(DAM, 30, url="https://posts.example/1"), *crowd(VOTE, 20, "b"), *crowd(CURE, 16, "c")])
    address, contexts, errors = str(serving(tracer, "the-owners-token").base_url), [], []

    def sign_in(name, role):
        contexts.append(browser.new_context())
        page = contexts[-1].new_page()
        page.on("pageerror", errors.append)
        page.goto(f"{address}#/desk")
        page.get_by_label("Token").fill(Tokens(tracer.store).add(name, role))
        page.keyboard.press("Enter")
        expect(chosen(page)).to_contain_text(DAM)
        return page

    yield sign_in
    for context in contexts:
        context.close()
    assert errors == []


def chosen(page):
    return page.get_by_label("Chosen alert")


def queue(page):
    return page.get_by_role("list", name="Alerts").get_by_role("listitem")


def test_a_moderator_reviews_by_keyboard_while_a_viewer_sees_it_and_can_change_nothing(desk_of, tracer):
    viewer, ada = desk_of("vic", "viewer"), desk_of("ada", "moderator")
    expect(chosen(ada)).to_contain_text("30 accounts carried this passage")
    expect(chosen(ada).get_by_role("link", name="Open ↗").first).to_have_attribute("href", "https://posts.example/1")
    expect(chosen(viewer).get_by_role("button")).to_have_count(0)
    viewer.keyboard.press("d")

    ada.keyboard.press("a")
    expect(chosen(viewer)).to_contain_text("For ada")
    expect(chosen(ada)).to_contain_text("For ada")
    ada.keyboard.press("n")
    ada.keyboard.type("<b>checked</b> and found untrue")
    ada.keyboard.press("Escape")
    ada.keyboard.press("c")
    expect(chosen(ada)).to_contain_text(VOTE)
    expect(chosen(viewer)).to_contain_text("Confirmed by ada")
    expect(chosen(viewer)).to_contain_text("<b>checked</b> and found untrue")
    expect(queue(viewer)).to_have_count(2)

    expect(ada.get_by_role("button", name="Watch its text")).to_be_visible()
    ada.keyboard.press("w")
    expect(ada.get_by_text("Watching “The river")).to_be_visible()
    assert [entry.text for entry in tracer.watchlist.entries()] == [DAM]

    viewer.get_by_role("link", name="Audit log").click()
    expect(viewer.get_by_text("5 of 5 changes")).to_be_visible()
    changes = [(row["by"], row["action"]) for row in download(viewer)[1]]
    assert changes[:3] == [("ada", "watch"), ("ada", "confirm"), ("ada", "assign")]


def test_undo_goes_back_step_by_step_but_never_over_a_colleague(desk_of):
    ada, bo = desk_of("ada", "moderator"), desk_of("bo", "moderator")
    ada.get_by_role("button", name="Dismiss").dblclick(delay=200)
    expect(queue(ada)).to_have_count(2)
    expect(chosen(ada)).to_contain_text(VOTE)
    ada.keyboard.press("m")
    expect(queue(bo)).to_have_count(1)
    expect(chosen(ada)).to_contain_text(CURE)
    ada.keyboard.press("u")
    expect(chosen(ada)).to_contain_text(VOTE)
    expect(queue(bo)).to_have_count(2)

    expect(chosen(bo)).to_contain_text("Dismissed by ada")
    bo.keyboard.press("c")
    expect(ada.get_by_role("link", name="Confirmed 1")).to_be_visible()
    ada.keyboard.press("u")
    expect(ada.get_by_role("alert")).to_contain_text("bo has changed this alert")
    bo.keyboard.press("u")
    expect(ada.get_by_role("link", name="Dismissed 1")).to_be_visible()


def test_an_account_is_muted_and_unmuted_on_a_phone(desk_of):
    page = desk_of("ada", "moderator")
    page.set_viewport_size({"width": 320, "height": 640})
    page.get_by_role("button", name="Mute a_0").click()
    expect(queue(page)).to_have_count(2)
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    page.get_by_role("link", name="Mutes").click()
    page.get_by_role("button", name="Unmute").click()
    expect(page.get_by_text("Nothing is muted.")).to_be_visible()
    page.get_by_role("link", name="Queue").click()
    expect(queue(page)).to_have_count(3)
