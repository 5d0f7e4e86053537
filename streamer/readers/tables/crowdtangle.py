"""CrowdTangle's CSV exports of Facebook and Instagram.

A link's title and description are the publisher's words, and would make copiers of all who share the link.
"""

import re

from streamer.readers.tables.layout import Cell, Layout, Row
from streamer.records import Post

_EXPANDED_LINK = re.compile(r":=:\s*https?://\S*")
_ID_IN_QUERY = re.compile(r"\b(?:story_fbid|fbid|v)=(\w+)")


def _finish(post: Post, _row: Row, _cell: Cell) -> None:
    url = post.url or ""
    if post.id == url:
        address, _, query = url.partition("?")
        in_query = query and _ID_IN_QUERY.search(query)
        post.id = in_query[1] if in_query else address.rstrip("/").rpartition("/")[2]
    post.links = tuple(link for link in post.links if link != url)
    if ":=:" in post.text:
        post.text = _EXPANDED_LINK.sub("", post.text)
    post.platform = "instagram" if "instagram.com/" in url else "facebook"


# A group's file does not say who posted, and the group is not an author.
LAYOUT = Layout(
    name="crowdtangle",
    marks=("url postcreated", "url created facebookid", "url created totalinteractions"),
    columns={
        "id": "url",
        "text": "message+imagetext description",
        "time": "postcreated created",
        "author": "username+pagename+account+name+facebookid",
        "url": "url",
        "links": "finallink+link",
    },
    finish=_finish,
    has_html=True,
)
GROUP_LAYOUT = LAYOUT._replace(
    marks=tuple(f"{group} groupname" for group in LAYOUT.marks), columns={**LAYOUT.columns, "author": ""}
)
