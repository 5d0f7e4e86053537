"""The links that a record lists apart from its text."""

import re
from collections.abc import Iterable

_EXPANDED = re.compile(r"""["']expanded_url["']: ?["']([^"']+)""")
# In a cell, links are parted by spaces or signs, or written as a list of Python's, R's or JSON's.
_LINK = re.compile(r"""https?://(?:(?![,;|]\s*(?:https?://|$))[^\s"'<>\]])+""")


def distinct_links(links: Iterable[str | None]) -> tuple[str, ...]:
    return tuple(dict.fromkeys([link for link in links if link and link.startswith(("https://", "http://"))]))


def links_in_cell(cell: str) -> tuple[str, ...]:
    cell = cell.replace("\\/", "/")
    return distinct_links(_EXPANDED.findall(cell) or _LINK.findall(cell))
