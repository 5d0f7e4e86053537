"""Stored groups: their ids, their events, and what deletion and expiry do to them."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from msgspec.structs import replace

from streamer.copies.tracer import Tracer
from streamer.events import GroupEvent
from streamer.groups import process
from streamer.groups.background import GroupRefresher
from streamer.groups.coordination import find_coordination
from streamer.groups.reading import Groups
from streamer.groups.refresh import refresh_groups
from streamer.groups.storage import Saved
from streamer.records import Delete, DeleteAuthor
from streamer.store.keys import author_digest, digest
from streamer.times import DAY
from tests.support.posts import START, gibberish, post
from tests.support.redis_servers import wait_until
from tests.support.stores import contents


def refreshed(store):
    return {group.group_id: sorted(group.authors) for group in refresh_groups(store)[0].listed()}


def announced(store):
    return [event for events in store.outbox.pending().values() for event in events if isinstance(event, GroupEvent)]


def stored(store):
    return {name: value for name, value in contents(store).items() if b"+groups" in name and b"refresh" not in name}


def stored_bytes(store):
    return b"".join(field + value for held in stored(store).values() for field, value in held.items())


def bursts(accounts, name, count=12):
    return [
        post(f"{name}-{n}-{one}", f"{gibberish(one + name + str(n))} https://{name}{n}.example", 40_000 * n + 99, one)
        for n in range(count)
        for one in accounts
    ]


@pytest.mark.on_server_and_cluster
def test_a_group_keeps_its_id_as_it_grows_and_loses_its_founders_and_is_announced_once(tracer, village):
    store, (linkers, pasters) = tracer.store, village.teams
    store.keep_outbox()
    tracer.process(village.posts)
    first = refreshed(store)
    assert list(first.values()) == [sorted(linkers), sorted(pasters)]

    tracer.process(bursts([*linkers, "newcomer"], "more"))
    tracer.process([Delete(one.id) for one in village.posts if one.created_at < START + DAY])
    assert refreshed(store) == first | {next(iter(first)): sorted([*linkers, "newcomer"])}
    assert Groups(store).id_of("newcomer") == next(iter(first)) and Groups(store).id_of("stranger") is None
    assert {event.group_id: sorted(event.accounts) for event in announced(store)} == first
    assert len(announced(store)) == 2


def test_another_store_with_later_posts_too_gives_the_same_ids(new_store, village):
    one, other = Tracer(new_store()), Tracer(new_store())
    one.process(village.posts)
    other.process(
        [*village.posts, *(replace(p, created_at=p.created_at + 7 * DAY) for p in bursts(village.teams[0], "x"))]
    )
    assert refreshed(one.store) == refreshed(other.store)


def test_a_group_that_returns_is_not_new(tracer, village):
    store, team = tracer.store, village.teams[1]
    store.keep_outbox()
    tracer.process([*village.posts, *(post(name, gibberish(name), 5, name) for name in team)])
    first = refreshed(store)
    tracer.process([Delete(one.id) for one in village.posts if one.author in team])
    assert len(refreshed(store)) == 1
    tracer.process(bursts(team, "again"))
    assert refreshed(store) == first and len(announced(store)) == 2


def test_the_id_of_a_group_that_merged_leads_to_the_merged_group(tracer, village):
    tracer.process(village.posts)
    larger, smaller = refreshed(tracer.store)
    tracer.process(bursts([*village.teams[0], *village.teams[1]], "joint"))
    tracer.process([Delete(one.id) for one in village.posts if one.author in village.teams[1]])
    assert list(refreshed(tracer.store)) == [larger]
    assert Groups(tracer.store).find(smaller).group_id == larger


def test_refreshes_that_race_announce_each_group_once(tracer, village):
    tracer.store.keep_outbox()
    tracer.process(village.posts)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(refreshed, [tracer.store] * 4))
    assert results == results[:1] * 4 and len(announced(tracer.store)) == 2


def test_deleted_accounts_are_hidden_at_once_and_leave_no_key_after_a_refresh(tracer, village):
    store, (linkers, pasters) = tracer.store, village.teams
    tracer.process(village.posts)
    kept, _ = refreshed(store)
    assert b"account" not in stored_bytes(store) and b"example" not in stored_bytes(store)
    gone = [Groups(store).listed()[0].authors[0], *pasters[1:]]
    keys = [*map(author_digest, gone), *(digest(one.id) for one in village.posts if one.author in gone)]
    assert all(key in stored_bytes(store) for key in keys[: len(gone)])

    tracer.process([DeleteAuthor(name) for name in gone])
    (group,) = Groups(store).listed()
    assert sorted(group.authors) == sorted(set(linkers) - set(gone))
    assert refreshed(store) == {kept: sorted(group.authors)}
    held = stored_bytes(store)
    assert not any(key in held or key[::-1] in held for key in keys)


def test_groups_expire_with_their_posts(new_store, village):
    tracer = Tracer(new_store(retention="30d"))
    tracer.process(village.posts)
    assert len(refreshed(tracer.store)) == 2
    while tracer.sweep(START + 200 * DAY):
        pass
    assert Groups(tracer.store).listed() == []
    assert refreshed(tracer.store) == {} == stored(tracer.store)


def test_a_range_of_time_borrows_the_ids_and_saves_nothing(tracer, village):
    tracer.process(village.posts)
    whole, before = refreshed(tracer.store), stored(tracer.store)
    part = find_coordination(tracer.store, since=START + DAY).groups.listed()
    assert {group.group_id for group in part} == whole.keys() and stored(tracer.store) == before
    assert all(group.first_at.timestamp() * 1e6 >= START + DAY for group in part)


def test_a_live_refresh_of_a_very_large_store_reads_its_newest_posts(tracer, village, monkeypatch):
    tracer.process(village.posts)
    assert process.live_start(tracer.store) is None
    monkeypatch.setattr(process, "MOST_LIVE_POSTS", 1000)
    _, activity = refresh_groups(tracer.store, process.live_start(tracer.store))
    assert len(activity.keys) == pytest.approx(1000, abs=5) and Saved(tracer.store).refresh().since == activity.times[0]


def test_the_background_follows_posts_and_deletions(tracer, village):
    groups = Groups(tracer.store)
    with GroupRefresher(tracer.store), GroupRefresher(tracer.store):
        tracer.process(village.posts)
        wait_until(lambda: len(groups.rows()) == 2, what="the groups")
        tracer.process([DeleteAuthor(name) for name in village.teams[0]])
        wait_until(lambda: len(groups.rows()) == 1, what="the deleted group to go")
    assert Saved(tracer.store).refresh().number == 2
