import bz2
import gzip
import hashlib
import io
import json
import lzma
import subprocess
import sys

import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from streamer.errors import StreamerError
from streamer.readers import json_values
from streamer.readers.files import read_files
from tests.readers.conftest import as_bytes
from tests.readers.invented import post, tweet_v2

POSTS = [post(1, 'a "b" ]}\\'), post(2, 'é "NaN', 1)]
LINES = as_bytes(POSTS)
AS_PEOPLE_SAVE_THEM = {
    "byte-order mark and CRLF": b"\xef\xbb\xbf" + LINES.replace(b"\n", b"\r\n\r\n"),
    "old Mac line ends": LINES.replace(b"\n", b"\r"),
    "array on one line": json.dumps(POSTS),
    "indented array": "\ufeff" + json.dumps(POSTS, indent=2),
    "array of lines with a last comma": b"[\n" + LINES.replace(b"\n", b",\n") + b"]",
    "indented objects": "\n".join(json.dumps(one, indent=2) for one in POSTS),
    "objects end to end": LINES.replace(b"\n", b""),
    "an array a line": [[one] for one in POSTS],
    "missing values from pandas": [{**one, "reply_to": float("nan"), "ratio": float("-inf")} for one in POSTS],
    "gzip": gzip.compress(LINES[:20]) + gzip.compress(LINES[20:]),
    "bzip2": bz2.compress(LINES),
    "xz": lzma.compress(LINES),
    "zstd": zstandard.compress(LINES[:20]) + zstandard.compress(LINES[20:]),
}


@pytest.mark.parametrize("way", AS_PEOPLE_SAVE_THEM)
def test_json_as_people_save_it_gives_the_same_posts(read, way):
    found = read(AS_PEOPLE_SAVE_THEM[way])
    assert (found.posts, found.rejected, found.format) == (read(LINES).posts, [], "streamer")


@given(st.lists(st.text(), min_size=1, max_size=5), st.sampled_from([None, 0, 2]), st.integers(1, 9))
def test_an_array_splits_alike_wherever_its_chunks_end(read, monkeypatch, texts, indent, chunk):
    monkeypatch.setattr(json_values, "_READ_BYTES", chunk)
    posts = [post(number, text, extra=[{"nested": text}]) for number, text in enumerate(texts)]
    assert read(json.dumps(posts, indent=indent)).texts == texts


@pytest.mark.parametrize(
    "content", [LINES + b'{"id": "3", "te', b'xt": "cut"}\n' + LINES, json.dumps([*POSTS, post(3)], indent=1)[:-9]]
)
def test_a_cut_record_costs_only_itself(read, content):
    found = read(content)
    assert (found.ids, [bad.file for bad in found.rejected]) == (["1", "2"], ["file1"])


@pytest.mark.parametrize("body", [LINES.decode(), json.dumps(POSTS, indent=1)])
def test_a_comment_above_json_does_not_make_it_a_table(read, body):
    found = read(f"// saved on Friday\n{body}")
    assert (found.ids, [bad.line for bad in found.rejected]) == (["1", "2"], [1])


def test_rejections_name_their_line_far_into_a_file(read):
    found = read([*(post(number, "a" * 100) for number in range(5_000)), b"", {"text": "no id"}])
    assert [(bad.line, bad.reason) for bad in found.rejected] == [(5_002, "the record has no id")]


@pytest.mark.parametrize("pack", [gzip.compress, zstandard.compress])
def test_a_cut_archive_gives_what_it_has_and_says_so(read, pack):
    found = read(
        pack(as_bytes([post(number, hashlib.sha256(bytes(number)).hexdigest()) for number in range(3_000)]))[:-99]
    )
    assert 1_000 < len(found.posts) < 3_000
    assert "cut off" in found.notes


def test_a_platforms_record_is_not_taken_for_a_plain_post(read):
    retweet = tweet_v2("2", referenced_tweets=[{"type": "retweeted", "id": "1"}])
    assert [one.repost_of for one in read([post(1, lang="en"), retweet, post(3, second=1)]).posts] == [None, "1", None]


def test_format_and_column_flags_override_recognition(read):
    retweet = tweet_v2("2", referenced_tweets=[{"type": "retweeted", "id": "1"}], note={"words": "mine"})
    assert read([retweet], format="streamer").posts[0].repost_of is None
    assert read([retweet], text_column="note.words").texts == ["mine"]
    assert read(POSTS[::-1], time_column="none").ids == ["2", "1"]


@pytest.mark.parametrize(
    ("content", "cause"), [("", "no posts"), ("id,text\n", "no posts"), ([{"id": 1}], "line 1: .* no text")]
)
def test_nothing_readable_names_the_cause(read, content, cause):
    with pytest.raises(StreamerError, match=f"nothing readable.*{cause}"):
        read(content)


def test_inputs_have_checksums_and_progress_reaches_the_end(tmp_path):
    path, steps = tmp_path / "posts.gz", []
    size = path.write_bytes(gzip.compress(LINES))
    with read_files([path], progress=lambda *step: steps.append(step)) as reading:
        assert reading.inputs[0].sha256 == hashlib.sha256(path.read_bytes()).hexdigest()
    assert steps[-1] == (size, size)
    with pytest.raises(StreamerError, match="does not exist"):
        read_files([path, tmp_path / "missing"])


def test_a_pipe_that_is_damaged_halfway_still_has_its_checksum(monkeypatch):
    content = gzip.compress(LINES) + b"not gzip" * 100_000
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    with read_files(["-"]) as reading:
        assert (reading.posts, reading.inputs[0].sha256) == (2, hashlib.sha256(content).hexdigest())


def test_convert_reads_standard_input_and_its_output_converts_to_itself():
    def convert(content):
        return subprocess.run(
            [sys.executable, "-m", "streamer", "convert", "-"], input=content, capture_output=True, check=True
        )

    first = convert(gzip.compress(b"ID;Date;Text\n7;2024-03-01 12:00;late\n8;never;x\n"))
    assert json.loads(first.stdout) == {"id": "7", "text": "late", "created_at": "2024-03-01T12:00:00Z"}
    assert b"line 3: not a date" in first.stderr
    assert b"taken as UTC" in first.stderr
    assert convert(first.stdout).stdout == first.stdout
