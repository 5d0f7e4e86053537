"""Bluesky posts as twitwi and minet save them. Their `text` has the quoted post's words added, so it is not used."""

import re

from streamer.readers.ids import cell_id
from streamer.readers.platforms.bluesky import repost_in_feed
from streamer.readers.tables.layout import Cell, Layout, Row
from streamer.records import Post
from streamer.times import SECOND

_CUT_LINK = re.compile(r"(?<!\S)([\w.-]+\.\w+/\S*?)\.\.\.")


def _finish(post: Post, row: Row, cell: Cell) -> None:
    def in_full(cut: re.Match[str]) -> str:
        return next((link for link in post.links if cut[1] in link), cut[0])

    post.platform = "bluesky"
    post.author_alias = cell(row, "userhandle") or None
    if post.links:
        post.text = _CUT_LINK.sub(in_full, post.text)
    if reposter := cell(row, "repostbyuserdid"):
        seconds = cell_id(cell(row, "reposttimestamputc"))
        at = int(seconds) * SECOND if seconds.isdecimal() and len(seconds) < 12 else None
        repost_in_feed(post, reposter, cell(row, "repostbyuserhandle") or None, at)


LAYOUT = Layout(
    name="twitwi",
    marks=("uri userdid timestamputc text",),
    columns={
        "id": "uri",
        "text": "originaltext text",
        "time": "timestamputc",
        "author": "userdid",
        "quote": "quoteduri",
        "reply": "toposturi",
        "url": "url",
        "links": "links",
    },
    finish=_finish,
)
