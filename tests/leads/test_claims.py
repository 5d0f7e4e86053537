import csv
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamer.copies.matching.texts import TextReader
from streamer.copies.watchlist.chatter import Chatter
from streamer.copies.watchlist.claims import Claims, allowance
from streamer.copies.watchlist.evidence import shared_words
from streamer.copies.watchlist.terms import terms_of
from tests.support.commands import json_lines, streamer, write_records
from tests.support.posts import CURE, DAM, gibberish, post

RUST = "Rust causes tetanus"
SHARK = "A photograph shows a shark swimming along a flooded highway in Houston after the hurricane."
SHARK_POST = "Believe it or not, there are sharks that swim on the flooded highways of Houston right now"


def made(claim, texts, list_size=1):
    reader = TextReader()
    return made_by(Claims([claim], reader.read([claim]).words), reader.read(texts).words, list_size)


def made_by(claims, words, list_size):
    terms = terms_of(words)
    return claims.made_by(words, terms, claims.candidates(words, terms, list_size), list_size, Chatter())


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(
    ("claim", "making", "unrelated"),
    [
        (RUST, "My grandmother swears that rust can cause tetanus", "Rust causes most of the damage to old bridges"),
        (RUST, "RU$T CAUSES TЕTANUS!!", "Time for my tetanus booster"),
        ("The earth is flat", "wake up, the earth really is flat", "The best flat I have rented on this earth"),
        (SHARK, SHARK_POST, "A photograph shows the mayor of Houston after the vote"),
        (
            "El gobierno oculta que las vacunas contienen microchips para rastrear a la población",
            "Nos ocultan los microchips que hay en cada vacuna, quieren rastrearnos",
            "El gobierno dice que la población de las ciudades crece para el año que viene",
        ),
        (
            "Вышки сотовой связи распространяют коронавирус среди жителей городов",
            "Сосед уверен, что коронавирус распространяется через сотовые вышки",
            "Среди жителей городов растёт спрос на велосипеды",
        ),
        ("疫苗导致自闭症", "我邻居说疫苗导致自闭症是真的", "今天带孩子去打疫苗了"),
    ],
)
def test_a_claim_is_found_in_other_words_and_not_by_its_subject_alone(claim, making, unrelated):
    assert made(claim, [unrelated, making, ""]).posts.tolist() == [1]


def test_a_hit_has_its_kind_score_passage_and_words(tracer):
    tracer.watchlist.add(SHARK)
    (event,) = tracer.process([post(1, SHARK_POST)]).cascades
    passage = SHARK_POST[event.start : event.end]
    assert (event.kind, passage) == ("claim", "sharks that swim on the flooded highways of Houston")
    assert 0.5 < event.score < 0.8
    words = [passage[start:end] for start, end in shared_words([(passage, SHARK)])[0]]
    assert words == ["sharks", "swim", "flooded", "highways", "Houston"]


def test_words_that_are_scattered_through_a_long_post_make_no_claim():
    scattered = " ".join(f"{word} {gibberish(word, 70)}" for word in SHARK.split())
    found = made(SHARK, [scattered, f"{gibberish(1, 300)} {SHARK_POST} {gibberish(2, 300)}"])
    assert (found.posts.tolist(), found.starts.tolist()) == ([1], [306])


def test_a_longer_list_asks_for_more_but_never_misses_a_claim_in_its_own_words():
    texts = ["A shark swimming in Houston, on the highway", SHARK_POST]
    assert [made(SHARK, texts, size).posts.tolist() for size in (10, 100_000)] == [[0, 1], []]
    assert made(RUST, [f"so {RUST}, they say"], 500_000).posts.tolist() == [0]
    assert allowance(10_000) - allowance(1000) == pytest.approx(0.5 * math.log(10))


@pytest.mark.parametrize("batch_size", [7, 1000])
def test_the_words_of_an_event_make_no_claim_about_it_and_a_claim_that_spreads_is_still_found(tracer, batch_size):
    claim = "The mayor secretly visited a Lisbon harbour explosion suspect in hospital"
    on_the_event = "Suspect named: explosion in the harbour of Lisbon was no accident"
    making = "So the mayor secretly went to see the suspect of the harbour explosion"
    assert made(claim, [on_the_event, making]).posts.tolist() == [0, 1]
    subjects = ["Lisbon", "harbour", "explosion", "suspect"]
    chatter = [post(f"chat {at}", f"{subjects[at % 4]} {gibberish(at, 6)}", at) for at in range(200)]
    spreading = [post(f"claim {at}", f"{making} {gibberish(at, 2)}", 200 + at) for at in range(100)]
    posts = [*chatter, *spreading, post("event", on_the_event, 300)]
    tracer.watchlist.add(claim)
    for start in range(0, len(posts), batch_size):
        tracer.process(posts[start : start + batch_size])
    assert [one.post.id for one in tracer.watchlist.hits.listed()] == [one.id for one in spreading]


WORDS = st.lists(st.sampled_from([*CURE.split(), *RUST.split(), "疫", "苗", "#tag", "70"]), max_size=25).map(" ".join)


@given(st.lists(WORDS, min_size=1, max_size=60), st.lists(WORDS, min_size=1, max_size=60))
def test_the_index_offers_every_pair_that_comparing_all_would_find(claim_texts, texts):
    reader = TextReader()
    claims, words = Claims(claim_texts, reader.read(claim_texts).words), reader.read(texts).words
    posts, usable = (side.ravel() for side in np.meshgrid(np.arange(len(texts)), np.flatnonzero(claims.usable)))
    every = claims.overlaps(words, terms_of(words), (posts, usable), Chatter())
    wanted = (every.strengths >= 4.8) | (every.whole > 0)
    found = made_by(claims, words, 1000)
    assert sorted(zip(found.posts, found.claims, strict=True)) == sorted(
        zip(posts[wanted], usable[wanted], strict=True)
    )


def test_run_watches_a_list_and_writes_its_hits(tmp_path):
    posts = [post(1, SHARK_POST, 1, "ann"), post(2, "", 2, "bo", repost_of="1"), post(3, DAM, 3), post(4, CURE, 4)]
    (tmp_path / "list.csv").write_text(
        f"ID;Claim;Label;Link\na;{SHARK};shark;https://example.org/shark\nb;{CURE};;\nc;hi;slight;\n", encoding="utf-8"
    )
    done = streamer(
        "run", write_records(tmp_path / "posts.jsonl", posts), "--watch", tmp_path / "list.csv", "--out", tmp_path
    )
    assert "The watchlist has 3 hits, on 2 of 2 texts." in done.stderr
    assert "1 text could not be watched" in done.stderr
    rows = table(tmp_path / "watchlist.csv")
    assert [(row["post_id"], row["label"], row["kind"], row["words"][:11]) for row in rows] == [
        ("1", "shark", "claim", "sharks swim"),
        ("2", "shark", "claim", ""),
        ("4", "b", "copy", "Drinking wa"),
    ]
    assert (rows[0]["author"], rows[0]["watch_url"], rows[2]["score"]) == ("ann", "https://example.org/shark", "1")


def test_a_list_that_is_added_to_a_store_finds_its_posts_and_is_exported(tmp_path):
    store = "--data", tmp_path / "store"
    streamer("trace", write_records(tmp_path / "posts.jsonl", [post(1, SHARK_POST), post(2, DAM, 86400)]), *store)
    claims = write_records(tmp_path / "list.jsonl", [post("shark", SHARK), post("dam", DAM, 1)])
    done = streamer("watch", "add", "--from", claims, *store)
    assert [entry["label"] for entry in json_lines(done.stdout)] == ["shark", "dam"]
    assert "Watching 2 texts, with 2 hits" in done.stderr
    streamer("export", "--out", tmp_path / "out", "--until", "2024-03-02", *store)
    assert [row["label"] for row in table(tmp_path / "out" / "watchlist.csv")] == ["shark"]
    assert "--from" in streamer("watch", "add", *store, status=2).stderr
