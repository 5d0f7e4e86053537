"""A study from the user's own files, through the commands."""

import csv
import json
import random
import re

import networkx
import pandas
import pytest

from tests.support.commands import streamer, write_records
from tests.support.posts import DAM, VOTE, mutating_stream, post


def write_csv(path, header, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def table(folder, name):
    return pandas.read_parquet(folder / f"{name}.parquet")


def manifest(folder):
    return json.loads((folder / "manifest.json").read_text())


@pytest.fixture(scope="module")
def months(tmp_path_factory):
    """September, and then October, on one store."""
    folder, header = tmp_path_factory.mktemp("months"), ["author", "date", "text", "type", '=a "<b>",c']
    files = {
        "september": [["ana", "2016-09-01 10:00", DAM, "news", "x"], ["bo", "2016-09-01 10:05", DAM, "fan", "y"]],
        "october": [["cy", "2016-10-01 10:00", VOTE, "", "z"], ["di", "2016-10-01 10:05", f"{DAM} soon", "fan", ""]],
    }
    for name, rows in files.items():
        path = write_csv(folder / f"{name}.csv", header, rows)
        kept = "--keep-columns", "type", "--group-by", header[-1]
        streamer("run", path, *kept, "--data", folder / "store", "--out", folder / name)
    return folder


def test_a_run_on_earlier_posts_describes_the_whole_store_and_says_so(months):
    out = months / "october"
    assert table(out, "posts")["author"].tolist() == ["ana", "bo", "cy", "di"]
    assert table(out, "copies")[["author", "added_text"]].values.tolist() == [["bo", ""], ["di", "soon"]]
    assert table(out, "cascades")[["size", "originator", "origin_type"]].values.tolist() == [[3, "ana", "news"]]
    assert [manifest(months / name)["scope"]["of"] for name in ("september", "october")] == ["input", "store"]


def test_an_export_counts_only_its_time_range_and_keeps_the_true_origin(months, tmp_path):
    store = "--data", months / "store", "--out", tmp_path
    assert "from 2016-09-01" in streamer("export", *store, "--since", "2020", status=1).stderr
    streamer("export", *store, "--since", "2016-10", "--until", "2016-11", "--group-by", "type")
    assert table(tmp_path, "posts")["author"].tolist() == ["cy", "di"]
    assert table(tmp_path, "cascades")[["size", "total_size", "originator"]].values.tolist() == [[1, 3, "ana"]]
    assert table(tmp_path, "flows").values[:, :4].tolist() == [["news", "fan", 1, 0]]
    ana = table(tmp_path, "authors").set_index("author").loc["ana"]
    assert ana[["posts", "originated", "was_copied", "type"]].tolist() == [0, 0, 1, "news"]
    assert [manifest(tmp_path)["counts"][name] for name in ("posts", "copies", "cascades")] == [2, 1, 1]


@pytest.mark.parametrize("kind", ["graphml", "gexf"])
def test_kept_columns_reach_the_nodes_and_the_csv_under_any_name(months, kind):
    out, odd, read = months / "september", '=a "<b>",c', getattr(networkx, f"read_{kind}")
    ana, first = read(out / f"copying.{kind}").nodes["ana"], read(out / f"cascades.{kind}").nodes["1"]
    assert (ana["kept_type"], ana[odd], ana["originated"]) == (first["kept_type"], first[odd], 1) == ("news", "x", 1)
    assert pandas.read_csv(out / "posts.csv")[f"'{odd}"].tolist() == ["x", "y"]


def test_an_original_outside_the_data_is_named_and_its_reposters_get_nothing(tmp_path):
    rows = [[author, f"2016-09-01 10:0{at}", f"RT @wire: {DAM}"] for at, author in enumerate(["ana", "bo"])]
    streamer("run", write_csv(tmp_path / "shares.csv", ["author", "date", "text"], rows), "--out", tmp_path)
    assert table(tmp_path, "cascades")[["origin_is_repost", "original_author"]].values.tolist() == [[True, "wire"]]
    assert table(tmp_path, "copies")[["source_is_repost", "credited_author"]].values.tolist() == [[True, "wire"]]
    assert table(tmp_path, "authors")[["originated", "was_reposted", "reposts"]].values.tolist() == [[0, 0, 1]] * 2
    graph = networkx.read_graphml(tmp_path / "copying.graphml")
    assert (set(graph.edges), graph.nodes["wire"]["outside_data"]) == ({("wire", "ana"), ("wire", "bo")}, True)


def test_disputes_are_marked_counted_and_dated(tmp_path):
    posts = [
        post(1, DAM),
        post(2, DAM, 5),
        post(3, f"False: {DAM}", 60),
        post(4, "This is fake news", 70, quote_of="1"),
    ]
    streamer("run", write_records(tmp_path / "input.jsonl", posts), "--out", tmp_path)
    assert table(tmp_path, "posts")["disputes"].tolist() == [False, False, True, True]
    assert table(tmp_path, "copies")[["disputes", "added_text"]].values.tolist() == [[False, ""], [True, "False"]]
    (cascade,) = table(tmp_path, "cascades").itertuples()
    assert (cascade.disputes, (cascade.first_dispute_at - cascade.first_at).seconds) == (1, 60)


def test_no_result_replaces_the_input(tmp_path):
    path = write_csv(tmp_path / "posts.csv", ["text"], [[DAM]])
    assert "would replace" in streamer("run", path, "--out", tmp_path, "--overwrite", status=2).stderr
    assert path.read_text().split() == ["text", *DAM.split()]


def test_the_order_of_rows_changes_no_account_and_each_word_has_one_number(tmp_path):
    pick = random.Random(3)
    rows = [
        [one.author, f"2016-09-01 10:{number // 8:02}", one.text, int(pick.random() < 0.2)]
        for number, one in enumerate(mutating_stream(pick, 200))
        if one.text
    ]
    for name, ordered in ("forwards", rows), ("backwards", rows[::-1]):
        path = write_csv(tmp_path / f"{name}.csv", ["author", "date", "text", "is_retweet"], ordered)
        summary = streamer("run", path, "--out", tmp_path / name).stderr
    out = tmp_path / "backwards"
    assert (out / "authors.csv").read_text() == (tmp_path / "forwards/authors.csv").read_text()
    assert table(out, "authors")["tied_first"].sum() == table(out, "cascades")["tied_origins"].sum() > 0

    said = re.search(r"Found (\d+) copies, (\d+) repeats, (\d+) reposts", summary).groups()
    standings, counts = table(out, "posts")["counts_as"].value_counts(), manifest(out)["counts"]
    assert list(map(int, said)) == standings[["copy", "repeat", "repost"]].tolist()
    assert list(map(int, said)) == [counts[name] for name in ("copies", "repeats", "reposts")]
