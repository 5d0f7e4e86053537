"""The watchlist and its hits."""

from fastapi import HTTPException
from msgspec import Struct

from streamer.copies.tracer import Tracer
from streamer.copies.watchlist import Watched
from streamer.errors import UsageError
from streamer.web.answers.watched import HitPage, hit_page
from streamer.web.routes.parameters import Limit, Place, Since, TextBody, as_place, as_time
from streamer.web.routing import Api, decoded


class NewEntry(Struct):
    text: str
    label: str = ""


class Entries(Struct):
    entries: list[Watched]


def add_watchlist(api: Api, tracer: Tracer) -> None:
    @api.answer("GET", "/api/watchlist")
    def list_watched() -> Entries:
        return Entries(tracer.watchlist.entries())

    @api.answer("POST", "/api/watchlist", body=NewEntry)
    def watch(body: TextBody) -> Watched:
        """From now on, a post that copies this text is a hit. Adding a text again changes its label."""
        entry = decoded(body, NewEntry)
        return tracer.watchlist.add(entry.text, entry.label)

    @api.answer("DELETE", "/api/watchlist/{watch_id}")
    def unwatch(watch_id: str) -> Entries:
        """Gives the entries that remain."""
        try:
            tracer.watchlist.remove(watch_id)
        except UsageError:
            raise HTTPException(404, "The watchlist has no entry with this id.") from None
        return list_watched()

    @api.answer("GET", "/api/watchlist/hits")
    def list_hits(since: Since = None, limit: Limit = 50, cursor: Place = None) -> HitPage:
        return hit_page(tracer, as_time(since), limit, as_place(cursor))
