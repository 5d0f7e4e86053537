"""Topics in the API, on the pages and in the tables."""

import csv
from collections import Counter
from itertools import islice

import pytest
from msgspec.structs import replace

from streamer.exports.topics import write_topics
from streamer.records import Delete
from streamer.times import HOUR
from streamer.topics.live.schema import MEMBER
from streamer.topics.monitor import TopicMonitor
from streamer.topics.queries import list_topics
from tests.support.posts import START
from tests.support.stories import DAM, EVERYDAY, RACE, STRIKE, Writer, in_order
from tests.topics.replays import only, replay
from tests.web.browsing import card, download, expect, figure, report_of
from tests.web.test_events import subscribed

PASTED_TEXTS = 25


@pytest.fixture
def dam(tracer):
    """A story of 1,250 posts. One account begins it, and 25 of its texts are pasted, from 2 to 26 times."""
    write = Writer()
    story = write.story(DAM, 900, 13, 20)
    story[:3] = [replace(post, author="early") for post in story[:3]]
    for copies in range(2, 2 + PASTED_TEXTS):
        story += write.posts(
            [" ".join(DAM[:2] + write.pick.sample(DAM[2:], 2) + write.pick.sample(EVERYDAY, 4))] * copies, 15, 19
        )
    replay(tracer, write.chatter(3000, 0, 20), story)
    return in_order(story)


def every_page(api, path, name):
    items, cursor = [], "0"
    while cursor:
        page = api.get(path, params={"cursor": cursor, "limit": 200}).json()
        items, cursor = items + page[name], page["next"]
    assert page["total"] == len(items)
    return items


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_a_giant_topic_is_read_another_way_with_the_same_answers(api, tracer, dam, monkeypatch):
    path = f"/api/topics/{api.get('/api/topics').json()['topics'][0]['topic_id']}"
    before = api.get(path).json(), every_page(api, f"{path}/cascades", "cascades")
    monkeypatch.setattr("streamer.web.answers.topics.MOST_POSTS_LOOKED_UP", 100)
    monkeypatch.setattr("streamer.topics.live.storage._ROLL_BYTES_PER_READ", 250 * MEMBER.itemsize)
    monkeypatch.setattr("streamer.topics.queries._MOST_POSTS_READ_AFRESH", 100)
    assert (api.get(path).json(), every_page(api, f"{path}/cascades", "cascades")) == before
    tracer.process([Delete(dam[5].id)])
    for _ in "before the monitor has seen the deletion", "after":
        assert api.get(f"{path}/posts").json()["total"] == len(dam) - 1
        TopicMonitor(tracer.store).finish()


def test_a_topic_has_its_beginning_its_timeline_and_its_largest_cascades(api, dam):
    (listed,) = every_page(api, "/api/topics", "topics")
    topic = api.get(path := f"/api/topics/{listed['topic_id']}").json()
    assert (topic["first_post"]["post_id"], topic["first_author"]) == (dam[0].id, "early")
    assert [(one["author"], one["posts"]) for one in topic["early_authors"][:2]] == [("early", 3), (dam[3].author, 1)]
    assert sum(point["size"] for point in topic["timeline"]) == topic["posts"] == len(dam)
    assert sum(point["distinct_texts"] for point in topic["timeline"]) == topic["distinct_texts"]
    assert [cascade["size"] for cascade in topic["cascades"]] == list(range(26, 6, -1))
    assert topic["cascade_count"] == len(every_page(api, f"{path}/cascades", "cascades")) >= PASTED_TEXTS
    posts = every_page(api, f"{path}/posts", "posts")
    assert {post["post_id"] for post in posts} == {post.id for post in dam}
    assert all(0 < post["score"] <= 1 for post in posts)
    assert api.get("/api/topics", params={"min_size": 5000}).json()["total"] == 0


@pytest.mark.parametrize(("since", "until"), [(None, None), (START + 14 * HOUR, START + 16 * HOUR)])
def test_the_tables_agree_with_the_posts_of_their_range(store, dam, tmp_path, since, until):
    write_topics(tmp_path, store, since=since, until=until)
    inside = [post for post in dam if since is None or since <= post.created_at < until]
    (topic,) = rows_of(tmp_path / "topics.csv")
    assert (int(topic["posts"]), int(topic["distinct_authors"])) == (len(inside), len({post.author for post in inside}))
    assert (topic["first_post_id"], topic["first_author"]) == (dam[0].id, "early")
    assert {row["post_id"] for row in rows_of(tmp_path / "topic_members.csv")} == {post.id for post in inside}
    counts = rows_of(tmp_path / "topic_counts.csv")
    intervals = Counter(post.created_at // (int(counts[0]["seconds"]) * 10**6) for post in inside)
    assert [int(row["posts"]) for row in counts] == [intervals[at] for at in range(min(intervals), max(intervals) + 1)]


def test_past_events_have_nothing_of_deleted_posts(api, tracer):
    write = Writer()
    named, race = write.story(STRIKE, 30, 13, 14, ["Marlowe"]), write.story(RACE, 6, 13, 14, ["race"])
    others = write.story(STRIKE, 30, 13, 14)
    tracer.process(in_order(write.chatter(2000, 0, 14), others, named, race))
    with subscribed(api) as (opened_at, _):
        sent = TopicMonitor(tracer.store).advance(START + 14 * HOUR)
    first, _ = only("emerged", sent)
    assert "Marlowe" in first.terms
    tracer.process([Delete(one.id) for one in named + race])
    TopicMonitor(tracer.store).advance(START + 14 * HOUR)
    with subscribed(api, opened_at, type="topic") as (_, events):
        *kept, last = (data for *_, data in islice(events, len(sent)))
    assert not {"Marlowe", "race", *RACE} & {term for data in kept for term in data["terms"] + data["latest_terms"]}
    assert kept[0]["size"] == sum(post.created_at <= first.at.timestamp() * 10**6 for post in others)
    assert (last["event"], last["terms"], last["size"]) == ("faded", [], 0)


def test_a_topics_page_says_how_much_of_each_list_it_shows(page, show, store, dam):
    show(f"topics/{list_topics(store)[0].topic_id}")
    expect(figure(page, "Posts")).to_have_text("1,250")
    expect(card(page, "First post")).to_contain_text(dam[0].text)
    expect(card(page, "Who pushed it early").locator("tbody tr").first).to_contain_text("early")
    expect(card(page, "Cascades in this topic")).to_contain_text("6 of 25 cascades")
    expect(card(page, "Its posts, from the first")).to_contain_text("6 of 1,250 posts")
    expect(card(page, "Main sub-topics")).to_contain_text("of its 1,250 posts")
    name, rows = download(page)
    assert len(rows) == len(dam) or f"only-{len(rows)}-of-{len(dam)}" in name


def test_a_report_lists_every_topic_with_the_date_that_it_sorts_by_and_none_as_active(page, tracer, tmp_path):
    write = Writer()
    subjects = ([f"{word}{number}" for word in DAM[:4]] for number in range(100, 172))
    stories = (write.story(words, 8, 13 + at / 4, 13.2 + at / 4) for at, words in enumerate(subjects))
    replay(tracer, write.chatter(4000, 0, 31), *stories)
    page.goto(f"{report_of(tracer, tmp_path)}#/topics?order=latest")
    expect(page.locator(".list-end")).to_contain_text("30 of 72 topics")
    expect(page.locator(".row").first).to_contain_text("Last post 2 Mar 2024, 06:55")
    assert len(download(page)[1]) == 72
    page.locator(".row").first.click()
    expect(card(page, "First post")).to_be_visible()
    expect(page.locator("main")).not_to_contain_text("Active")
