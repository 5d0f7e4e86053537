"""Rankings, word search, accounts and flows: the routes that ask about all the posts at once."""

from typing import Annotated, TypeVar

from fastapi import Depends, HTTPException, Query

from streamer.copies.cascades.reading import Spread
from streamer.copies.tracer import Tracer
from streamer.groups.reading import Groups
from streamer.review.silenced import NOTHING, silenced
from streamer.study.cache import StudyCache
from streamer.study.cascades import Order
from streamer.study.scope import Scope, conditions
from streamer.web.answers.authors import AuthorDetail, AuthorList, AuthorOrder, author_detail, author_page
from streamer.web.answers.study import (
    CascadeFilter,
    CascadeList,
    ColumnList,
    FlowList,
    Page,
    PostList,
    cascade_page,
    column_list,
    flow_page,
    post_list,
)
from streamer.web.routes.parameters import Limit, Offset, Place, Since, Size, Until, as_place, as_time
from streamer.web.routing import Api

Answer = TypeVar("Answer", bound=Page | AuthorDetail)
Where = Annotated[list[str] | None, Query(max_length=20, description="COLUMN=VALUE, of a kept column or `platform`.")]
Partners = Annotated[int, Query(ge=1, le=1_000_000, description="How many of `copied_from` and `copied_by` to give.")]
Words = Annotated[str, Query(max_length=2000, description='Words, a "phrase", a #hashtag, an @account or a link.')]


async def _scope(since: Since = None, until: Until = None, where: Where = None) -> Scope:
    return Scope(as_time(since), as_time(until), conditions(where or ()))


Scoped = Annotated[Scope, Depends(_scope)]


def add_study(api: Api, tracer: Tracer, studies: StudyCache) -> None:
    studies.warm_up()

    def dated(answer: Answer) -> Answer:
        answer.catching_up = studies.catching_up
        return answer

    @api.answer("GET", "/api/cascades")
    def list_cascades(
        scope: Scoped,
        order: Order = "size",
        min_size: Size = 1,
        max_size: Size | None = None,
        kind: Spread | None = None,
        author: Annotated[str | None, Query(description="Those that this account began, alone or tied.")] = None,
        with_muted: bool = False,
        limit: Limit = 50,
        cursor: Place = None,
    ) -> CascadeList:
        """Counted and ranked by their posts within the times and values given. Templates come after the rest."""
        muted = NOTHING if with_muted or author else silenced(tracer.store)
        wanted = CascadeFilter(min_size=min_size, max_size=max_size, kind=kind, author=author, muted=muted)
        return dated(cascade_page(tracer, studies.get(), scope, order, wanted, limit, as_place(cursor)))

    @api.answer("GET", "/api/posts")
    def list_posts(
        scope: Scoped, q: Words = "", author: str | None = None, limit: Limit = 50, cursor: Place = None
    ) -> PostList:
        """The posts that have every term of `q`, the newest first."""
        return dated(post_list(tracer, studies.posts(), scope, q, author, limit, as_place(cursor)))

    @api.answer("GET", "/api/authors")
    def list_authors(
        scope: Scoped,
        order: AuthorOrder = "originated",
        with_muted: bool = False,
        limit: Limit = 50,
        cursor: Place = None,
    ) -> AuthorList:
        muted = NOTHING if with_muted else silenced(tracer.store)
        return dated(author_page(studies.get(), scope, order, limit, as_place(cursor), muted))

    @api.answer("GET", "/api/authors/{name:path}")
    def get_author(name: str, scope: Scoped, partners: Partners = 20) -> AuthorDetail:
        """What an account began, whom it copied and who copied it. `/api/posts?author=` has its posts."""
        if found := author_detail(tracer, studies.get(), name, scope, partners):
            found.group_id = Groups(tracer.store).id_of(found.author)
            return dated(found)
        raise HTTPException(404, "No post here is by this account. Its posts may have expired or been deleted.")

    @api.answer("GET", "/api/columns")
    def list_columns() -> ColumnList:
        """The kept columns, for `where` and for flows."""
        return column_list(studies.get())

    @api.answer("GET", "/api/flows")
    def list_flows(scope: Scoped, by: str, limit: Limit = 500, cursor: Offset = 0) -> FlowList:
        """How text passed between the values of a kept column, the busiest pair first."""
        return dated(flow_page(studies.get(), scope, by, limit, cursor))
