"""4CAT's CSV exports. They say that a post is a retweet or a forward, but not of which post."""

from streamer.readers.tables.layout import Cell, Layout, Row
from streamer.records import Post


def _finish(post: Post, row: Row, cell: Cell) -> None:
    post.shared = post.shared or bool(cell(row, "authorforwardedfromid") or cell(row, "authorforwardedfromname"))
    if post.author == "REDACTED":
        post.author = None
    if (chat := cell(row, "chat")) and post.id.isdecimal():  # Telegram numbers the messages of each chat from 1
        post.id = f"{chat}-{post.id}"
    if chat and post.reply_to and post.reply_to.isdecimal():
        post.reply_to = f"{post.id.rpartition('-')[0]}-{post.reply_to}"


LAYOUT = Layout(
    name="4cat",
    marks=("id threadid body",),
    columns={
        "id": "id",
        "text": "body",
        "time": "unixtimestamp+timestamp",
        "author": "author",
        "touched": "unixtimestampedited",
        "shared": "isretweet isrepost",
        "quote": "quotetweetid quotedpost",
        "reply": "repliedtopost replyto",
        "url": "link url",
        "links": "urls",
        "repost_author": "retweeteduser authorforwardedfromid+authorforwardedfromname",
    },
    finish=_finish,
    has_html=True,
)
