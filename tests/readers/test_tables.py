import csv
import gzip
import io
import json
from datetime import datetime

import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamer.errors import StreamerError
from streamer.records import Post
from tests.readers.invented import LONG_ID, NOON

HEADER = ["id", "author", "created_at", "text"]
ROWS = [
    [LONG_ID, "ana", "2024-03-01 12:00:00", 'the café, "late";\nagain'],
    ["2", "bo", "2024-03-01 12:00:01", "so it is"],
]
POSTS = [Post(LONG_ID, ROWS[0][3], NOON, "ana"), Post("2", "so it is", NOON + 10**6, "bo")]


def saved(rows, **dialect):
    file = io.StringIO()
    csv.writer(file, **dialect).writerows(rows)
    return file.getvalue()


def workbook(*sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


CLEAN = saved([HEADER, *ROWS])
AS_PEOPLE_SAVE_THEM = {
    "semicolons": saved([HEADER, *ROWS], delimiter=";"),
    "tabs": saved([HEADER, *ROWS], delimiter="\t", lineterminator="\n"),
    "old Mac line ends": saved([HEADER, *ROWS], lineterminator="\r", quoting=csv.QUOTE_ALL),
    "byte-order mark": "\ufeff" + CLEAN,
    "separator line": "sep=;\r\n" + saved([HEADER, *ROWS], delimiter=";"),
    "title and details": "[Draft] Posts\n\nTitle,Ferries\nDate,today\n" + CLEAN,
    "empty rows": saved([HEADER, [], ROWS[0], [" "], ROWS[1], [""] * 4]),
    "newest first": saved([HEADER, *ROWS[::-1]]),
    "other names": saved([["Tweet ID", " Screen Name", "DATE", "Message "], *ROWS]),
    "pandas index": saved([["", *HEADER], *([number, *row] for number, row in enumerate(ROWS))]),
    "joined files": "\ufeff" + CLEAN + "\ufeff" + CLEAN,
    "date and time apart": saved(
        [["id", "user", "date", "time", "body"], *([*r[:2], *r[2].split(), r[3]] for r in ROWS)]
    ),
    "unknown name for the time": saved([["id", "author", "wann", "text"], *ROWS]),
    "JSON array": json.dumps(
        [dict(zip(["ID", "User", "Date", "Content"], row, strict=True)) for row in ROWS], indent=2
    ),
    "nested JSON": json.dumps(
        {"posts": [{"id": r[0], "user": {"name": r[1]}, "time": r[2], "body": r[3]} for r in ROWS]}
    ),
    "workbook": workbook(
        [["Notes"]], [["Posts"], [], HEADER, ROWS[0], [2, "bo", datetime(2024, 3, 1, 12, 0, 1), "so it is"]]
    ),
}


@pytest.mark.parametrize("way", AS_PEOPLE_SAVE_THEM)
def test_a_table_as_people_save_it_gives_the_same_posts(read, way):
    found = read(AS_PEOPLE_SAVE_THEM[way])
    assert (found.posts, found.rejected) == (POSTS, [])


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_parquet_with_typed_columns(read, pack):
    times = pa.array([NOON * 1000, NOON * 1000 + 10**9], pa.timestamp("ns", "Europe/Paris"))
    columns = {
        "id": [int(LONG_ID), 2],
        "user": [{"name": "ana"}, {"name": "bo"}],
        "tags": [["a"], []],
        "image": [b"\xff", None],
    }
    file = io.BytesIO()
    pyarrow.parquet.write_table(pa.table({**columns, "date": times, "text": [row[3] for row in ROWS]}), file)
    assert read(pack(file.getvalue())).posts == POSTS


@given(st.lists(st.text(min_size=1).map(str.strip).filter(bool), min_size=1, max_size=5), st.sampled_from(",;\t|"))
def test_any_text_survives_any_separator(read, texts, separator):
    assert read(saved([["id", "text"], *enumerate(texts)], delimiter=separator), text_column="text").texts == texts


def test_unknown_columns_are_listed_and_flags_name_them(read):
    table = "nr;wer;worte;geteilt\n7;ana;late;1\n8;bo;soon;0\n"
    with pytest.raises(StreamerError, match=r"--text-column.*'worte'"):
        read(table)
    with pytest.raises(StreamerError, match="--author-column who is not among"):
        read(table, text_column="worte", author_column="who")
    found = read(table, text_column="Worte", id_column="nr", author_column="wer", repost_column="geteilt")
    assert found.posts == [Post("7", "late", author="ana", shared=True), Post("8", "soon", author="bo")]


def test_two_unnamed_date_columns_need_a_choice(read):
    with pytest.raises(StreamerError, match="--time-column"):
        read("text,a,b\nlate,2024-03-01,2020-01-01\n")


@pytest.mark.parametrize("table", ["text\nlate, again\n\nsoon\n", '[{"text": "late, again"}, {"text": "soon"}]'])
def test_without_ids_and_times_rows_are_numbered_and_keep_their_order(read, table):
    found = read(table)
    assert (found.ids, found.texts, found.timed) == (["1", "2"], ["late, again", "soon"], False)


def test_overlapping_files_without_ids_do_not_copy_themselves(read):
    found = read("text,date\na,2024-03-01\nb,2024-03-02\n", "text,date\nb,2024-03-02\nc,2024-03-03\n")
    assert (found.ids, found.texts) == (["file1:1", "file1:2", "file2:2"], ["a", "b", "c"])


@pytest.mark.parametrize(
    "table",
    [
        "id,text\n1.23E+18,a\n1.23E+18,b\n",
        "id;text\n1,23E+18;a\n1,23E+18;b\n",
        workbook([["id", "text"], [1.23e18, "a"], [1.23e18, "b"]]),
    ],
    ids=["point", "comma", "workbook"],
)
def test_ruined_ids_give_way_to_row_numbers_unless_something_refers_to_them(read, table):
    assert read(table).ids == ["1", "2"]
    assert "rounded the ids in 'id'" in read(table).notes
    with pytest.raises(StreamerError, match=r"deletions cannot find.*--id-column none"):
        read(table, [{"delete": LONG_ID}])


def test_ruined_ids_that_rows_refer_to_stop_the_run_and_name_the_cure(read):
    table = f"id,text,retweet_id\n1.23E+18,a,\n1.23E+18,b,{LONG_ID}\n"
    with pytest.raises(StreamerError, match=r"line 2.*digits are lost.*--id-column none"):
        read(table)
    assert read(table, id_column="none").ids == ["1", "2"]


@pytest.mark.parametrize(
    "tables",
    [
        ["id,author,text\n1763534567890120000,ana,a\n1763534567890120000,ana,b\n"],
        ["id,author,text\n1,ana,a\n", "id,author,text\n1,bo,a\n"],
    ],
    ids=["rounded", "restarting"],
)
def test_different_posts_with_one_id_are_kept_apart(read, tables):
    found = read(*tables)
    assert found.ids[1] == f"{found.ids[0]}#2"
    assert "kept apart" in found.notes


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_named_by_its_flag(read, encoding):
    with pytest.raises(StreamerError, match="--encoding"):
        read(CLEAN.encode(encoding))
    assert read(CLEAN.encode(encoding), encoding=encoding).posts == POSTS
    with pytest.raises(StreamerError, match="--encoding"):
        read("author,text\nana,late\nzoé,soon\n".encode(encoding))


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        (b"3,cy,2024-03-01 12:00:02,caf\xe9\n", "UTF-8"),
        (b'3,cy,2024-03-01 12:00:02,"never closed\n', "not closed"),
        (b"3,cy,2024-03-01 12:00:02,one,too many\n", "5 cells"),
        (b"3,cy\n", "2 cells"),
        (b"3,cy,yesterday,a\n", "not a date"),
        (b"Total,,,\n", "no text"),
        (b"3,cy,2024-03-01 12:00:02," + b"a" * 200_000 + b"\n", "100,000 characters"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_row_costs_only_itself(read, row, reason):
    found = read(saved([HEADER]).encode() + row + saved(ROWS).encode())
    assert (found.posts, [bad.line for bad in found.rejected]) == (POSTS, [2])
    assert reason in found.rejected[0].reason


@pytest.mark.parametrize("cut", ["3,cy,2024-03", '3,cy,2024-03-01 12:00:02,"half a'])
def test_a_cut_last_line_is_rejected(read, cut):
    found = read(CLEAN + cut)
    assert found.posts == POSTS
    assert "cut off" in found.rejected[0].reason


def test_unquoted_tsv_keeps_its_quotation_marks_and_nul(read):
    assert read('id\ttext\n1\t"Late" she said\n2\t"so\n3\ta\0b\n').texts == ['"Late" she said', '"so', "a\0b"]


def test_zero_refers_to_no_post_unless_one_has_that_id(read):
    assert [(p.repost_of, p.shared) for p in read("id,text,retweet_id\n1,a,0\n2,b,-1\n").posts] == [(None, False)] * 2
    assert read("id,text,retweet_id\n0,a,\n1,a,0\n").posts[1].repost_of == "0"


def test_a_count_of_retweets_does_not_make_a_retweet(read):
    assert [post.shared for post in read("text,retweet\na,1\nb,0\n").posts] == [True, False]
    assert [post.shared for post in read("text,retweet\na,1\nb,12\n").posts] == [False, False]


def test_one_post_in_tables_with_other_columns_stays_one(read):
    cut, full = "id,date,text\n1,2024-03-01,the fer…\n", "id,date,user,text\n1,2024-03-01,ana,the ferry\n"
    found = read(cut, full, full.replace("ana", "renamed").replace("the ferry", "the fer…"), full)
    assert [(post.id, post.text, post.author) for post in found.posts] == [("1", "the ferry", "ana")]
