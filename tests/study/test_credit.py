"""Who gets credit, as the tables have it."""

import random
from collections import Counter

import pandas
import pytest
from msgspec.structs import replace

from streamer.copies.cascades.reading import Cascades
from streamer.copies.tracer import Tracer
from streamer.exports.authors import Authors, write_flows
from streamer.exports.described import Described
from streamer.records import Delete, DeleteAuthor
from streamer.study.cascades import COUNTS
from streamer.study.flows import uncredited
from streamer.study.links import read_links
from streamer.study.posts import read_posts
from streamer.study.search import searchable
from streamer.study.study import Study, read_study
from tests.support.posts import DAM, VOTE, in_batches, mutating_stream, post

FIGURES = "originated", "tied_first", "copies", "was_copied", "reposts", "was_reposted", "repeats"


def authors(tracer, posts=()):
    """Each account's figures that are not 0."""
    tracer.process(list(posts))
    rows = Authors(Described(tracer)).nodes().to_pylist()
    return {row["author"]: {name: row[name] for name in FIGURES if row[name]} for row in rows}


def test_a_copy_credits_its_source_and_a_repeat_credits_nobody(tracer):
    posts = [post(1, DAM, 0, "ana"), post(2, DAM, 9, "bo"), post(3, DAM, 20, "bo"), post(4, DAM, 30, "ana")]
    assert authors(tracer, [*posts, post(5, "", 40, "cy", repost_of="2")]) == {
        "ana": {"originated": 1, "was_copied": 1, "repeats": 1},
        "bo": {"copies": 1, "repeats": 1, "was_reposted": 1},
        "cy": {"reposts": 1},
    }


def test_accounts_that_tie_share_nothing_but_the_tie(tracer):
    posts = [post(1, DAM, 0, "ana"), post(2, DAM, 0, "bo"), post(3, DAM, 0, "bo"), post(4, DAM, 60, "cy")]
    assert authors(tracer, posts) == {
        "ana": {"tied_first": 1},
        "bo": {"tied_first": 1, "repeats": 1},
        "cy": {"copies": 1},
    }
    assert [cascade.tied_origins for cascade in Cascades(tracer).listed()] == [2]
    described = Described(tracer)
    assert uncredited(described.study, described.chosen) == {"outside_data": 0, "tied": 2}


def test_one_account_twice_in_an_instant_is_no_tie(tracer):
    assert authors(tracer, [post(1, DAM, 0, "ana"), post(2, DAM, 0, "ana")]) == {"ana": {"originated": 1, "repeats": 1}}
    assert [cascade.tied_origins for cascade in Cascades(tracer).listed()] == [0]


def test_two_who_copy_in_one_instant_both_credit_the_earlier_post(tracer):
    posts = [post(1, DAM, 0, "ana"), post(2, f"Wow {DAM}", 60, "bo"), post(3, f"Wow {DAM}", 60, "cy")]
    assert authors(tracer, posts) == {
        "ana": {"originated": 1, "was_copied": 2},
        "bo": {"copies": 1},
        "cy": {"copies": 1},
    }


def test_an_exact_copy_tells_tied_wordings_apart(tracer):
    posts = [post(1, f"{DAM} now", 0, "ana"), post(2, f"{DAM} today", 0, "bo"), post(3, f"{DAM} today", 60, "cy")]
    found = authors(tracer, posts)
    assert (found["ana"], found["bo"]) == ({"tied_first": 1}, {"tied_first": 1, "was_copied": 1})


def test_reposts_of_a_post_outside_the_data_earn_nothing(tracer):
    shares = [post(number, DAM, number, name, shared=True, repost_author="wire") for number, name in enumerate("ab")]
    assert authors(tracer, [*shares, post(2, DAM, 9, "c")]) == {
        "a": {"reposts": 1},
        "b": {"reposts": 1},
        "c": {"copies": 1},
    }
    (cascade,) = Cascades(tracer).listed()
    assert (cascade.origin_is_repost, cascade.original_author, cascade.tied_origins) == (True, "wire", 0)


@pytest.mark.parametrize(("named", "credited"), [(None, "ana"), ("BO", "bo"), ("wire", None)])
def test_a_repost_without_an_id_credits_the_account_that_it_names(tracer, named, credited):
    posts = [post(1, DAM, 0, "ana"), post(2, DAM, 5, "bo"), post(3, DAM, 9, "cy", shared=True, repost_author=named)]
    assert [name for name, row in authors(tracer, posts).items() if "was_reposted" in row] == [credited] * bool(
        credited
    )


def test_a_post_with_two_sources_is_one_copy_that_credits_both(tracer, tmp_path):
    rows = [(DAM, "ana", "news"), (VOTE, "bo", "news"), (f"{DAM}. {VOTE}", "cy", "fan")]
    posts = [post(at, text, at, author, columns={"type": kind}) for at, (text, author, kind) in enumerate(rows)]
    found = authors(tracer, posts)
    assert (found["cy"], found["ana"]["was_copied"], found["bo"]["was_copied"]) == ({"copies": 1}, 1, 1)
    write_flows(tmp_path, Described(tracer), "type")
    assert pandas.read_parquet(tmp_path / "flows.parquet").values[:, :4].tolist() == [["news", "fan", 1, 0]]


@pytest.mark.parametrize("seed", range(12))
def test_the_numbering_of_exact_copies_changes_no_figure(new_store, seed):
    pick = random.Random(seed)
    rows = [(pick.choice([DAM, VOTE]), pick.randrange(4), pick.choice("abcd"), pick.random() < 0.3) for _ in range(14)]
    orders = ([post(at, *row[:3], shared=row[3]) for at, row in enumerate(one)] for one in (rows, rows[::-1]))
    forwards, backwards = (authors(Tracer(new_store()), posts) for posts in orders)
    assert forwards == backwards


def facts(study):
    keys, members, credits = study.posts.keys, study.members, study.credits
    texts = dict(zip(keys.tolist(), study.posts.table["searched"].to_pylist(), strict=True))
    sources = [keys[source] if source >= 0 else None for source in members.source]
    links = list(zip(members.keys[members.cascade], keys[members.post], sources, members.is_copy, strict=True))
    return texts, Counter(links), Counter(zip(keys[credits.post], credits.verdict, strict=True))


@pytest.mark.parametrize("seed", range(8))
def test_a_study_kept_up_to_date_equals_a_fresh_one_and_the_stores_own_counts(new_store, seed):
    pick, tracer = random.Random(seed), Tracer(new_store())
    records = mutating_stream(pick, 60)
    for _ in range(4):
        records.insert(pick.randrange(60), records.pop())
        records.insert(pick.randrange(30, 60), Delete(str(pick.randrange(30))))
    edited = [one for one in records[:20] if not isinstance(one, Delete) and not one.repost_of][:2]
    records += [replace(edited[0], text=DAM), replace(edited[-1], text=f"{edited[-1].text}!"), DeleteAuthor("f")]
    posts = links = None
    for batch in in_batches(pick, records):
        tracer.process(batch)
        posts = read_posts(tracer.store, searchable, posts)
        links = read_links(tracer, links and links.checked_against(posts))
        fresh = read_study(tracer, searchable)
        for kept, read in zip(facts(Study(posts, links)), facts(fresh), strict=True):
            assert kept == read

    for cascade in Cascades(tracer).listed():
        at = fresh.members.position(cascade.cascade_id)
        assert [getattr(fresh.figures, name)[at] for name in COUNTS] == [getattr(cascade, name) for name in COUNTS]
        assert fresh.members.tied_origins[at] == cascade.tied_origins
    totals, counts = fresh.totals(fresh.posts.times > 0), tracer.store.counts() | {"cascades": Cascades(tracer).count()}
    assert totals == {name: counts.get(name, 0) for name in totals}
