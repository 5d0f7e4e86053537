"""Videos and comments from YouTube Data Tools. An author is a channel's id, as anyone can take a channel's title."""

from streamer.readers.tables.layout import Cell, Layout, Row
from streamer.records import Post


def _finish_video(post: Post, row: Row, cell: Cell) -> None:
    title, description = cell(row, "videotitle"), cell(row, "videodescription")
    if post.text == title:  # else --text-column has named another
        post.text = f"{title}\n\n{description}".strip()
    post.platform = "youtube"
    post.author_alias = _other_name(post, cell(row, "channeltitle"))
    if not post.numbered:
        post.url = f"https://www.youtube.com/watch?v={post.id}"


def _finish_comment(post: Post, row: Row, cell: Cell) -> None:
    post.platform = "youtube"
    post.author_alias = _other_name(post, cell(row, "authorname"))


def _other_name(post: Post, name: str) -> str | None:
    return name if name and name != post.author else None


VIDEOS = Layout(
    name="youtube",
    marks=("videoid videotitle videodescription",),
    columns={
        "id": "videoid",
        "text": "videotitle+videodescription",
        "time": "publishedat publishedatsql",
        "author": "channelid+channeltitle",
    },
    finish=_finish_video,
    has_html=True,
)
COMMENTS = Layout(
    name="youtube",
    marks=("id text publishedat authorname isreply",),
    columns={
        "id": "id",
        "text": "text",
        "time": "publishedat",
        "author": "authorchannelid+authorname",
        "reply": "isreplyto+isreplytoid",
    },
    finish=_finish_comment,
    has_html=True,
)
