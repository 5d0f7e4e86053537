"""twarc-csv's tables. A retweet there has its original's text with no `RT @`, so only its reference tells."""

import re

from streamer.readers.ids import optional_id
from streamer.readers.platforms.tweets import finish_tweet
from streamer.readers.tables.layout import Cell, Layout, Row
from streamer.records import Post

_DIGITS = re.compile(r"\d+")


def _finish(post: Post, row: Row, cell: Cell) -> None:
    post.text = post.text.replace("\\n", "\n")
    first_id = None if post.numbered else _DIGITS.search(cell(row, "edithistorytweetids"))
    user_id = optional_id(cell(row, "authorid"), in_cell=True)
    finish_tweet(post, first_id=first_id[0] if first_id else None, user_id=user_id)


LAYOUT = Layout(
    name="twarc-csv",
    marks=("text referencedtweetsretweetedid", "text authorusername conversationid"),
    columns={
        "id": "id",
        "text": "notetweettext+text",
        "time": "createdat",
        "author": "authorusername",
        "repost": "referencedtweetsretweetedid",
        "quote": "referencedtweetsquotedid",
        "reply": "referencedtweetsrepliedtoid",
        "links": "entitiesurls",
        "repost_author": "retweetedusername",
    },
    finish=_finish,
    has_html=True,
)
