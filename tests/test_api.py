import pandas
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
    assert "dam" in streamer.find_topics(path)[0].terms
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
