"""What the columns of a kind of table mean."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Literal, NamedTuple

from streamer.records import Post

Role = Literal[
    "id",
    "text",
    "time",
    "clock",
    "author",
    "observed",
    "edited",
    "repost",
    "shared",
    "quote",
    "reply",
    "platform",
    "url",
    "links",
    "repost_author",
    "touched",
]
Row = Sequence[str]
Cell = Callable[[Row, str], str]
"""The cell of a row under a column's plain name, or an empty string."""

NO_VALUE = frozenset({"", "NA", "N/A", "n/a", "#N/A", "<NA>", "nan", "NaN", "NaT", "null", "NULL", "None", "\\N"})
YES = frozenset({"yes", "true", "1", "1.0", "y", "t", "wahr", "vrai"})
NO = frozenset({"no", "false", "0", "0.0", "n", "f", "falsch", "faux"})


def plain_name(name: str) -> str:
    """`Created At`, `created_at` and `createdAt` are one name."""
    return "".join(filter(str.isalnum, name.casefold()))


class Layout(NamedTuple):
    name: str
    marks: tuple[str, ...]
    """Groups of plain column names. A table that has all of one group has this layout."""
    columns: Mapping[Role, str]
    """Plain column names, best first. Only the first found counts, or where they are joined by +, the first filled."""
    finish: Callable[[Post, Row, Cell], None] | None = None
    """What the export needs beyond its columns' values."""
    has_html: bool = False
    """Whether its texts have entities such as `&amp;`, or tags."""
    no_reference: tuple[str, ...] = ()
    """What it writes where a row refers to no post."""

    def fits(self, names: Mapping[str, int]) -> bool:
        return any(names.keys() >= group for group in _sets(self.marks))


@cache
def _sets(marks: tuple[str, ...]) -> list[set[str]]:
    return [set(group.split()) for group in marks]
