"""Cascades in the report."""

from streamer.copies.cascades.reading import Selection
from streamer.copies.tracer import Tracer
from streamer.web.answers.cascades import CascadePage, PostPage, cascade_detail, cascade_page, post_page
from streamer.web.report.contents import Contents

_MOST_CASCADES = 200
_POSTS_PER_CASCADE = 20


def add_cascades(contents: Contents, tracer: Tracer) -> None:
    """The list has its room first, and is then cut to the cascades that can be opened."""
    wanted = contents.featured + cascade_page(tracer, "size", Selection(), _MOST_CASCADES).cascades
    cascades = list({one.cascade_id: one for one in wanted}.values())[:_MOST_CASCADES]
    contents.add("cascades", CascadePage(cascades, None))
    for held, cascade in enumerate(cascades):
        path = f"cascades/{cascade.cascade_id}"
        posts = PostPage(post_page(tracer, cascade.cascade_id, Selection(), None, _POSTS_PER_CASCADE).posts, None)
        if not (contents.add(f"{path}/posts", posts) and contents.add(path, cascade_detail(tracer, cascade))):
            contents.add("cascades", CascadePage(cascades[:held], None))
            return
