import json
from types import SimpleNamespace

import pytest

from streamer.readers.files import read_files
from streamer.readers.settings import ReadSettings
from streamer.records import Post


def as_bytes(content):
    """A list is JSON Lines, in which bytes stand as they are."""
    if isinstance(content, list):
        return b"".join((line if isinstance(line, bytes) else json.dumps(line).encode()) + b"\n" for line in content)
    return content.encode() if isinstance(content, str) else content


@pytest.fixture
def read(tmp_path, monkeypatch):
    """Save each content as a file with no telling name, and read them all."""
    monkeypatch.chdir(tmp_path)

    def read(*contents, **settings):
        names = [f"file{number}" for number in range(1, len(contents) + 1)]
        for name, content in zip(names, contents, strict=True):
            (tmp_path / name).write_bytes(as_bytes(content))
        with read_files(names, ReadSettings(**settings)) as reading:
            records = [record for batch in reading.batches(7) for record in batch]
            posts = [record for record in records if isinstance(record, Post)]
            assert reading.posts == len(posts)
            assert reading.text_bytes == sum(len(post.text.encode()) for post in posts)
            return SimpleNamespace(
                records=records,
                posts=posts,
                ids=[post.id for post in posts],
                texts=[post.text for post in posts],
                deletions=records[: reading.deletions],
                rejected=list(reading.rejected),
                notes=" ".join(reading.notes),
                timed=reading.timed,
                format=reading.inputs[0].format,
            )

    return read
