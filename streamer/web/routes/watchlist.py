"""The watchlist and its hits."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal

from fastapi import Depends, HTTPException, Query
from msgspec import Struct

from streamer.copies.tracer import Tracer
from streamer.copies.watchlist import NewEntry, Watched
from streamer.errors import StoreUnavailableError, StreamerError, UsageError
from streamer.jobs.watching import watch_files
from streamer.review.audit import AuditLog
from streamer.web.answers.watched import EntryDetail, EntryPage, HitPage, entry_detail, entry_page, hit_page
from streamer.web.guard import caller
from streamer.web.routes.parameters import Limit, Offset, Place, Since, TextBody, Until, as_place, as_time
from streamer.web.routing import Api, body_up_to, decoded

MOST_FILE_BYTES = 20_000_000
_REFUSALS_SHOWN = 100
_NO_ENTRY = "The watchlist has no entry with this id. It may have been removed."

FileBody = Annotated[bytes, Depends(body_up_to(MOST_FILE_BYTES))]
EntryLimit = Annotated[int | None, Query(ge=0, le=500, description="Without it, all.")]
Words = Annotated[str, Query(max_length=200, description="Only entries with all these in their label or text.")]
FileName = Annotated[str, Query(max_length=200, description="The file's name, whose ending may tell its format.")]


class Upload(Struct):
    """`refusals` has the reasons for the first hundred of those `refused`."""

    watched: int
    refused: int
    refusals: list[str]


def add_watchlist(api: Api, tracer: Tracer) -> None:
    def audit(action: str, subject: str, detail: str = "") -> None:
        AuditLog(tracer.store).record(caller.get().name, action, subject, detail)

    def key_of(watch_id: str) -> bytes:
        if key := tracer.watchlist.key_of(watch_id):
            return key
        raise HTTPException(404, _NO_ENTRY)

    @api.answer("GET", "/api/watchlist")
    def list_watched(
        order: Literal["added", "hits"] = "added", q: Words = "", limit: EntryLimit = None, cursor: Offset = 0
    ) -> EntryPage:
        return entry_page(tracer, order, q, cursor, limit)

    @api.answer("POST", "/api/watchlist", body=NewEntry)
    def watch(body: TextBody) -> Watched:
        """The stored posts are then searched in the background. Adding a text again changes its label, if given."""
        entry = decoded(body, NewEntry)
        watched = tracer.watchlist.add(entry.text, entry.label, entry.url)
        audit("watch", watched.watch_id, watched.label)
        return watched

    @api.answer("POST", "/api/watchlist/file")
    def watch_file(body: FileBody, name: FileName = "list") -> Upload:
        """The body is a file of texts, in any format that posts can have."""
        with TemporaryDirectory(prefix="streamer-") as folder:
            ending = "".join(suffix for suffix in Path(name).suffixes[-2:] if suffix[1:].isalnum())
            (file := Path(folder) / f"list{ending}").write_bytes(body)
            try:
                loaded = watch_files(tracer.watchlist, [file])
            except StoreUnavailableError:
                raise
            except StreamerError as error:
                raise HTTPException(422, str(error).replace(str(file), name)) from None
        audit("watch file", name, f"{len(loaded.entries):,} texts")
        refusals = [reason.replace(str(file), name) for reason in loaded.refused[:_REFUSALS_SHOWN]]
        return Upload(len(loaded.entries), len(loaded.refused), refusals)

    @api.answer("GET", "/api/watchlist/hits")
    def list_hits(since: Since = None, until: Until = None, limit: Limit = 50, cursor: Place = None) -> HitPage:
        return hit_page(tracer, as_time(since), limit, as_place(cursor), until=as_time(until))

    @api.answer("GET", "/api/watchlist/{watch_id}")
    def get_watched(watch_id: str) -> EntryDetail:
        """An entry, with its count and its spread over time."""
        if detail := entry_detail(tracer, key_of(watch_id)):
            return detail
        raise HTTPException(404, _NO_ENTRY)

    @api.answer("GET", "/api/watchlist/{watch_id}/hits")
    def list_entry_hits(
        watch_id: str, since: Since = None, until: Until = None, limit: Limit = 50, cursor: Place = None
    ) -> HitPage:
        key = key_of(watch_id)
        return hit_page(tracer, as_time(since), limit, as_place(cursor), until=as_time(until), watch_id=key)

    @api.answer("DELETE", "/api/watchlist/{watch_id}")
    def unwatch(watch_id: str, limit: EntryLimit = None) -> EntryPage:
        """Its hits go too. Gives the entries that remain."""
        try:
            tracer.watchlist.remove(watch_id)
        except UsageError:
            raise HTTPException(404, _NO_ENTRY) from None
        audit("unwatch", watch_id)
        return entry_page(tracer, limit=limit)
