"""Videos and comments of TikTok's Research API, as JSON or as a table. What is said in a video is not its text."""

from streamer.readers.tables.layout import Cell, Layout, Row
from streamer.records import Post


def _finish(post: Post, _row: Row, _cell: Cell) -> None:
    post.platform = "tiktok"


def _finish_video(post: Post, row: Row, cell: Cell) -> None:
    _finish(post, row, cell)
    if post.author and not post.numbered:
        post.url = f"https://www.tiktok.com/@{post.author}/video/{post.id}"


VIDEOS = Layout(
    name="tiktok",
    marks=("videodescription createtime", "videodescription username"),
    columns={
        "id": "id videoid itemid",
        "text": "videodescription",
        "time": "createtime",
        "author": "username authorname",
    },
    finish=_finish_video,
)
COMMENTS = Layout(
    name="tiktok",
    marks=("id videoid text createtime",),
    columns={
        "id": "id",
        "text": "text",
        "time": "createtime",
        "author": "username",
        "reply": "parentcommentid+videoid",
    },
    finish=_finish,
)
