import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamer.errors import StreamerError
from streamer.readers.files import read_files
from streamer.readers.settings import ReadSettings
from streamer.readers.tables import reader
from tests.readers.invented import LONG_ID, NOON, post


@pytest.mark.parametrize("cells", [("false", "true"), ("12", "7"), ("https://a.example/1", "https://a.example/2")])
def test_a_column_that_holds_no_prose_is_not_the_text(read, cells):
    assert read("message,caption\n{},late\n{},soon\n".format(*cells)).texts == ["late", "soon"]
    with pytest.raises(StreamerError, match=r"cells of 'caption'.*--text-column"):
        read("words,caption\nlate,{}\nsoon,{}\n".format(*cells))


def test_a_script_is_no_table(read):
    with pytest.raises(StreamerError, match="no column is known"):
        read('var saved = {\n  "tweet" : {\n    words: "late"\n  }\n}\n')


def test_flags_are_neither_a_time_nor_an_author(read):
    (found,) = read("text,published,date,user,from\nlate,true,2024-03-01 12:00,false,ana\n").posts
    assert (found.time, found.author) == (NOON, "ana")


def test_an_id_that_many_posts_share_is_not_theirs(read):
    found = read("id,author,text\n" + "".join(f"{number % 3},ana,post {number}\n" for number in range(30)))
    assert found.ids == [str(number) for number in range(1, 31)]
    assert "'id', such as '0', are not a post's id" in found.notes


def test_the_summary_names_each_column_that_decided_something(read):
    notes = read("content,retweet,parent_id,region\na,1,,x\nb,0,7,y\nc,1,,z\n").notes
    assert "'content' as text, no id, no time, no author, 'retweet' as mark of a repost, 'parent_id' as post" in notes
    assert "Rows made reposts by 'retweet': 2." in notes
    assert "'body' as text" in read([{"post_id": 1, "body": "a"}]).notes


def test_only_a_tweets_id_gives_a_time_and_only_a_platforms_text_is_html(read):
    (tweet,) = read(f"tweet id,tweet\n'{LONG_ID}',a &amp; b<br />c\n").posts
    assert (tweet.id, tweet.text, tweet.time) == (LONG_ID, "a & b\nc", 1709294380529000)
    assert read(f"id,text\n{LONG_ID},see https://t.co/a\n").posts[0].time == tweet.time
    (other,) = read(f"id,text\n{LONG_ID},a &amp; b\n").posts
    assert (other.text, other.time) == ("a &amp; b", None)
    assert read("tweet\nif a <b and c> d\n").texts == ["if a <b and c> d"]


@pytest.mark.parametrize(
    ("bad", "cure"),
    [
        (b"%d,2024-03-01,caf\xe9\n", "mixes encodings"),
        (b"%d,soon,a\n", "--time-column"),
        (b"%d,2024-03-01,a,b\n", "quotes"),
    ],
)
def test_one_cause_that_costs_over_a_hundredth_of_a_file_stops_the_run(read, bad, cure):
    def table(good_rows):
        good = "".join(f"{number},2024-03-01,café\n" for number in range(100, 100 + good_rows))
        return f"id,date,text\n{good}".encode() + b"".join(bad % number for number in range(12))

    with pytest.raises(StreamerError, match=f"12 of 1,012 records.*line 1002.*{cure}.*--skip-unreadable"):
        read(table(1_000))
    assert len(read(table(1_000), skip_unreadable=True).posts) == 1_000
    assert len(read(table(1_200)).rejected) == 12


def test_posts_without_text_stop_nothing(read):
    assert len(read([post(1), *(post(number, None) for number in range(2, 30))]).rejected) == 28


LINES = [
    "2024-03-01 12:00:00,late",
    '2024-03-01T12:00:00Z,"two\nlines"',
    "never,a",
    "",
    ",",
    '1,"open',
    "a,b,c",
    "date,text",
]


@given(st.lists(st.sampled_from(LINES), max_size=30), st.integers(2, 9))
def test_rows_read_in_blocks_are_those_read_singly(read, monkeypatch, lines, size):
    def outcome(rows):
        monkeypatch.setattr(reader, "_SAMPLE_ROWS", 2)
        monkeypatch.setattr(reader, "_BLOCK_ROWS", rows)
        found = read("\n".join(["date,text", LINES[0], *lines, ""]), skip_unreadable=True)
        return found.posts, found.rejected

    assert outcome(size) == outcome(1)


COLUMNS = {"id": [int(LONG_ID), 2], "user": ["ana", None], "text": ["late", "soon"], "tags": [["a", "b"], []]}


@pytest.mark.parametrize(
    "kind", [pd.DataFrame, pl.DataFrame, pa.table, lambda data: pd.DataFrame(data).set_index("id")]
)
def test_tables_in_memory_are_read_as_files_are(read, kind):
    times = list(pd.to_datetime(["2024-03-01 13:00+01:00", "2024-03-01 13:01+01:00"]).to_pydatetime())
    saved = f'id,user,text,tags,date\n{LONG_ID},ana,late,"a,b",2024-03-01 12:00\n2,,soon,,2024-03-01 12:01\n'
    with read_files([kind({**COLUMNS, "date": times})], ReadSettings(group_by="tags")) as reading:
        assert next(reading.batches(9)) == read(saved, group_by="tags").posts
        assert (reading.inputs[0].columns["user"], len(reading.inputs[0].sha256)) == ("author", 64)


def test_a_pandas_column_may_mix_types():
    with read_files([pd.DataFrame({"id": [1, "b", 3], "text": ["late", 5, float("nan")]})]) as reading:
        assert [(one.id, one.text) for one in next(reading.batches(9))] == [("1", "late"), ("b", "5")]
