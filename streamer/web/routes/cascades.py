"""Cascades and their posts."""

from fastapi import HTTPException

from streamer.copies.cascades.reading import Cascade, Cascades, Order, Selection, Spread
from streamer.copies.tracer import Tracer
from streamer.events import Kind
from streamer.web.answers.cascades import CascadeDetail, CascadePage, PostPage, cascade_detail, cascade_page, post_page
from streamer.web.routes.parameters import Limit, Place, Since, Size, Until, as_place, as_time
from streamer.web.routing import Api


def add_cascades(api: Api, tracer: Tracer) -> None:
    def found(cascade_id: str) -> Cascade:
        if cascade := Cascades(tracer).find(cascade_id):
            return cascade
        raise HTTPException(404, "No cascade has this id. Its posts may have expired or been deleted.")

    @api.answer("GET", "/api/cascades")
    def list_cascades(
        order: Order = "size",
        since: Since = None,
        until: Until = None,
        min_size: Size = 2,
        max_size: Size | None = None,
        kind: Spread | None = None,
        limit: Limit = 50,
        cursor: Place = None,
    ) -> CascadePage:
        """Cascades whose life overlaps the times given, the largest or the most recently active first."""
        wanted = Selection(since=as_time(since), until=as_time(until), min_size=min_size, max_size=max_size, kind=kind)
        return cascade_page(tracer, order, wanted, limit, as_place(cursor))

    @api.answer("GET", "/api/cascades/{cascade_id}")
    def get_cascade(cascade_id: str) -> CascadeDetail:
        """A summary, however large the cascade is. The id of one that merged gives the one that absorbed it."""
        return cascade_detail(tracer, found(cascade_id))

    @api.answer("GET", "/api/cascades/{cascade_id}/posts")
    def list_cascade_posts(
        cascade_id: str,
        since: Since = None,
        until: Until = None,
        kind: Kind | None = None,
        limit: Limit = 30,
        cursor: Place = None,
    ) -> PostPage:
        """Each post beside its source: by time, with reposts by id last."""
        wanted = Selection(since=as_time(since), until=as_time(until))
        return post_page(tracer, found(cascade_id).cascade_id, wanted, kind, limit, as_place(cursor))
