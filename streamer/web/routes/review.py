"""The desk: alerts, decisions, mutes and the audit log."""

from datetime import datetime
from itertools import islice
from typing import Annotated, Literal

from fastapi import HTTPException, Query
from msgspec import Struct

from streamer.copies.cascades.reading import Cascades
from streamer.copies.tracer import Tracer
from streamer.review.audit import AuditEntry, AuditLog
from streamer.review.mutes import Mute, Mutes
from streamer.review.queue import Item, OvertakenError, Queue, Verdict
from streamer.review.schema import Kind, Status
from streamer.review.scout import Scout
from streamer.review.tokens import Role, Tokens
from streamer.web.answers.alerts import Alert, AlertFilter, AlertPage, alert_page, described
from streamer.web.answers.posts import brief
from streamer.web.guard import caller
from streamer.web.routes.parameters import Limit, Offset, TextBody
from streamer.web.routing import Api, decoded

EntryId = Annotated[str | None, Query(pattern="^[0-9a-f]{28}$", description="The `next` of the page before.")]


class Me(Struct):
    name: str
    role: Role | Literal["owner"]
    moderators: list[str]


class NewMute(Struct, forbid_unknown_fields=True):
    """One of the three."""

    account: str | None = None
    text: str | None = None
    cascade_id: str | None = None


class ShownMute(Struct):
    """A passage that was muted by its cascade has a `text` only while that cascade is there."""

    mute_id: str
    kind: Literal["passage", "account"]
    by: str
    at: datetime
    account: str | None
    text: str | None
    cascade_id: str | None


class MutePage(Struct):
    mutes: list[ShownMute]
    next: str | None
    total: int


class AuditPage(Struct):
    entries: list[AuditEntry]
    next: str | None
    total: int


def add_review(api: Api, tracer: Tracer, scout: Scout) -> None:
    queue = Queue(tracer.store)

    def shown(item: Item | None) -> Alert:
        if item is None:
            raise HTTPException(404, "No alert has this id. Its posts may have expired or been deleted.")
        return described(tracer, [item])[0]

    @api.answer("GET", "/api/me")
    def get_me() -> Me:
        """Whose token this is, and to whom alerts can be assigned."""
        moderators = [holder.name for holder in Tokens(tracer.store).holders() if holder.role == "moderator"]
        return Me(caller.get().name, caller.get().role, moderators)

    @api.answer("GET", "/api/alerts")
    def list_alerts(
        status: Status | None = None,
        kind: Kind | None = None,
        assignee: str | None = None,
        muted: Annotated[bool, Query(description="Only the open ones that a mute keeps out of the queue.")] = False,
        limit: Limit = 50,
        cursor: Offset = 0,
    ) -> AlertPage:
        """The open ones by reach and pace, and then the others, the latest decision first."""
        scout.refresh_if_quick()
        return alert_page(tracer, AlertFilter(status, kind, assignee, muted), limit, cursor)

    @api.answer("GET", "/api/alerts/{alert_id}")
    def get_alert(alert_id: str) -> Alert:
        """The id of one that merged gives the one that absorbed it."""
        return shown(queue.find(alert_id))

    @api.answer("POST", "/api/alerts/{alert_id}", body=Verdict)
    def decide(alert_id: str, body: TextBody) -> Alert:
        """Confirms, dismisses, reopens, annotates or assigns. 409 if `revision` is given and is no longer its own."""
        try:
            return shown(queue.decide(alert_id, decoded(body, Verdict), caller.get().name))
        except OvertakenError as error:
            raise HTTPException(409, str(error)) from None

    @api.answer("GET", "/api/audit")
    def list_changes(limit: Limit = 50, cursor: EntryId = None) -> AuditPage:
        """Who changed what, the newest first."""
        log = AuditLog(tracer.store)
        entries = list(islice(log.entries(cursor), limit + 1))
        return AuditPage(entries[:limit], entries[limit - 1].entry_id if len(entries) > limit else None, log.count())

    _add_mutes(api, tracer, scout)


def _add_mutes(api: Api, tracer: Tracer, scout: Scout) -> None:
    mutes = Mutes(tracer)

    def shown(mute: Mute) -> ShownMute:
        cascade = Cascades(tracer).find(mute.cascade_id) if mute.cascade_id else None
        text, cascade_id = (brief(cascade).text, cascade.cascade_id) if cascade else (mute.text, None)
        return ShownMute(mute.mute_id, mute.kind, mute.by, mute.at, mute.account, text, cascade_id)

    @api.answer("GET", "/api/mutes")
    def list_mutes(limit: Limit = 50, cursor: Offset = 0) -> MutePage:
        """The newest first."""
        held, end = mutes.all(), cursor + limit
        return MutePage(list(map(shown, held[cursor:end])), str(end) if end < len(held) else None, len(held))

    @api.answer("POST", "/api/mutes", body=NewMute)
    def mute(body: TextBody) -> ShownMute:
        """It leaves the queue, the rankings and the webhooks, and stays in the data."""
        by = caller.get().name
        match decoded(body, NewMute):
            case NewMute(str(account), None, None):
                added = mutes.mute_account(account, by)
            case NewMute(None, str(text), None):
                added = mutes.mute_text(text, by)
            case NewMute(None, None, str(cascade_id)):
                added = mutes.mute_cascade(cascade_id, by)
            case _:
                raise HTTPException(422, "Give one of `account`, `text` and `cascade_id`.")
        scout.hurry()
        return shown(added)

    @api.answer("DELETE", "/api/mutes/{mute_id}")
    def unmute(mute_id: str) -> MutePage:
        """Gives the mutes that remain."""
        if not mutes.unmute(mute_id, caller.get().name):
            raise HTTPException(404, "No mute has this id. It may have been lifted.")
        scout.hurry()
        return list_mutes()
