"""Accounts, kept columns and flows in the report."""

from itertools import zip_longest
from typing import get_args

from streamer.copies.tracer import Tracer
from streamer.groups.reading import Groups
from streamer.web.answers.authors import AuthorOrder, author_detail, author_page
from streamer.web.answers.study import column_list, flow_page, post_list
from streamer.web.report.contents import Contents

_ACCOUNTS_PER_ORDER = 500
_POSTS_PER_ACCOUNT = 10
_FEWEST_PAGES, _MOST_PAGES = 20, 200
_POSTS_LOOKED_THROUGH = 12_000_000
"""An account's page takes a look at every post, so a larger study has fewer pages."""
_BYTES_OF_PAGES = 1_500_000
_MOST_FLOWS = 1000


def add_flows(contents: Contents) -> None:
    columns = column_list(contents.study)
    contents.add("columns", columns)
    if names := [column.name for column in columns.columns]:
        contents.add("flows", {name: flow_page(contents.study, contents.scope, name, _MOST_FLOWS) for name in names})


def add_authors(contents: Contents, tracer: Tracer) -> None:
    """The list has the first accounts of every order, and the very first have pages."""
    study, scope = contents.study, contents.scope
    pages = [author_page(study, scope, order, _ACCOUNTS_PER_ORDER) for order in get_args(AuthorOrder)]
    leading = {row.author: row for rows in zip_longest(*(page.authors for page in pages)) for row in rows if row}
    contents.add(
        "authors", {"leading": _ACCOUNTS_PER_ORDER, "authors": list(leading.values()), "total": pages[0].total}
    )
    contents.add("posts", {"posts": []})  # the page gathers them from the other answers
    wanted = min(_MOST_PAGES, max(_FEWEST_PAGES, _POSTS_LOOKED_THROUGH // (len(study.posts) + 1)))
    least_room = contents.room - _BYTES_OF_PAGES
    for name in list(leading)[:wanted]:
        detail = author_detail(tracer, study, name, scope)
        posts = post_list(tracer, study.posts, scope, author=name, limit=_POSTS_PER_ACCOUNT)
        if detail and contents.add(f"posts-by/{name}", posts, contents.room - least_room):
            detail.group_id = Groups(tracer.store).id_of(name)
            contents.add(f"authors/{name}", detail)
