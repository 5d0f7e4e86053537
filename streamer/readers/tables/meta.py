"""The Meta Content Library's CSV downloads. Their ids are the library's own."""

from streamer.readers.tables.layout import Cell, Layout, Row
from streamer.records import Post


def _finish(post: Post, _row: Row, _cell: Cell) -> None:
    post.platform = "meta"
    if post.touched_at == post.created_at:
        post.touched_at = None


LAYOUT = Layout(
    name="meta",
    marks=("id creationtime postownerid", "id creationtime postownerusername"),
    columns={
        "id": "id",
        "text": "text",
        "time": "creationtime",
        "author": "postownerusername+postownerid",
        "touched": "modifiedtime",
        "repost": "sharedpostid",
        "url": "mclurl",
    },
    finish=_finish,
    has_html=True,
)
