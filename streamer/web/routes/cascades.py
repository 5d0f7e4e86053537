"""One cascade, and its posts."""

from typing import Annotated

from fastapi import HTTPException, Query

from streamer.copies.cascades.reading import Cascade, Cascades
from streamer.copies.tracer import Tracer
from streamer.events import Kind
from streamer.study.cache import StudyCache
from streamer.study.scope import Scope
from streamer.study.study import read_cascade
from streamer.web.answers.cascades import (
    MOST_ACCOUNTS,
    MOST_WORDINGS,
    CascadeDetail,
    CascadePostPage,
    cascade_detail,
    member_page,
)
from streamer.web.answers.members import CascadeMembers, Standing
from streamer.web.routes.parameters import Limit, Place, Since, Until, as_place, as_time
from streamer.web.routing import Api

_MOST_POSTS_READ_AFRESH = 1000

Length = Annotated[int, Query(ge=1, le=1_000_000_000, description="How many to give, at most.")]


def add_cascades(api: Api, tracer: Tracer, studies: StudyCache) -> None:
    def found(cascade_id: str) -> Cascade:
        if cascade := Cascades(tracer).find(cascade_id):
            return cascade
        raise HTTPException(404, "No cascade has this id. Its posts may have expired or been deleted.")

    def members_of(cascade: Cascade) -> CascadeMembers:
        if cascade.size <= _MOST_POSTS_READ_AFRESH:
            return CascadeMembers(read_cascade(tracer, cascade.cascade_id), cascade.cascade_id)
        return CascadeMembers(studies.get(), cascade.cascade_id, studies.catching_up)

    @api.answer("GET", "/api/cascades/{cascade_id}")
    def get_cascade(
        cascade_id: str, wordings: Length = MOST_WORDINGS, accounts: Length = MOST_ACCOUNTS
    ) -> CascadeDetail:
        """Its growth, wordings and accounts. The id of one that merged gives the one that absorbed it."""
        cascade = found(cascade_id)
        return cascade_detail(tracer, cascade, members_of(cascade), wordings, accounts)

    @api.answer("GET", "/api/cascades/{cascade_id}/posts")
    def list_cascade_posts(
        cascade_id: str,
        since: Since = None,
        until: Until = None,
        only: Standing | None = None,
        kind: Kind | None = None,
        limit: Limit = 30,
        cursor: Place = None,
    ) -> CascadePostPage:
        """Each post beside its source: by time, with reposts by id last."""
        scope = Scope(as_time(since), as_time(until))
        return member_page(
            tracer, members_of(found(cascade_id)), limit, as_place(cursor), scope=scope, only=only, kind=kind
        )
