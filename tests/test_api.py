import pandas
import polars
import pyarrow
import pytest

import streamer
from streamer.jobs.demo_stream import generated_posts
from tests.support.commands import write_records
from tests.support.posts import DAM


def test_copies_from_a_data_frame_with_a_bad_row():
    times = pandas.to_datetime(["2024-03-02", "2024-03-01", "2024-03-03"], utc=True)
    frame = pandas.DataFrame({"id": [2, 1, 3], "text": [DAM, DAM, "x" * 200_000], "created_at": times})
    with pytest.warns(streamer.RejectedWarning, match="100,000"):
        (event,) = streamer.find_copies(frame.to_dict("records"))
    assert (event.post_id, event.matches[0].source_id, event.matches[0].lag_seconds) == ("2", "1", 86_400)


def test_rows_without_ids_are_numbered_and_a_zero_date_is_rejected():
    times = "2024-03-01T00:00:00Z", "2024-03-02T00:00:00Z", "0001-01-01T00:00:00Z"
    with pytest.warns(streamer.RejectedWarning, match="out of range"):
        (event,) = streamer.find_copies([{"text": DAM, "created_at": time} for time in times])
    assert (event.post_id, event.matches[0].source_id) == ("2", "1")


def test_topics_and_a_whole_run_from_a_file(tmp_path):
    path = write_records(tmp_path / "posts.jsonl", generated_posts())
    topics = streamer.find_topics(path)
    assert "dam" in map(str.lower, topics[0].terms)
    assert topics.to_polars()["size"][0] == topics[0].size
    assert "more</td>" in topics._repr_html_()
    assert len(pandas.read_csv(streamer.run(str(path), tmp_path / "out") / "copies.csv")) == len(
        streamer.find_copies([path])
    )


def test_an_index_takes_posts_one_at_a_time():
    with streamer.Index() as index:
        assert index.add({"id": 1, "text": DAM, "author": "ana"}) == []
        copy, grew = index.add({"id": 2, "text": DAM.replace("has", "has not"), "author": "bo"})
        assert (copy.kind, grew.event) == ("near", "grew")
        assert [cascade.authors for cascade in index.cascades()] == [2]
        index.add({"delete": 1})
        assert [match.origin_id for match in index.search(DAM)] == ["2"]


def test_an_index_expires_posts_as_its_stream_moves_on():
    with streamer.Index(streamer.StoreSettings(retention="1h")) as index:
        index.add({"id": "old", "text": DAM, "created_at": "2024-03-01T00:00:00Z"})
        found = {}
        for minute in range(1, 80):
            index.add({"id": minute, "text": "hello", "created_at": f"2024-03-01T0{minute // 60}:{minute % 60:02}:00Z"})
            found[minute] = bool(index.search(DAM))
        assert found[59] and not found[75]


ROWS = {"body": [DAM, f"<b>No:</b> {DAM}", DAM], "author": ["ana", "bo", "cy"], "type": ["news", "fan", "fan"]}
ROWS["date"] = ["2024-03-01 10:00", "2024-03-02 10:00", "2024-03-03 10:00"]
FRAMES = [pandas.DataFrame, polars.DataFrame, pyarrow.table]


@pytest.mark.parametrize("frame", FRAMES)
def test_a_frame_goes_in_and_every_table_comes_back_as_its_kind(frame):
    tables = streamer.find_tables(frame(ROWS), text_column="body", group_by="type")
    assert {"posts", "copies", "cascades", "authors", "flows", "topics", "groups"} <= set(tables)
    assert {type(table) for table in tables.values()} == {type(frame(ROWS))}
    (flow,) = pyarrow.table(tables.flows).to_pylist()
    assert (flow["from"], flow["to"], flow["copies"]) == ("news", "fan", 2)
    assert "3 in all" in tables._repr_html_()


def test_records_keep_their_columns_and_their_time_range(tmp_path):
    records = pandas.DataFrame(ROWS).rename(columns={"body": "text", "date": "created_at"}).to_dict("records")
    streamer.run(records, tmp_path, group_by="type", since="2024-03-02")
    tables = streamer.read_tables(tmp_path, library="polars")
    assert tables.posts.select("author", "type").rows() == [("bo", "fan"), ("cy", "fan")]
    assert "from 2024-03-02" in tables.scope


@pytest.mark.parametrize(
    ("call", "column"),
    [(streamer.find_copies, "source_id"), (streamer.find_topics, "terms"), (streamer.find_groups, "authors")],
)
def test_a_frame_of_no_results_has_its_columns(call, column):
    assert call([{"id": "1", "text": DAM}]).to_pandas()[column].tolist() == []


def test_a_notebook_shows_each_copy_beside_its_source_as_text():
    copies = streamer.find_copies(pandas.DataFrame(ROWS), text_column="body")
    assert "&lt;" in copies._repr_html_() and "<ins>" in copies._repr_html_() and "<b>No:" not in copies._repr_html_()
    assert copies.to_pandas()[["author", "source_author"]].values.tolist() == [["bo", "ana"], ["cy", "ana"]]


@pytest.mark.parametrize("call", [streamer.find_copies, streamer.find_topics, streamer.find_tables])
def test_an_error_names_a_keyword_and_no_flag(call):
    with pytest.raises(streamer.StreamerError, match="text_column") as caught:
        call(pandas.DataFrame({"a": [1], "b": [2]}))
    assert "--" not in str(caught.value)


def test_an_index_takes_lists_and_frames_and_gives_tables():
    with streamer.Index(text_column="body") as index:
        index.add(pandas.DataFrame(ROWS))
        index.add(polars.DataFrame(ROWS | {"author": ["di", "ed", "flo"]}))
        assert len(index.tables().posts) == 6
        assert index.tables(since="2024-03-03").cascades[["size", "total_size"]].values.tolist() == [[2, 6]]
    with streamer.Index() as index:
        assert len(index.tables().posts) == 0
        index.add([{"id": 1, "text": DAM}, {"id": 2, "text": DAM}])
        assert index.cascades().to_arrow()["size"].to_pylist() == [2]


def test_messages_name_keywords_in_place_of_flags(tmp_path):
    path = tmp_path / "march--april.csv"
    path.write_text("id,text\n" + ",late\n" * 20 + "1,soon\n")
    with pytest.raises(streamer.StreamerError) as caught:
        streamer.find_topics(path)
    for part in "march--april.csv", "with id_column,", 'id_column="none"', "skip_unreadable=True":
        assert part in str(caught.value)
