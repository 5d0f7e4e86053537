import json

import pytest
import zstandard

from streamer.records import Delete
from tests.readers.invented import NOON, comment


def submission(**fields):
    return {"id": "s1", "title": "Ferry", "selftext": "", "author": "ana", "created_utc": "1709294400", **fields}


def test_submissions_and_crossposts(read):
    found = read([submission(selftext="late &amp; full"), submission(id="s2", crosspost_parent="t3_s1")])
    assert [(p.id, p.text, p.time, p.repost_of) for p in found.posts] == [
        ("t3_s1", "Ferry\n\nlate & full", NOON, None),
        ("t3_s2", "Ferry", NOON, "t3_s1"),
    ]


@pytest.mark.parametrize(
    ("parent", "name"), [("t1_c0", "t1_c0"), (int("c0", 36), "t1_c0"), ("432", "t1_c0"), (None, "t3_s1")]
)
def test_parent_as_a_name_a_number_or_null(read, parent, name):
    (post,) = read([comment(body="&gt; is it late?\n\nyes", parent_id=parent)]).posts
    assert (post.id, post.reply_to, post.quote_of) == ("t1_c1", name, name)


def test_only_its_authors_deletion_deletes_a_post(read):
    deleted = [
        comment("a", "[deleted]"),
        comment("b", _meta={"was_deleted_later": True, "removal_type": "deleted"}),
        submission(id="c", removed_by_category="deleted"),
    ]
    removed = [
        comment("d", "[removed]"),
        comment("e", "spam", _meta={"was_deleted_later": True, "removal_type": "removed"}),
        submission(id="f", removed_by_category="moderator"),
        submission(id="g", removed_by_category="reddit", selftext="[removed]"),
    ]
    found = read([*deleted, *removed, comment("h", "mine", author="[deleted]")])
    assert found.deletions == [Delete("t1_a"), Delete("t1_b"), Delete("t3_c")]
    assert [(p.id, p.text, p.author) for p in found.posts] == [
        ("t1_e", "spam", "ana"),
        ("t1_h", "mine", None),
        ("t3_f", "Ferry", "ana"),
        ("t3_g", "Ferry", "ana"),
    ]


def test_what_a_removal_leaves_is_no_edit(read):
    assert read([submission(selftext="late")], [submission(selftext="[removed]")]).texts == ["Ferry\n\nlate"]


@pytest.mark.parametrize(("edited", "time"), [(False, None), (True, None), (1709294460.0, NOON + 60 * 10**6)])
def test_edited_is_a_boolean_or_a_time(read, edited, time):
    assert read([comment(edited=edited)]).posts[0].edited_at == time


def test_a_comment_that_says_null_keeps_its_text(read):
    assert read([comment(body="null")]).texts == ["null"]


def test_dump_with_the_long_window_and_characters_across_chunks(read):
    texts = [f"{number} " + "渡し船" * 900 for number in range(100)]
    lines = "".join(json.dumps(comment(f"{n:03}", text), ensure_ascii=False) + "\n" for n, text in enumerate(texts))
    parameters = zstandard.ZstdCompressionParameters.from_level(1, window_log=31)
    packer = zstandard.ZstdCompressor(compression_params=parameters).compressobj()
    dump = packer.compress(lines.encode()) + packer.flush()
    assert zstandard.get_frame_parameters(dump).window_size == 2**31
    assert read(dump).texts == texts
