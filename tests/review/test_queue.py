import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamer.copies.tracer import Tracer
from streamer.copies.watchlist import NewEntry
from streamer.groups.refresh import refresh_groups
from streamer.records import Delete, DeleteAuthor
from streamer.review.audit import AuditLog
from streamer.review.mutes import Mutes
from streamer.review.queue import OvertakenError, Queue, Verdict
from streamer.review.scout import Scout
from streamer.review.settings import ReviewSettings
from streamer.review.silenced import silenced
from streamer.times import DAY
from streamer.topics.monitor import TopicMonitor
from streamer.web.answers.alerts import AlertFilter, alert_page
from tests.support import stories
from tests.support.crowds import crowd, ring
from tests.support.posts import CURE, DAM, START, VOTE, gibberish, in_batches, post


def alerts(tracer, **wanted):
    Scout(tracer).refresh()
    return alert_page(tracer, AlertFilter(**wanted)).alerts


def announced(store, name="alert"):
    return [one.alert_id for _, news in store.feed.after("0-0", 1000) for one in news.reviews if one.event == name]


def decide(tracer, alert, status, note=""):
    return Queue(tracer.store).decide(alert.alert_id, Verdict(status, note), "ada")


def all_that_is_kept(store):
    keys = [*store.connection.scan(store.keys.kept(b"*")), store.keys.derived(b"review:raised")]
    hashes = (store.connection.call("HGETALL", key) for key in keys)
    return b"".join(part for held in hashes for pair in held.items() for part in pair)


@pytest.mark.on_server_and_cluster
def test_a_cascade_alerts_once_at_sixteen_accounts_however_it_grows(tracer):
    scout, posts = Scout(tracer), crowd(DAM, 70)
    tracer.process([*posts[:15], *(post(f"again{n}", DAM, 15, "a_0") for n in range(30))])
    assert alerts(tracer) == []
    for part in posts[15:16], posts[16:40], posts[40:]:
        tracer.process(part)
        scout.refresh()
        (alert,) = alerts(tracer)
    assert (alert.accounts, alert.posts, alert.text, alert.originator) == (70, 100, DAM, "a_0")
    assert alert.reason == "70 accounts carried this passage: 69 copies, 30 repeats."
    assert announced(tracer.store) == [alert.alert_id]


def test_the_threshold_is_the_stores_and_authorless_posts_count_as_accounts(tracer):
    tracer.process([*crowd(DAM, 5), *(post(n, VOTE, n) for n in range(16))])
    assert [alert.text for alert in alerts(tracer)] == [VOTE]
    Queue(tracer.store).configure(ReviewSettings(alert_accounts=5))
    Queue(tracer.store).configure(ReviewSettings())
    assert [alert.text for alert in alerts(tracer)] == [VOTE, DAM]


def test_pace_lifts_an_alert_and_wears_off(tracer):
    scout = Scout(tracer)
    tracer.process([*crowd(DAM, 40), *crowd(VOTE, 16, "b", 9000)])
    scout.refresh()
    ranked = alert_page(tracer, AlertFilter()).alerts
    assert [(one.text, one.recent_posts, one.priority) for one in ranked] == [(VOTE, 16, 64), (DAM, 0, 40)]
    tracer.process([post("later", CURE, 20_000)])
    scout.refresh()
    assert [(one.text, one.priority) for one in alert_page(tracer, AlertFilter()).alerts] == [(DAM, 40), (VOTE, 16)]


def test_watched_texts_topics_and_groups_alert_once_each(tracer):
    tracer.watchlist.add_all([NewEntry(CURE, "hoax"), NewEntry(VOTE)])
    writer = stories.Writer()
    story = stories.in_order(writer.chatter(600, 0, 9), writer.story(stories.STRIKE, 60, 8, 9))
    tracer.process([*ring(), *story, *crowd(CURE, 3, second=30_000)])
    TopicMonitor(tracer.store).finish()
    refresh_groups(tracer.store)
    found = {alert.kind: alert for alert in alerts(tracer)}
    assert sorted(announced(tracer.store)) == sorted(alert.alert_id for alert in found.values())
    assert found["watchlist"].reason == "The watched text “hoax” has 3 hits, from 3 accounts."
    assert set(found["topic"].text.split(", ")) & set(stories.STRIKE)
    assert sorted(found["group"].text.split(", ")) == [f"ring{at}" for at in range(6)]
    assert all(alert.evidence for alert in found.values())

    for at in range(4):
        Mutes(tracer).mute_account(f"@Ring{at}", "ada")
    Mutes(tracer).mute_text(CURE, "ada")
    assert [alert.kind for alert in alerts(tracer)] == ["topic"]
    assert silenced(tracer.store).groups == {found["group"].subject_id}


def test_alerts_whose_cascades_merge_become_the_one_that_was_decided(tracer):
    words = gibberish(1, 22).split()
    tracer.process([*crowd(" ".join(words[:13]), 20, "a", 100), *crowd(" ".join(words[9:]), 16, "b", 200)])
    larger, smaller = alerts(tracer)
    decide(tracer, smaller, "dismissed")
    tracer.process([post("source", " ".join(words), 0, "early")])
    (merged,) = alerts(tracer)
    assert (merged.alert_id, merged.status, merged.accounts) == (smaller.alert_id, "dismissed", 37)
    assert Queue(tracer.store).find(larger.alert_id).alert_id == smaller.alert_id
    assert len(announced(tracer.store)) == 2


@settings(max_examples=8)
@given(st.integers(0, 1000))
def test_a_decision_holds_through_a_replay_in_any_order(new_store, seed):
    pick, tracer = random.Random(seed), Tracer(store := new_store())
    posts = [post(n, f"{DAM} {pick.choice(['', 'wow', 'share this'])}", n, f"user{n}") for n in range(24)]
    posts += crowd(VOTE, name="b")

    def replay():
        scout = Scout(tracer)
        for batch in in_batches(pick, pick.sample(posts, len(posts))):
            tracer.process(batch)
            scout.refresh()

    replay()
    dam, _ = alerts(tracer)
    decide(tracer, dam, "confirmed", "checked")
    store.clear()
    tracer = Tracer(store)
    replay()
    assert [(one.status, one.note, one.accounts, one.is_present) for one in alerts(tracer)] == [
        ("open", "", 16, True),
        ("confirmed", "checked", 24, True),
    ]
    assert dam.alert_id not in announced(store)


@pytest.mark.parametrize("end", ["deletion", "expiry"])
def test_a_decision_outlasts_its_posts_and_holds_nothing_of_them(tracer, end):
    tracer.process(posts := [*crowd(DAM, name="someone"), *crowd(VOTE, name="other")])
    dam = next(alert for alert in alerts(tracer) if alert.text == DAM)
    decide(tracer, dam, "confirmed", "a hoax")
    Mutes(tracer).mute_cascade(dam.subject_id, "ada")
    if end == "deletion":
        tracer.process([Delete(one.id) for one in posts])
        assert not any(one.text or one.evidence for one in alert_page(tracer, AlertFilter()).alerts)
    while end == "expiry" and tracer.sweep(horizon=START + DAY):
        pass
    (left,) = alerts(tracer)
    assert (left.status, left.note, left.accounts, left.is_present) == ("confirmed", "a hoax", 16, False)
    assert (left.text, left.evidence, left.originator) == ("", [], None)
    kept = all_that_is_kept(tracer.store)
    assert b"a hoax" in kept and b"someone" not in kept and b"authority" not in kept

    tracer.process(crowd(DAM, name="returning", second=2 * 86_400))
    assert alerts(tracer, status="open") == []


def test_a_deleted_account_leaves_the_evidence_at_once(tracer):
    tracer.process(crowd(DAM, 20))
    assert alerts(tracer)[0].evidence[0].author == "a_0"
    tracer.process([DeleteAuthor("a_0")])
    (alert,) = alert_page(tracer, AlertFilter()).alerts
    assert "a_0" not in repr(alert)


def test_a_decision_on_a_stale_reading_is_refused_and_a_repeated_one_is_no_change(tracer):
    tracer.process(crowd(DAM))
    (alert,) = alerts(tracer)
    for _ in range(2):
        decide(tracer, alert, "confirmed")
    with pytest.raises(OvertakenError, match="ada"):
        Queue(tracer.store).decide(alert.alert_id, Verdict("dismissed", revision=0), "bo")
    assert alerts(tracer)[0].status == "confirmed"
    assert len(announced(tracer.store, "decision")) == AuditLog(tracer.store).count() == 1


def test_a_muted_passage_is_never_announced_and_a_muted_tag_line_hides_no_rumour(tracer):
    tag_line = "sent from my phone"
    mutes = Mutes(tracer)
    mute = mutes.mute_text("the NORTHERN dam has cracked, and three villages must evacuate", "ada")
    mutes.mute_text(tag_line, "ada")
    tracer.process([*crowd(DAM), *crowd(f"{VOTE} {tag_line}", name="b")])
    (vote,) = alerts(tracer)
    (dam,) = alerts(tracer, muted=True)
    assert (dam.text, announced(tracer.store)) == (DAM, [vote.alert_id])
    mutes.unmute(mute.mute_id, "ada")
    assert len(alerts(tracer)) == 2
    assert announced(tracer.store) == [vote.alert_id, dam.alert_id]


def test_a_reposted_post_of_one_word_is_muted_by_its_cascade(tracer):
    tracer.process([post("o", "Wow", -1, "star"), *crowd("", repost_of="o")])
    (alert,) = alerts(tracer)
    Mutes(tracer).mute_cascade(alert.subject_id, "ada")
    assert alerts(tracer) == []


def test_reopening_a_merged_alert_does_not_bring_back_the_other_ones_decision(tracer):
    words = gibberish(1, 22).split()
    tracer.process([*crowd(" ".join(words[:13]), 20, "a", 100), *crowd(" ".join(words[9:]), 16, "b", 200)])
    for alert, status in zip(alerts(tracer), ["confirmed", "dismissed"], strict=True):
        decide(tracer, alert, status)
    tracer.process([post("source", " ".join(words), 0, "early")])
    (merged,) = alerts(tracer)
    assert merged.status == "confirmed"
    decide(tracer, merged, "open")
    assert [(one.alert_id, one.status) for one in alerts(tracer)] == [(merged.alert_id, "open")]


def test_a_replay_that_renames_a_cascade_and_brings_its_first_posts_last_keeps_the_decision(tracer):
    early, late = crowd(DAM, 8), crowd(f"Read this before it goes: {DAM}", 16, "b", 100)
    tracer.process(early + late)
    decide(tracer, before := alerts(tracer)[0], "dismissed")
    tracer.store.clear()
    (tracer := Tracer(tracer.store)).process(late)
    assert alerts(tracer, status="open")
    tracer.process(early)
    (after,) = alerts(tracer)
    assert (after.alert_id, after.status, after.accounts) == (before.alert_id, "dismissed", 24)
    assert after.subject_id != before.subject_id
