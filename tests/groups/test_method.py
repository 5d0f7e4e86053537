"""The method, on generated societies."""

import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from streamer.copies.tracer import Tracer
from streamer.groups.activity import read_activity
from streamer.groups.crowds import Crowds
from streamer.groups.finder import find_groups
from streamer.groups.refresh import refresh_groups
from streamer.groups.surprise import least_discovery, surprises
from streamer.groups.ties import _meetings
from streamer.store.tables import in_parts
from streamer.times import DAY, SECOND
from tests.groups.society import HOUR, Society, Team, scores, usual_teams
from tests.support.posts import DAM, gibberish, post


def traced(tracer, posts):
    for part in in_parts(posts, 10_000):
        tracer.process(part)
    return tracer.store


def groups_of(tracer, posts):
    return refresh_groups(traced(tracer, posts))[0].listed()


def members_of(tracer, posts):
    return sorted(sorted(group.authors) for group in groups_of(tracer, posts))


@pytest.mark.parametrize(("seed", "options"), [(101, {}), (102, {"tick": 60}), (103, {"idols": 10})])
def test_teams_are_told_from_fans_viral_posts_and_live_events(tracer, seed, options):
    society = Society(seed, 40_000, usual_teams(seed), **options)
    found = scores(society.teams, members_of(tracer, society.posts))
    assert found["precision"] >= 0.95 and found["f1"] >= 0.92 and found["pair_f1"] >= 0.88


@pytest.mark.parametrize(
    ("seed", "options"),
    [(111, {}), (112, {"tick": 60, "idols": 10}), (113, {"tick": HOUR}), (114, {"tick": 24 * HOUR})],
)
def test_a_society_without_teams_has_no_group(tracer, seed, options):
    assert members_of(tracer, Society(seed, 20_000, **options).posts) == []


@pytest.mark.parametrize("tactic", ["repost", "reply", "passage", "link", "hashtags"])
def test_each_signal_binds_a_group_and_is_named(tracer, tactic):
    society = Society(5, 2500, [Team(tactic, 6, turnout=1)])
    (group,) = groups_of(tracer, society.posts)
    assert (sorted(group.authors), group.signals[0]) == (sorted(society.teams[0]), tactic)
    assert group.observed >= 5 * 12 > 5 * group.expected


def test_reposts_that_are_known_only_by_their_text_bind_a_group(tracer):
    society = Society(5, 2500, [Team("repost", 6, turnout=1)])
    unnamed = [replace(one, repost_of=None) if number % 3 else one for number, one in enumerate(society.posts)]
    (group,) = groups_of(tracer, unnamed)
    assert (sorted(group.authors), group.signals[0]) == (sorted(society.teams[0]), "repost")
    assert group.observed >= 5 * 12


@pytest.mark.parametrize("tick", [1, 60])
def test_a_team_of_hundreds_is_one_group_though_no_pair_stands_out(tracer, tick):
    society = Society(9, 40_000, [Team("link", 300, 15)], tick=tick)
    assert scores(society.teams, members_of(tracer, society.posts))["pair_f1"] >= 0.95


def test_with_the_authors_shuffled_there_is_no_group(tracer):
    activity = read_activity(traced(tracer, Society(3, 10_000, [Team("link", 20), Team("reply", 20)]).posts))
    assert len(find_groups(activity)) == 2
    for seed in range(20):
        activity.accounts = np.random.default_rng(seed).permutation(activity.accounts)
        assert find_groups(activity) == []


def test_observed_and_expected_are_what_counting_and_shuffling_give(tracer):
    society = Society(4, 6000, [Team("reply", 30, 20, HOUR)], days=3)
    # Only replies can coincide here, and there are no reposts.
    posts = [replace(one, text="", repost_of=None) for one in society.posts]
    (group,) = groups_of(tracer, posts)
    members, replies = set(group.authors), [(at, one) for at, one in enumerate(posts) if one.reply_to]
    last, seen, observed, exposed = {}, set(), 0, []
    for at, reply in replies:
        if (reply.reply_to, reply.author) in seen:
            continue
        seen.add((reply.reply_to, reply.author))
        if reply.created_at - last.get(reply.reply_to, -DAY) <= group.within_seconds * SECOND:
            exposed.append(at)
            observed += reply.author in members
        if reply.author in members:
            last[reply.reply_to] = reply.created_at
    authors, pick = [one.author for one in posts], random.Random(0)
    by_chance = [sum(author in members for author in pick.sample(authors, len(exposed))) for _ in range(200)]
    assert group.observed == pytest.approx(observed, rel=0.02)
    assert group.expected == pytest.approx(np.mean(by_chance), rel=0.1)


def test_neither_the_order_of_rows_nor_their_numbers_change_the_groups(new_store):
    society = Society(6, 6000, [Team("passage", 12), Team("hashtags", 9, 18, HOUR), Team("repost", 7)], tick=60)

    def found(seed):
        rows = random.Random(seed).sample(society.posts, len(society.posts))
        numbered = [
            replace(one, id=str(row), repost_of=None, reply_to=None, numbered=True) for row, one in enumerate(rows)
        ]
        return [replace(group, example_ids=[]) for group in groups_of(Tracer(new_store()), numbered)]

    assert len(first := found(1)) == 3 and found(2) == first


def test_a_viral_post_is_linear_work_and_no_group(tracer):
    """Everyone shares the same two posts, all in the same two minutes."""
    shares = [
        post(f"{n}-{k}", "", 60 + 60 * k, f"user{n}", repost_of=f"viral{k}") for n in range(5000) for k in range(2)
    ]
    activity = read_activity(traced(tracer, shares))
    assert sum(len(own) for own, _ in _meetings(Crowds(activity))) <= 20 * len(shares)
    assert find_groups(activity) == []


def test_one_post_with_many_signals_is_one_coincidence(tracer, village):
    text = f"{DAM} {' '.join(f'#tag{n} https://site{n}.example/page' for n in range(8))}"
    pasted = [post(name, text, 5000, name) for name in ("ana", "bo", "cy")]
    # Each of its things is also used by somebody else, so that they are different crowds.
    others = [post(f"o{n}", f"{gibberish(n)} https://site{n}.example/page", 5000, f"other{n}") for n in range(8)]
    assert members_of(tracer, village.posts + pasted + others) == sorted(map(sorted, village.teams))


@pytest.mark.parametrize("posts", [[], [post(1, DAM)], [post(1, DAM, 0, "ana"), post(2, DAM, 0, "bo")]])
def test_a_store_with_next_to_nothing_has_no_group(tracer, posts):
    assert groups_of(tracer, posts) == []


@given(st.integers(2, 60), st.floats(0.001, 0.5), st.integers(0, 1000))
def test_a_surprise_bounds_its_p_value(trials, highest, seed):
    generator, tests = np.random.default_rng(seed), 3000
    chances = generator.uniform(0, highest, (tests, trials))
    hits = generator.random((tests, trials)) < chances
    found = surprises(hits.nonzero()[0], chances[hits], np.full(tests, trials))
    for level in 0.2, 0.05, 0.01:
        assert (found >= -np.log(level)).mean() <= level


def test_the_worked_example():
    found = surprises(np.zeros(6, np.int64), np.full(6, 5 * 14 / 70_000), np.array([10]))
    assert found[0] / np.log(10) == pytest.approx(-np.log10(1e-18 * 210 * 30 * 4), abs=0.01)


def test_discoveries_are_those_of_benjamini_and_hochberg():
    p_values = np.array([0.0009, 0.0025, 0.0029, 0.0041, 0.5])  # against 0.001, 0.002, 0.003, 0.004
    assert least_discovery(-np.log(p_values), 10) == -np.log(0.0029)
    assert least_discovery(-np.log(p_values), 100) == np.inf
