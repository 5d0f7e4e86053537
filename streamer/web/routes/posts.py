"""Posts in and out, and search."""

import threading
from typing import Annotated, Any

from fastapi import Depends, HTTPException
from msgspec import Struct

from streamer.copies.tracer import Tracer
from streamer.events import CopyEvent
from streamer.jobs.live import LiveJob
from streamer.readers.messages import MessageReader
from streamer.records import Post, Rejected
from streamer.review.audit import AuditLog
from streamer.web.answers import provenance
from streamer.web.answers.provenance import PostDetail, Provenance
from streamer.web.guard import caller
from streamer.web.routes.parameters import TextBody
from streamer.web.routing import Api, body_up_to, decoded

MOST_RECORD_BYTES = 8_000_000
MOST_RECORD_LINES = 50_000
_REJECTIONS_SHOWN = 100

RecordBody = Annotated[bytes, Depends(body_up_to(MOST_RECORD_BYTES))]


class Question(Struct):
    text: str


class Receipt(Struct):
    """`rejections` has the first hundred of those `rejected`, and `copies` the events of the posts that copy."""

    accepted: int
    too_old: int
    """Of those accepted: older than the retention, so looked up but not kept."""
    rejected: int
    rejections: list[Rejected]
    copies: list[CopyEvent]


def add_posts(api: Api, tracer: Tracer, job: LiveJob, reader: MessageReader) -> None:
    reading = threading.Lock()

    @api.answer("POST", "/api/posts", body=dict[str, Any] | list[dict[str, Any]])
    def send_posts(body: RecordBody) -> Receipt:
        """Takes posts and deletions: one record, a JSON array or JSON Lines. It answers once they are stored."""
        if body.count(b"\n") > MOST_RECORD_LINES:
            raise HTTPException(413, f"This route takes up to {MOST_RECORD_LINES:,} lines a request.")
        with reading:
            records, rejected = reader.read(body)
        if rejected and not records:
            raise HTTPException(422, f"No record could be used. The first: {rejected[0].reason}")
        outcome = job.process(records)
        if deletions := sum(not isinstance(record, Post) for record in records):
            # Their ids and names are what was to be forgotten.
            AuditLog(tracer.store).record(caller.get().name, "delete", "posts", f"deletion records: {deletions:,}")
        return Receipt(len(records), outcome.too_old, len(rejected), rejected[:_REJECTIONS_SHOWN], outcome.copies)

    @api.answer("GET", "/api/posts/{post_id:path}")
    def get_post(post_id: str) -> PostDetail:
        """A post, and where each of its passages came from."""
        if found := provenance.post_detail(tracer, post_id):
            return found
        raise HTTPException(404, "No post has this id. It may have expired or been deleted.")

    @api.answer("POST", "/api/search", body=Question)
    def search(body: TextBody) -> Provenance:
        """Where each passage of a text was seen earliest. Nothing is stored."""
        return provenance.search(tracer, decoded(body, Question).text)
