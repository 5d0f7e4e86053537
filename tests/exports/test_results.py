import csv
import hashlib
import json
import os

import networkx
import openpyxl
import pandas
import pytest
from msgspec.structs import replace

from streamer.api import run
from streamer.errors import StreamerError
from streamer.exports.topics_process import topics_aside
from streamer.jobs.demo_stream import generated_posts
from streamer.store.settings import StoreSettings
from tests.support.commands import json_lines, streamer, write_records
from tests.support.posts import DAM, START, VOTE, post

LONG_IDS = "1771234567890123456", "1771234567890123457"
FORMULA = f'=HYPERLINK("http://example.org") <b>&\x02 Привет\n{DAM}'


@pytest.fixture(scope="module")
def stream(tmp_path_factory):
    awkward = [post(LONG_IDS[0], FORMULA, 30_000, "@ana"), post(LONG_IDS[1], FORMULA, 30_001, "{=1+1}")]
    return write_records(tmp_path_factory.mktemp("input") / "posts.jsonl", generated_posts() + awkward)


@pytest.fixture(scope="module")
def out(stream, tmp_path_factory, redis_server):
    folder = tmp_path_factory.mktemp("results")
    streamer("run", stream, "--out", folder, "--redis", redis_server.url, "--namespace", "exported")
    return folder


def test_run_writes_the_events_that_trace_prints_and_the_story_as_a_topic(stream, out):
    assert (out / "copies.jsonl").read_text() == streamer("trace", stream).stdout
    emerged = [event for event in json_lines((out / "topics.jsonl").read_text()) if event["event"] == "emerged"]
    assert any("dam" in map(str.lower, event["terms"]) for event in emerged)
    assert (out / "rejected.jsonl").read_text() == ""


def test_topics_found_in_a_process_of_their_own_give_the_same_files(stream, tmp_path, monkeypatch):
    monkeypatch.setattr("streamer.jobs.tracing._BATCH_POSTS", 200)
    here = run(stream, tmp_path / "here")
    monkeypatch.setattr("streamer.results.POSTS_WORTH_A_PROCESS", 1)
    monkeypatch.setattr("streamer.results.TopicMonitor", None)
    aside = run(stream, tmp_path / "aside")
    assert (here / "topics.jsonl").read_text()
    assert (aside / "manifest.json").read_text() == (here / "manifest.json").read_text()


@pytest.mark.parametrize(("edited_at", "retention"), [(START + 1, None), (None, "1d")])
def test_topics_do_not_wait_for_the_end_where_texts_are_lost_by_then(tmp_path, monkeypatch, edited_at, retention):
    monkeypatch.setattr("streamer.results.POSTS_WORTH_A_PROCESS", 1)
    monkeypatch.setattr("streamer.results.topics_aside", None)
    source = write_records(tmp_path / "posts.jsonl", [replace(post(1, DAM), edited_at=edited_at)])
    assert (run(source, tmp_path / "out", store=StoreSettings(retention=retention)) / "topics.csv").exists()


def test_a_failure_in_the_process_of_the_topics_is_the_jobs_own(tracer, tmp_path):
    with topics_aside(tracer.store, None, [], tmp_path / "gone") as topics, pytest.raises(StreamerError, match="gone"):
        topics()


@pytest.mark.parametrize("table", ["posts", "authors", "copies", "cascades", "topics", "topic_members", "accounts"])
def test_each_table_has_the_same_rows_as_csv_and_as_parquet(out, table):
    as_text, exact = pandas.read_csv(out / f"{table}.csv", dtype=str), pandas.read_parquet(out / f"{table}.parquet")
    assert len(as_text) == len(exact) > 0
    assert list(as_text.columns) == list(exact.columns)
    for name in (name for name in exact.columns if name.endswith("_id")):
        assert as_text[name].dropna().tolist() == exact[name].dropna().tolist()


def test_no_cell_can_run_as_a_formula_and_parquet_keeps_the_text(out):
    for path in out.glob("*.csv"):
        with path.open(encoding="utf-8-sig", newline="") as file:
            assert not [cell for row in csv.reader(file) for cell in row if cell.startswith(("=", "+", "-", "@"))]
    assert FORMULA in pandas.read_parquet(out / "cascades.parquet")["text"].tolist()


def test_excel_gets_long_ids_as_text(out):
    cells = [cell for sheet in openpyxl.load_workbook(out / "tables.xlsx") for row in sheet for cell in row]
    assert {*LONG_IDS, "{=1+1}"} <= {cell.value for cell in cells if cell.data_type == "s"}
    assert not [cell for cell in cells if cell.data_type == "f"]


@pytest.mark.parametrize("read", [networkx.read_graphml, networkx.read_gexf])
def test_graphs_have_times_and_examples_on_their_edges(out, read):
    kind = read.__name__.removeprefix("read_")
    cascades, accounts, copying = (read(out / f"{name}.{kind}") for name in ("cascades", "accounts", "copying"))
    assert cascades.number_of_edges() == len(pandas.read_parquet(out / "copies.parquet"))
    assert cascades.edges[LONG_IDS]["time"] == "2024-03-01T08:20:01+00:00"
    assert cascades.nodes[LONG_IDS[0]]["text"] == FORMULA.replace("\x02", "\ufffd")
    assert accounts.edges["valley_voice_1", "valley_voice_2"]["weight"] == 2
    assert copying.edges["@ana", "{=1+1}"]["example_ids"] == LONG_IDS[1]
    for graph in cascades, accounts, copying:
        assert all("example_ids" in edge and "type" not in edge for _, _, edge in graph.edges(data=True))


def test_coortweet_gets_each_share_of_each_cascade(out):
    shares, cascades = pandas.read_csv(out / "coortweet.csv"), pandas.read_csv(out / "cascades.csv")
    assert list(shares.columns) == ["object_id", "account_id", "content_id", "timestamp_share"]
    assert shares.groupby("object_id").size().to_dict() == dict(
        zip(cascades["cascade_id"], cascades["size"], strict=True)
    )


def test_a_run_repeats_to_the_same_bytes_and_overwrites_only_when_asked(stream, out, tmp_path):
    (tmp_path / "cascades.csv").write_text("precious")
    assert "--overwrite" in streamer("run", stream, "--out", tmp_path, status=2).stderr
    assert (tmp_path / "cascades.csv").read_text() == "precious"
    streamer("run", stream, "--out", tmp_path, "--overwrite")
    assert [path.name for path in out.iterdir() if path.read_bytes() != (tmp_path / path.name).read_bytes()] == []
    manifest = json.loads((out / "manifest.json").read_text())
    assert manifest["inputs"][0]["sha256"] == hashlib.sha256(stream.read_bytes()).hexdigest()
    assert (manifest["settings"]["window"], manifest["counts"]["posts"]) == (7, len(generated_posts()) + 2)


def test_export_gives_the_same_tables_from_the_store(out, tmp_path, redis_server):
    streamer("export", "--out", tmp_path, "--redis", redis_server.url, "--namespace", "exported")
    for name in (
        "copies.jsonl",
        "copies.csv",
        "posts.csv",
        "authors.csv",
        "cascades.csv",
        "topic_members.csv",
        "accounts.gexf",
    ):
        assert (tmp_path / name).read_bytes() == (out / name).read_bytes()


def test_with_pseudonyms_no_result_names_an_account_or_the_key(tmp_path):
    records = [post(1, f"{VOTE} says @zelda_quux", 0, "zelda_quux"), post(2, f"RT @zelda_quux: {VOTE}", 1, "bo")]
    path, variables = (
        write_records(tmp_path / "posts.jsonl", records),
        os.environ | {"STREAMER_PSEUDONYM_KEY": "quux-quux-quux-quux-quux"},
    )
    done = streamer("run", path, "--out", tmp_path / "out", "--pseudonymise", env=variables)
    assert len(json_lines((tmp_path / "out/copies.jsonl").read_text())) == 1
    assert "quux" not in done.stderr
    assert [path.name for path in (tmp_path / "out").iterdir() if b"quux" in path.read_bytes()] == []
