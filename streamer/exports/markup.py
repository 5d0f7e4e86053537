"""XML, made a column at a time. Libraries that take one value at a time were most of an export's work."""

import pyarrow as pa
import pyarrow.compute as pc

DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'

_NOT_IN_XML = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}]"
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\n": "&#10;", "\r": "&#13;", "\t": "&#9;"}


def escaped(column: pa.Array) -> pa.Array:
    """Text that may stand in an element or in an attribute."""
    if pa.types.is_timestamp(column.type):
        plain = pc.replace_substring(column.cast(pa.timestamp("us")).cast(pa.string()), ".000000", "")
        return joined(pc.replace_substring(plain, " ", "T"), "+00:00")
    if not pa.types.is_string(column.type):
        return column.cast(pa.string())
    if pc.any(pc.match_substring_regex(column, f"{_NOT_IN_XML}|[{''.join(_ENTITIES)}]")).as_py():
        column = pc.replace_substring_regex(column, _NOT_IN_XML, "\ufffd")
        for sign, entity in _ENTITIES.items():
            column = pc.replace_substring(column, sign, entity)
    return column


def joined(*pieces: pa.Array | str) -> pa.Array:
    """For each row, its pieces end to end, or null if one of them is."""
    return pc.binary_join_element_wise(*pieces, "")


def as_bytes(lines: pa.Array) -> bytes:
    whole = pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "")
    return bytes(whole[0].as_buffer())
