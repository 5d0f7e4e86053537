import json
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamer.readers.messages import MessageReader, encode_record
from streamer.records import Delete, DeleteAuthor, Post
from tests.readers import invented
from tests.readers.conftest import as_bytes
from tests.readers.invented import LONG_ID, NOON, post

BAD_LINES = {
    "invalid JSON": b'{"id": "x", "text": oops}',
    "cut off": b'{"id": "x", "text": "a',
    "not a JSON object": b"42",
    "UTF-8": b'{"id": "x", "text": "caf\xe9"}',
    "lone surrogate": b'{"id": "x", "text": "\\ud83d!"}',
    "$.text": {"id": "x", "text": ["a"]},
    "$.id": {"id": True, "text": "a"},
    "$.created_at": {"id": "x", "text": "a", "created_at": {}},
    "not a date": {"id": "x", "text": "a", "created_at": "soon"},
    "out of range": {"id": "x", "text": "a", "created_at": 1e30},
    "no text": {"id": "x"},
    "no id": {"text": "a"},
    "id is empty": {"id": "", "text": "a"},
    "digits are lost": {"id": "1.23E+18", "text": "a"},
    "rounded number": {"id": 1.23e18, "text": "a"},
    "nested too deeply": b'{"id": "x", "text": "a", "extra": ' + b"[" * 50_000 + b"]" * 50_000 + b"}",
    "100,000 characters": {"id": "x", "text": "a" * 100_001},
    "1,000 bytes": {"id": "é" * 501, "text": "a"},
    "a name is over": {"id": "x", "text": "a", "alias": "é" * 501},
    "--date-order": {"id": "x", "text": "a", "created_at": "01/02/2024"},
}


@pytest.mark.parametrize("reason", BAD_LINES)
def test_a_bad_line_costs_only_itself(reason):
    records, (bad,) = MessageReader().read(as_bytes([post(1), BAD_LINES[reason], post(2)]))
    assert ([record.id for record in records], bad.line) == (["1", "2"], 2)
    assert reason in bad.reason
    assert 0 < len(bad.record) <= 1_000
    assert [alone.reason for alone in MessageReader().read(as_bytes([BAD_LINES[reason]]))[1]] == [bad.reason]


@pytest.mark.parametrize("indent", [None, 2])
def test_a_bad_element_of_an_array_costs_only_itself(indent):
    records, rejected = MessageReader().read(
        json.dumps([post(1), post(2, "\ud83d"), 7, post(3)], indent=indent).encode()
    )
    assert ([record.id for record in records], len(rejected)) == (["1", "3"], 2)


def test_records_at_the_limits_and_with_unknown_fields_are_taken():
    reader, fields = MessageReader(), {"id": "é" * 500, "text": "é" * 100_000, "lang": {"a": [1]}, 'odd"name': 1}
    assert reader.read(as_bytes([fields])) == ([Post(fields["id"], fields["text"])], [])
    for _ in range(2):
        assert reader.read(as_bytes([{"id": int(LONG_ID), "text": " a ", "lang": 1}])) == ([Post(LONG_ID, " a ")], [])


SHAPES = [
    post(1),
    {"delete": "1"},
    invented.tweet_v1(),
    invented.page(invented.tweet_v2()),
    invented.tweet_v2(author={"username": "ana"}),
    invented.jetstream_v1(invented.commit(text="a")),
    invented.jetstream_v2(invented.commit(text="a")),
    invented.status(),
    invented.comment(),
    invented.chat(invented.message(text="a")),
    {"post_id": 1, "message": "a", "user": "ana"},
]


@given(st.permutations(SHAPES))
def test_shapes_can_be_mixed_on_one_topic(shapes):
    alone = [MessageReader().read(json.dumps(shape).encode())[0][0] for shape in shapes]
    assert MessageReader().read(as_bytes(shapes)) == (alone, [])


json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=3,
)


def with_one_value_replaced(value, data):
    if not isinstance(value, dict | list) or not value or data.draw(st.integers(0, 3)) == 0:
        return data.draw(json_values)
    copy = value.copy()
    key = data.draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    copy[key] = with_one_value_replaced(value[key], data)
    return copy


@pytest.mark.parametrize("shape", SHAPES)
@given(data=st.data())
def test_no_wrong_value_harms_the_next_record(shape, data):
    records, _ = MessageReader().read(as_bytes([shape, with_one_value_replaced(shape, data), post("next")]))
    assert records[-1] == Post("next", "words", NOON)


names = st.text(min_size=1, max_size=20)
times = st.none() | st.integers(-(10**16), 10**17)
optional = st.none() | names


@given(
    st.builds(Post, names, st.text(), times, optional, times, times, *[optional] * 5, st.booleans(), optional, optional)
    | st.builds(Delete, names)
    | st.builds(DeleteAuthor, names)
)
def test_an_encoded_record_reads_back_identical(record):
    assert MessageReader().read(encode_record(record)) == ([record], [])


def test_a_null_value_deletes_the_post_of_its_key():
    reader = MessageReader()
    assert reader.read_tombstone(b"17") == ([Delete("17")], [])
    assert [len(reader.read_tombstone(key)[1]) for key in (None, b"\xff", b"a" * 1_001)] == [1, 1, 1]


def test_python_objects_follow_the_same_rules():
    good = [{"id": np.int64(1), "text": "a", "created_at": datetime(2024, 3, 1, 12, tzinfo=UTC)}, Post("2", "b", NOON)]
    records, rejected = MessageReader().read_objects([*good, {"id": "3", "text": "\ud83d"}, "text", {"id": 4}])
    assert (records, [bad.line for bad in rejected]) == ([Post("1", "a", NOON), Post("2", "b", NOON)], [3, 4, 5])


@pytest.mark.parametrize(
    "rows",
    [
        lambda frame: frame.to_dict("records"),
        lambda frame: frame.itertuples(),
        lambda frame: (row for _, row in frame.iterrows()),
    ],
)
def test_pandas_rows_with_missing_values(rows):
    frame = pd.DataFrame(
        {"id": [int(LONG_ID), 2], "text": ["a", "b"], "author": ["ana", None], "reply_to": [None, 1.0]}
    )
    frame["created_at"] = pd.to_datetime(["2024-03-01 12:00", None])
    assert MessageReader().read_objects(rows(frame)) == (
        [Post(LONG_ID, "a", NOON, "ana"), Post("2", "b", reply_to="1")],
        [],
    )


def test_json_after_a_schema_registry_header_is_read_and_other_encodings_are_named():
    reader, header = MessageReader(), b"\0\0\0\0\x07"
    assert reader.read(header + b'{"id": "1", "text": "a"}') == ([Post("1", "a")], [])
    assert reader.read_tombstone(header + b'"1"') == ([Delete("1")], [])
    assert "Avro or Protobuf" in reader.read(header + b"\x02\x31")[1][0].reason
