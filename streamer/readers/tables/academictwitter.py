"""The tidy tables of academictwitteR. A retweet's text is cut there, and its source's stands beside it."""

from streamer.readers.ids import optional_id
from streamer.readers.platforms.tweets import finish_tweet
from streamer.readers.tables.layout import Cell, Layout, Row
from streamer.records import Post


def _finish(post: Post, row: Row, cell: Cell) -> None:
    kind, source = cell(row, "sourcetweettype").lower(), post.repost_of
    post.repost_of, post.shared = None, False
    if kind == "retweeted":
        post.repost_of, post.shared = source, source is None
        if post.text.startswith("RT @"):
            post.repost_author = post.text.removeprefix("RT @").partition(":")[0][:15]
        post.text = cell(row, "sourcetweettext") or post.text
    elif kind == "quoted":
        post.quote_of = source
    elif kind == "replied_to":
        post.reply_to = source
    finish_tweet(post, first_id=None, user_id=optional_id(cell(row, "authorid"), in_cell=True))


LAYOUT = Layout(
    name="academictwitter",
    marks=("text sourcetweettype sourcetweetid",),
    columns={
        "id": "tweetid id",
        "text": "text",
        "time": "createdat",
        "author": "userusername",
        "repost": "sourcetweetid",
    },
    finish=_finish,
    has_html=True,
)
