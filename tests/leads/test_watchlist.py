import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamer.copies.tracer import Tracer
from streamer.copies.watchlist import NewEntry, change_log, index
from streamer.copies.watchlist import hits as stored_hits
from streamer.copies.watchlist.keys import ENTRIES
from streamer.errors import UsageError
from streamer.records import Delete, DeleteAuthor
from streamer.store.kept import Kept
from streamer.times import DAY, SECOND
from tests.support.posts import CURE, DAM, START, VOTE, gibberish, in_batches, mutating_stream, post
from tests.support.stores import contents


def listed(tracer):
    """Each stored hit as its post's id and its entry's label, after checking the counts against them."""
    watchlist = tracer.watchlist
    entries, found = watchlist.by_id(), list(watchlist.hits.listed())
    own = {watch_id: [one.post.id for one in found if one.hit.watch_id == watch_id] for watch_id in entries}
    assert own == {watch_id: [one.post.id for one in watchlist.hits.listed(watch_id)] for watch_id in entries}
    assert watchlist.hits.counts(entries) == {watch_id: len(ids) for watch_id, ids in own.items()}
    assert watchlist.hits.between([(None, None)]) == [len(found)]
    assert [len(own[one]) for one in watchlist.hits.most_hit()] == sorted(filter(None, map(len, own.values())))[::-1]
    return sorted((one.post.id, entries[one.hit.watch_id].label) for one in found)


def hits(tracer, *posts):
    return [event for event in tracer.process(posts).cascades if event.event == "watchlist"]


def test_each_post_that_copies_a_watched_text_raises_one_event(store):
    tracer = Tracer(store)
    tracer.process([post(0, DAM)])
    Tracer(store).watchlist.add(CURE, "quack cure")
    text = f"{gibberish(1, 5)} {CURE.replace('warm', 'hot')}"
    first, second = hits(tracer, post(1, text), post(2, VOTE), post(3, CURE, 1))
    assert (first.post_id, first.label, text[first.start : first.end]) == (
        "1",
        "quack cure",
        CURE.replace("warm", "hot"),
    )
    assert second.post_id == "3"
    assert hits(tracer, post(1, text)) == []


def test_entries_outlast_the_retention_until_they_are_removed(new_store):
    tracer = Tracer(new_store(retention="1h"))
    entry = tracer.watchlist.add(CURE)
    tracer.process([post(1, CURE)])
    tracer.sweep(START + 30 * DAY)
    assert len(hits(tracer, post(2, CURE, 30 * 86400))) == 1
    tracer.watchlist.remove(entry.watch_id)
    assert hits(tracer, post(3, CURE, 30 * 86400)) == tracer.watchlist.entries() == []


def test_a_text_that_could_never_match_is_refused(tracer):
    with pytest.raises(UsageError, match="too short"):
        tracer.watchlist.add("good morning")


def test_a_text_is_one_entry_however_it_is_spaced_and_keeps_its_label_and_link(tracer):
    first = tracer.watchlist.add(CURE, "quack cure", "https://example.org/cure")
    assert tracer.watchlist.add(f" {CURE.replace(' ', '  ')} \n") == first
    assert tracer.watchlist.entries() == [first]
    renamed = tracer.watchlist.add(CURE, "hoax")
    assert (renamed.label, renamed.url, renamed.added_at) == ("hoax", first.url, first.added_at)


def test_one_bad_entry_costs_a_list_nothing_else(tracer):
    given = [NewEntry(DAM), NewEntry("hi"), NewEntry(VOTE, url="javascript:alert(1)"), NewEntry(CURE, "x" * 201)]
    added, refused = tracer.watchlist.add_all([*given, NewEntry(""), NewEntry(CURE)])
    assert [entry.text for entry in added] == [entry.text for entry in tracer.watchlist.entries()] == [DAM, CURE]
    assert [entry for entry, _ in refused] == [*given[1:], NewEntry("")]


def test_two_entries_that_hold_one_passage_are_both_hit(tracer):
    tracer.watchlist.add(f"{DAM} {gibberish(1)}", "longer")
    tracer.watchlist.add(DAM, "same")
    found = {event.label: (event.kind, event.score) for event in hits(tracer, post(1, DAM))}
    assert found == {"longer": ("copy", round(16 / 30, 2)), "same": ("copy", 1.0)}


@pytest.mark.on_server_and_cluster
def test_a_new_entry_finds_the_stored_posts_and_their_reposts_and_raises_no_events(tracer):
    tracer.store.keep_outbox()
    tracer.process([post(1, CURE), post(2, "", 1, repost_of="1"), post(3, DAM, 2), post(4, f"{CURE} indeed", 3)])
    watchlist, before = tracer.watchlist, contents(tracer.store, passing=True)
    watchlist.add(CURE, "cure")
    assert (watchlist.look_back.progress().entries, watchlist.look_back.progress().posts) == (1, 4)
    reports = []
    watchlist.look_back(lambda stage, done, total: reports.append((done, total)))
    assert (reports[0], reports[-1], watchlist.look_back.progress()) == ((0, 4), (4, 4), None)
    assert listed(tracer) == [("1", "cure"), ("2", "cure"), ("4", "cure")]
    after = contents(tracer.store, passing=True)
    assert [after[name] for name in after if name.endswith(b"outbox")] == [
        before[name] for name in before if name.endswith(b"outbox")
    ]


def test_a_search_that_is_broken_off_is_taken_up_by_another_process(tracer):
    tracer.process([post(1, CURE)])
    tracer.watchlist.add(CURE, "cure")
    steps, other = tracer.watchlist.look_back.steps(), Tracer(tracer.store).watchlist.look_back
    next(steps)
    assert not other.is_wanted()
    steps.close()
    assert other.is_wanted()
    other()
    assert listed(tracer) == [("1", "cure")]


@pytest.mark.parametrize("order", [[0, 1], [1, 0], [None]])
def test_a_repost_of_a_hit_is_a_hit_whichever_comes_first(tracer, order):
    tracer.watchlist.add(CURE, "cure")
    posts = [post(1, CURE), post(2, "", 1, repost_of="1")]
    events = [event for at in order for event in hits(tracer, *(posts if at is None else [posts[at]]))]
    assert sorted(event.post_id for event in events) == ["1", "2"]
    assert listed(tracer) == [("1", "cure"), ("2", "cure")]


def test_the_many_reposts_of_a_late_hit_are_left_to_the_background(tracer, monkeypatch):
    monkeypatch.setattr("streamer.copies.watchlist.watchlist._MOST_REPOSTS_AT_ONCE", 2)
    tracer.watchlist.add(CURE, "cure")
    tracer.process([post(number, "", number, repost_of="0") for number in range(1, 5)])
    assert [event.post_id for event in hits(tracer, post(0, CURE))] == ["0"]
    tracer.watchlist.look_back()
    assert len(listed(tracer)) == 5


def test_a_hit_goes_when_its_post_is_edited_deleted_or_expired(new_store):
    tracer = Tracer(new_store(retention="1h"))
    tracer.watchlist.add(CURE, "cure")
    tracer.process([post(number, CURE, number, author) for number, author in enumerate("abcd")])
    tracer.process([Delete("0"), DeleteAuthor("b"), post(2, DAM, 2, "c", edited_at=START + 9 * SECOND)])
    while tracer.sweep(START):
        pass
    assert listed(tracer) == [("3", "cure")]
    while tracer.sweep(START + 30 * DAY):
        pass
    assert not [name for name in contents(tracer.store) if b"watch:hits" in name or b"watch:counts" in name]


def test_an_entry_with_many_hits_is_removed_in_steps_and_can_be_put_back(tracer, monkeypatch):
    monkeypatch.setattr(stored_hits, "_PAGE", 2)
    entry = tracer.watchlist.add(CURE, "cure")
    tracer.process([post(number, CURE, number) for number in range(7)])
    tracer.watchlist.remove(entry.watch_id)
    tracer.watchlist.look_back()
    assert listed(tracer) == []
    assert not any(row.watched for _, row in tracer.store.view().all_posts())
    tracer.watchlist.add(CURE, "cure")
    tracer.watchlist.look_back()
    assert len(listed(tracer)) == 7


def test_a_batch_meets_changes_to_the_list_that_are_made_while_it_is_matched(tracer, monkeypatch):
    other, find = Tracer(tracer.store).watchlist, tracer.watchlist.find
    leaving = other.add(DAM, "dam")

    def find_and_be_overtaken(*arguments, **options):
        found = find(*arguments, **options)
        monkeypatch.undo()
        other.add(CURE, "cure")
        other.remove(leaving.watch_id)
        other.look_back()
        return found

    monkeypatch.setattr(tracer.watchlist, "find", find_and_be_overtaken)
    assert [event.label for event in hits(tracer, post(1, CURE), post(2, DAM))] == ["cure"]
    assert listed(tracer) == [("1", "cure")]


def test_one_more_entry_makes_no_process_index_or_read_the_rest_again(tracer, monkeypatch):
    other = Tracer(tracer.store).watchlist
    other.add_all([NewEntry(gibberish(number)) for number in range(500)])
    tracer.process([post(0, DAM)])
    other.add(CURE, "cure")
    indexed, build, call = [], index.Segment, tracer.store.connection.call
    monkeypatch.setattr(index, "Segment", lambda texts, *rest: indexed.extend(texts.values()) or build(texts, *rest))
    monkeypatch.setattr(
        tracer.store.connection, "call", lambda *command: call(*command) if command[0] != "HVALS" else pytest.fail()
    )
    assert len(hits(tracer, post(1, CURE), post(2, gibberish(499)))) == 2
    assert indexed == [CURE]


def test_entries_that_are_restored_behind_the_logs_back_are_seen(tracer):
    entry, kept = tracer.watchlist.add(CURE), Kept(tracer.store, ENTRIES)
    saved = kept.all()
    tracer.watchlist.remove(entry.watch_id)
    assert tracer.watchlist.entries() == []

    def restore(transaction):
        transaction.other_writes += kept.writes(saved)
        transaction.state.watchlist_version += 1

    tracer.store.transact(restore)
    assert tracer.watchlist.entries() == [entry]
    assert len(hits(tracer, post(1, CURE))) == 1


def test_the_hits_of_an_older_format_are_kept_even_where_they_would_not_be_found_now(tracer):
    entry = bytes.fromhex(tracer.watchlist.add(CURE, "cure").watch_id)
    tracer.process([post(1, CURE), post(2, DAM)])
    tracer.watchlist.keep_copies({"1": [entry], "2": [entry, b"removed!"], "expired": [entry]})
    assert listed(tracer) == [("1", "cure"), ("2", "cure")]


@given(st.integers(0, 10**9))
def test_hits_do_not_depend_on_when_entries_and_posts_came(new_store, monkeypatch, seed):
    monkeypatch.setattr(change_log, "_KEPT", 2)
    monkeypatch.setattr(index, "_FEW_ENTRIES", 1)
    pick = random.Random(seed)
    posts = mutating_stream(pick, 30)
    entries = [NewEntry(text, text[:200]) for text in {one.text: None for one in pick.sample(posts, 8)} if text]
    at_once, piecemeal = Tracer(new_store()), Tracer(new_store())
    at_once.watchlist.add_all(entries)
    at_once.process(posts)
    editor = Tracer(piecemeal.store).watchlist
    steps = [*in_batches(pick, pick.sample(posts, len(posts))), *entries]
    for step in pick.sample(steps, len(steps)):
        if not isinstance(step, NewEntry):
            piecemeal.process(step)
            continue
        if pick.random() < 0.3:
            editor.remove(editor.add(step.text).watch_id)
        editor.add(step.text, step.label)
        if pick.random() < 0.5:
            editor.look_back()
    editor.look_back()
    assert listed(piecemeal) == listed(at_once) != []
