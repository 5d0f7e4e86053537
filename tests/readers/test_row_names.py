import pytest

from streamer.copies.tracer import Tracer
from streamer.readers.files import read_files
from streamer.records import Delete

SEPTEMBER = ["ana,2016-09-01 10:00,the dam has cracked", "bo,2016-09-01 10:05,the dam has cracked"]
OCTOBER = ["cy,2016-10-01 10:00,the mayor has resigned", *["di,2016-10-01 10:05,the dam has cracked"] * 2]


@pytest.fixture
def add(store, tmp_path):
    """Trace a file into one store, and give the ids that its rows got."""

    def add(rows, header="author,date,text"):
        path = tmp_path / "export.csv"
        path.write_text("\n".join([header, *rows]))
        with read_files([path]) as reading:
            reading.fit_to(store)
            posts = next(reading.batches(99))
        Tracer(store).process(posts)
        return [post.id for post in posts]

    return add


def test_a_second_file_gets_ids_of_its_own_and_no_row_is_stored_twice(add):
    assert add(SEPTEMBER) == ["1", "2"]
    october = add(OCTOBER)
    assert len({"1", "2", *october}) == 5
    assert sorted(add(OCTOBER)) == sorted(october)
    assert add(SEPTEMBER[::-1]) == ["1", "2"]
    assert sorted(add(SEPTEMBER + OCTOBER)) == sorted(["1", "2", *october])


def test_a_deleted_row_keeps_its_number_and_takes_no_other_files_row_with_it(add, store):
    add(SEPTEMBER)
    Tracer(store).process([Delete("1")])
    assert add(SEPTEMBER) == ["1", "2"]
    assert add(OCTOBER[:1]) != ["1"]


def test_equal_rows_without_times_in_two_files_are_two_posts(add):
    assert add(["late", "soon"], "text") == add(["late", "soon"], "text") == ["1", "2"]
    other = add(["soon", "never"], "text")
    assert not {"1", "2"} & set(other)
    assert add(["soon", "never"], "text") == other
