from streamer.copies.tracer import Tracer
from streamer.records import Post
from streamer.topics.monitor import TopicMonitor
from streamer.web.report import write_report
from tests.support.posts import CURE, DAM, VOTE, post
from tests.support.redis_servers import RedisServer
from tests.support.stories import STRIKE, Writer, in_order
from tests.web.browsing import download, expect

MARKUP = '</script><img src=x onerror="document.title=1">'
DENIAL = DAM.replace("has cracked", "has not cracked")
ARABIC = "أكدت هيئة النهر الليلة أن السد الشمالي قد تصدع ويجب إخلاء ثلاث قرى قبل الفجر"
SPREAD = [
    post("first", f"{DAM} {MARKUP}", 0, "<b>ana</b>"),
    post("edited", f"👨‍👩‍👧🌊 {DENIAL}", 20, "=1+1"),
    post("vote-1", VOTE, 600, "<b>ana</b>"),
    post("vote-2", VOTE, 610, "=1+1"),
]


def open_the_dam_cascade(page):
    page.get_by_role("link", name="river authority").first.click()
    copy = page.locator(".pair .copy").first
    expect(copy.locator("mark")).to_have_text(DENIAL)
    expect(copy.locator("ins")).to_have_text("not")
    expect(page.locator(".pair .source").first).to_contain_text(MARKUP)
    expect(page.locator(".pair .source .author").first).to_have_text("<b>ana</b>")
    assert page.locator("main img").count() == 0


def test_from_the_first_page_to_a_cascade_its_csv_and_a_post(page, api, tracer):
    tracer.process(SPREAD)
    page.goto(str(api.base_url))
    open_the_dam_cascade(page)
    rows = download(page)[1]
    assert [(row["post_id"], row["author"]) for row in rows] == [("first", "<b>ana</b>"), ("edited", "'=1+1")]
    assert rows[0]["text"] == SPREAD[0].text
    page.reload()
    page.get_by_role("link", name="edited", exact=True).first.click()
    expect(page.get_by_role("heading", name="Where it came from")).to_be_visible()
    expect(page.locator(".heading")).to_contain_text("20 seconds after its source, a post by <b>ana</b>")


def test_a_new_post_appears_live_and_the_reader_keeps_their_place(page, api):
    page.goto(str(api.base_url))
    expect(page.get_by_role("heading", name="No posts yet")).to_be_visible()
    api.post("/api/posts", json=[{"id": n, "text": DAM} for n in range(2)])
    row = page.get_by_role("link", name="river authority")
    row.focus()
    api.post("/api/posts", json=[{"id": f"cure{n}", "text": CURE} for n in range(5)])
    expect(page.locator(".row").first).to_contain_text(CURE)
    expect(row).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Cascade", exact=True)).to_be_visible()


def test_search_marks_right_to_left_text_and_adds_it_to_the_watchlist(page, api, tracer):
    tracer.process([post(1, ARABIC, 0, "ليلى")])
    page.goto(f"{api.base_url}#/search")
    edited = ARABIC.replace("قد تصدع", "لم تصدع")
    page.get_by_label("Text to search for").fill(f"🚨🚨 {edited}")
    page.keyboard.press("Enter")
    expect(page.locator(".copy mark")).to_have_text(edited)
    expect(page.locator(".copy ins")).to_have_text("لم")
    expect(page.locator(".source del")).to_have_text("قد")
    expect(page.locator(".copy .text")).to_have_css("direction", "rtl")
    page.get_by_label("Label").fill("rumour")
    page.get_by_role("button", name="Watch the text above").click()
    expect(page.locator(".watched")).to_have_text("rumour")
    assert [entry.label for entry in tracer.watchlist.entries()] == ["rumour"]


def test_the_report_shows_every_view_from_disk_at_phone_width(page, tracer, tmp_path):
    writer = Writer()
    tracer.process(in_order(SPREAD, writer.chatter(600, 0, 21), writer.story(STRIKE, 80, 20, 21)))
    TopicMonitor(tracer.store).finish()
    write_report(tracer, tmp_path / "report.html")
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.set_viewport_size({"width": 375, "height": 700})

    def go_to(view):
        assert page.evaluate("() => document.documentElement.scrollWidth") <= 375
        page.get_by_role("link", name=view, exact=True).click()

    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator("canvas")).to_be_visible()
    go_to("Cascades")
    open_the_dam_cascade(page)
    go_to("Topics")
    page.get_by_role("link", name="distinct texts").click()
    expect(page.get_by_role("heading", name="Typical posts")).to_be_visible()
    go_to("Network")
    expect(page.locator(".network circle")).to_have_count(2)
    assert [(row["target"], row["weight"]) for row in download(page)[1]] == [("'=1+1", "2")]
    page.locator(".row").click()
    expect(page.locator(".pair").last).to_contain_text(VOTE)
    go_to("Search")
    page.get_by_label("Text to search for").fill("ballot machines")
    page.keyboard.press("Enter")
    expect(page.locator(".row")).to_contain_text(VOTE)
    assert [url for url in requests if url.startswith("http")] == []


def test_a_report_of_posts_without_times_shows_none(page, tracer, tmp_path):
    tracer.process([Post(one.id, one.text, author=one.author) for one in SPREAD])
    write_report(tracer, tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator("main")).to_contain_text("no times")
    open_the_dam_cascade(page)
    assert "1970" not in page.locator("main").inner_text()


def test_the_page_asks_for_the_token_and_says_when_redis_is_down(page, serving, new_store, tmp_path):
    with RedisServer(tmp_path) as redis:
        tracer = Tracer(new_store(redis=redis.url))
        tracer.process(SPREAD)
        page.goto(str(serving(tracer, "open-sesame").base_url))
        page.get_by_label("Token").fill("open-sesame")
        page.keyboard.press("Enter")
        expect(page.get_by_role("link", name="river authority")).to_be_visible()
        assert "open-sesame" not in page.url
    expect(page.get_by_role("alert")).to_contain_text("Redis")
    page.goto("about:blank")
    assert all("401" in error or "503" in error for error in page.errors)
    page.errors.clear()
