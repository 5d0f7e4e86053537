import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamer.readers import spool
from streamer.records import Delete, DeleteAuthor
from tests.readers.invented import NOON, post


@pytest.fixture(params=["in memory", "on disk"], autouse=True)
def _memory(request, monkeypatch):
    if request.param == "on disk":
        monkeypatch.setattr(spool, "MEMORY_BYTES", 1_000)
        monkeypatch.setattr(spool, "_BLOCK_BYTES", 500)


@given(
    st.dictionaries(st.integers(0, 200), st.integers(0, 5), min_size=1, max_size=30), st.randoms(), st.integers(0, 30)
)
def test_any_order_and_overlap_gives_time_order_once(read, seconds, random, overlap):
    posts = [post(number, f"text {number}", second) for number, second in seconds.items()]
    random.shuffle(posts)
    expected = [str(number) for number in sorted(seconds, key=lambda number: (seconds[number], number))]
    assert read(posts, posts[:overlap]).ids == expected


def test_deletions_come_first(read):
    found = read([post(1), {"delete": 1}, {"delete_author": "ana"}])
    assert found.records[:2] == [DeleteAuthor("ana"), Delete("1")]


def test_observed_and_edited_times_decide(read):
    backdated, edited = (
        post(1, second=-99, observed_at="2024-03-01T12:00:05Z"),
        post(2, edited_at="2024-03-01T12:00:09Z"),
    )
    assert read([backdated, edited, post(3, second=1)]).ids == ["3", "1", "2"]


LOG = [post(1, "old"), post(2, "other", 10), post(3, "taken", 20), post(1, "taken"), post(4, "last", 30)]


@pytest.mark.parametrize("files", [[LOG], [LOG[::-1]], [LOG, LOG], [LOG[2::-1], [LOG[2], LOG[1], LOG[3]], LOG[4:]]])
def test_an_edit_without_a_time_dates_from_its_arrival(read, files):
    found = read(*files)
    assert list(zip(found.ids, found.texts, strict=True)) == [(record["id"], record["text"]) for record in LOG]
    assert 0 < found.posts[3].edited_at - (NOON + 20 * 10**6) < 100


def test_a_stale_original_does_not_undo_a_dated_edit_but_a_dated_return_does(read):
    edit, back = post(1, "new", edited_at="2024-03-01T12:01:00Z"), post(1, "old", edited_at="2024-03-01T12:02:00Z")
    assert read([edit, post(1, "old"), edit]).texts == ["old", "new"]
    assert read([back, edit, post(1, "old")]).texts == ["old", "new", "old"]


@pytest.mark.parametrize("cut", ["the ferry is…", "the ferry i… https://t.co/abc", "RT @bo: the ferry ..."])
@pytest.mark.parametrize("step", [1, -1])
def test_a_cut_and_a_full_text_are_one_post(read, cut, step):
    (found,) = read(*[[post(1, cut, author="ana")], [post(1, "the ferry is late")]][::step]).posts
    assert (found.text, found.edited_at, found.author) == ("the ferry is late", None, "ana")


def test_a_post_without_a_time_is_dated_by_its_place(read):
    found = read(
        [{"id": "9", "text": "a"}, post(1), {"id": "8", "text": "b"}, {"id": "7", "text": "c"}, post(2, second=5)]
    )
    assert (found.ids, found.timed) == (["9", "1", "8", "7", "2"], True)
    assert "without a time (3)" in found.notes


def test_without_times_the_rows_keep_their_order_edits_included(read):
    rows = [{"id": id_, "text": text} for id_, text in ["9a", "1b", "9a", "9c", "5d"]]
    found = read(rows)
    assert (found.texts, found.timed, {post.time for post in found.posts}) == (list("abcd"), False, {None})


def test_rejections_are_all_kept(read):
    assert [bad.line for bad in read([post(1), *[b"{"] * 40], skip_unreadable=True).rejected] == list(range(2, 42))
