"""With the real model, which the first run downloads."""

import csv
import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamer.copies.tracer import Tracer
from streamer.errors import StoreMismatchError, StreamerError, UsageError
from streamer.leads.background import Leads
from streamer.leads.echoes import all_echoes, coverage
from streamer.leads.meaning import following
from streamer.leads.meaning.following import Follower
from streamer.leads.meaning.meaning import Meaning
from streamer.leads.meaning.neighbours import Neighbours
from streamer.leads.meaning.vectors import ModelName, VectorStore, model_of, packed, unit, unpacked
from streamer.leads.settings import DEFAULT_MODEL, MeaningSettings
from streamer.records import Delete
from streamer.store.keys import digest
from streamer.times import DAY
from tests.support.commands import streamer, write_records
from tests.support.posts import CURE, DAM, START, VOTE, gibberish, post
from tests.support.redis_servers import wait_until
from tests.support.stores import contents

pytest.importorskip("onnxruntime", reason="these need the meaning extra")

DAM_IN_SPANISH = (
    "La autoridad fluvial confirmó esta noche que la presa del norte se ha agrietado y tres pueblos deben ser evacuados"
)
VOTE_REWORDED = "During the night's count, voting machines in 12 counties had a secret link to servers abroad"
CURE_IN_FRENCH = "Boire chaque matin de l'eau citronnée tiède avec du bicarbonate de soude élimine les métaux lourds"
POSTS = [
    post(number, text, number)
    for number, text in enumerate([DAM, VOTE, f"{DAM} at once", DAM_IN_SPANISH, VOTE_REWORDED, CURE_IN_FRENCH, "lol"])
]
ECHOES = {("3", "0"), ("3", "2"), ("4", "1")}


@pytest.fixture(scope="module")
def model():
    from streamer.leads.meaning.model import SentenceModel

    return SentenceModel(DEFAULT_MODEL)


@pytest.fixture(autouse=True)
def embedded(model, monkeypatch):
    """Loads the model once for all tests, and lists the texts that it is given."""
    texts, embed = [], model.embed
    monkeypatch.setattr(model, "embed", lambda given, threads=1: texts.extend(given) or embed(given, threads))
    monkeypatch.setattr("streamer.leads.meaning.model.SentenceModel", lambda name: model)
    return texts


def echoes(store):
    return {(echo.post.id, echo.source.id) for echo in all_echoes(store)}


def follow(follower):
    for _ in follower.steps():
        pass


def test_run_finds_echoes_and_translated_claims_and_counts_neither_as_a_copy(tmp_path):
    claims = write_records(tmp_path / "claims.jsonl", [post("cure", CURE)])
    posts = write_records(tmp_path / "posts.jsonl", POSTS)
    offline = os.environ | {"HF_HUB_OFFLINE": "1"}
    done = streamer("run", posts, "--watch", claims, "--meaning", "--out", tmp_path / "out", env=offline)

    def columns(table, *names):
        with (tmp_path / "out" / f"{table}.csv").open(encoding="utf-8-sig", newline="") as file:
            return {tuple(row[name] for name in names) for row in csv.DictReader(file)}

    assert columns("echoes", "post_id", "source_id") == ECHOES
    assert columns("copies", "post_id", "source_id") == {("2", "0")}
    assert columns("watchlist", "post_id", "label", "kind", "basis") == {("5", "cure", "claim", "meaning")}
    assert "2 posts may reword or translate" in done.stderr


def test_the_main_job_imports_nothing_of_the_extra(tmp_path):
    posts = write_records(tmp_path / "posts.jsonl", POSTS)
    script = (
        "import sys, streamer; streamer.run(sys.argv[1], sys.argv[2], watch=[sys.argv[1]]);"
        "assert not {'onnx', 'onnxruntime', 'tokenizers', 'huggingface_hub', 'safetensors'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, posts, tmp_path / "out"], check=True)


def test_without_the_extra_the_message_says_what_to_install(tracer, monkeypatch):
    monkeypatch.delitem(sys.modules, "streamer.leads.meaning.model")
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(UsageError, match=r'pip install "\.\[meaning\]"'):
        Meaning(tracer, DEFAULT_MODEL)


def test_a_model_may_be_a_folder_and_one_that_is_not_there_is_explained(model, tmp_path):
    from huggingface_hub import hf_hub_download

    with pytest.raises(StreamerError, match=r"lacks config\.json"):
        type(model)(str(tmp_path))
    with pytest.raises(StreamerError, match="--meaning-model"):
        type(model)(str(tmp_path / "nowhere"))
    for name in "config.json", "tokenizer.json", "model.safetensors":
        (tmp_path / name).symlink_to(hf_hub_download(DEFAULT_MODEL, name, local_files_only=True))
    assert type(model)(str(tmp_path)).fingerprint == model.fingerprint
    (tmp_path / "config.json").unlink()
    (tmp_path / "config.json").write_text('{"model_type": "t5"}')
    with pytest.raises(StreamerError, match="not a BERT sentence model"):
        type(model)(str(tmp_path))


@pytest.mark.on_server_and_cluster
def test_a_wording_is_embedded_once_and_the_store_names_its_model(tracer, embedded):
    tracer.watchlist.add(CURE)
    tracer.process([*POSTS, post("again", DAM.upper(), 60)])
    for _ in range(2):
        Meaning(tracer, DEFAULT_MODEL).complete()
    assert sorted(embedded) == sorted([CURE, *(one.text for one in POSTS[:-1])])
    assert (echoes(tracer.store), model_of(tracer.store).name) == (ECHOES, DEFAULT_MODEL)
    with pytest.raises(StoreMismatchError, match=DEFAULT_MODEL):
        VectorStore(tracer.store, ModelName("another", "0"))


def test_deletion_and_expiry_remove_vectors_and_echoes(new_store):
    tracer = Tracer(new_store(retention="1h"))
    entry = tracer.watchlist.add(CURE)
    tracer.process(POSTS)
    (meaning := Meaning(tracer, DEFAULT_MODEL)).complete()
    wording = tracer.store.view().post(digest("1")).wording
    tracer.process([Delete("1")])
    assert echoes(tracer.store) == ECHOES - {("4", "1")}
    assert [one.post.id for one in meaning.similar(VOTE)] == ["4"]
    assert not any(wording in held for name, held in contents(tracer.store).items() if name.endswith(b"vectors"))
    while tracer.sweep(START + 30 * DAY):
        pass
    tracer.watchlist.remove(entry.watch_id)
    left = {name.rpartition(b"+meaning:")[2] for name in contents(tracer.store) if b"+meaning:" in name}
    assert left == {b"model", b"changes"}


def test_search_finds_other_languages_and_what_another_process_has_embedded_since(tracer):
    searching = Meaning(tracer, DEFAULT_MODEL)
    assert searching.similar(CURE) == []
    tracer.process(POSTS)
    Meaning(tracer, DEFAULT_MODEL).complete()
    assert [one.post.id for one in searching.similar(CURE)] == ["5"]
    assert searching.similar("!!! https://example.org") == []


def test_posts_on_one_event_are_not_each_others_echoes(tracer):
    ways = ["Praying for", "So sad about", "My thoughts are with", "Heartbroken for", "Sending love to", "Thinking of"]
    whom = ["the victims of", "everyone hurt in", "the families hit by", "all those affected by", "people caught in"]
    what = ["the harbour explosion today", "today's blast at the port", "this terrible explosion by the docks"]
    texts = [f"{a} {b} {what[(i + j) % 3]}" for i, a in enumerate(ways) for j, b in enumerate(whom)]
    tracer.process([*POSTS, *(post(f"event {at}", text, 100 + at) for at, text in enumerate(texts))])
    Meaning(tracer, DEFAULT_MODEL).complete()
    assert echoes(tracer.store) >= ECHOES
    assert len({later for later, _ in echoes(tracer.store) - ECHOES}) < len(texts) / 2


def test_a_live_store_gets_the_same_echoes_from_late_posts_and_its_claims_raise_events(tracer, monkeypatch):
    monkeypatch.setattr(following, "_REST_PER_SECOND_OF_SWEEP", 0)
    tracer.watchlist.add(CURE)
    follower, events, make_events = Follower(Meaning(tracer, DEFAULT_MODEL)), [], tracer.watchlist.events
    monkeypatch.setattr(tracer.watchlist, "events", lambda *given: events.extend(made := make_events(*given)) or made)
    for batch in POSTS[3:], POSTS[:3], [post("again", CURE_IN_FRENCH, 60)]:
        tracer.process(batch)
        follow(follower)
    assert echoes(tracer.store) == ECHOES
    assert [(event.post_id, event.kind) for event in events] == [("5", "claim"), ("again", "claim")]


def test_when_it_cannot_keep_up_it_takes_spreading_texts_first_and_says_its_share(
    tracer, embedded, monkeypatch, caplog
):
    monkeypatch.setattr(following, "WORDINGS_PER_STEP", 2)
    monkeypatch.setattr(following, "_REST_PER_SECOND_OF_SWEEP", 0)
    follower = Follower(Meaning(tracer, DEFAULT_MODEL))
    texts = [DAM] * 3 + [VOTE] * 2 + [gibberish(number) for number in range(15)]
    tracer.process([post(number, text, number) for number, text in enumerate(texts)])
    next(follower.steps())
    assert (embedded, coverage(tracer.store).share) == ([DAM, VOTE], 0.25)
    assert "has read 25% of the stored posts" in caplog.text
    follow(follower)
    assert coverage(tracer.store).share == 1


def test_the_background_finds_a_new_entry_by_meaning_among_the_stored_posts(tracer):
    tracer.process(POSTS)
    with Leads(tracer, MeaningSettings(meaning=True)):
        wait_until(lambda: echoes(tracer.store) == ECHOES)
        tracer.watchlist.add(CURE)
        tracer.watchlist.add(DAM)
        wait_until(lambda: [one.post.id for one in tracer.watchlist.hits.listed()] == ["0", "2", "3", "5"])


@given(st.integers(0, 10**9))
def test_a_packed_vector_is_nearly_the_same(seed):
    vectors = unit(np.random.default_rng(seed).normal(size=(5, 384)).astype(np.float32))
    assert {len(row) for row in packed(vectors)} == {288}
    assert (unpacked(packed(vectors)) * vectors).sum(axis=1).min() > 0.998


def test_the_signs_find_the_neighbours_that_comparing_all_would(tracer):
    tracer.process([post(number, gibberish(number), number) for number in range(1000)])
    wordings = [row.wording for _, row in tracer.store.view().all_posts()]
    pick, store = np.random.default_rng(1), VectorStore(tracer.store, ModelName("random", "0"))
    vectors = unit(pick.normal(size=(1000, 384)).astype(np.float32))
    store.add(wordings, vectors, [0] * 1000)
    queries = unit(vectors[:100] + 0.9 * unit(pick.normal(size=(100, 384)).astype(np.float32)))
    nearest = Neighbours(tracer.store, store, 384).nearest(queries, 10, 0.7)
    assert [some[0].wording for some in nearest] == wordings[:100]
    assert [some[0].similarity for some in nearest] == pytest.approx((queries * vectors[:100]).sum(axis=1), abs=0.01)
