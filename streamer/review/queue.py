"""The queue of alerts, and the decisions on them."""

from datetime import UTC, datetime
from typing import Annotated, NamedTuple

from msgspec import UNSET, Meta, Struct, UnsetType, msgpack
from msgspec.structs import replace

from streamer.errors import StreamerError
from streamer.events import ReviewEvent
from streamer.review import keys
from streamer.review.audit import COMMAND_LINE, AuditLog
from streamer.review.schema import Decision, Raised, Status
from streamer.review.settings import DEFAULT_ALERT_ACCOUNTS, ReviewSettings
from streamer.store.kept import Kept
from streamer.store.store import Store
from streamer.store.view import Transaction
from streamer.times import from_datetime, to_datetime

_VERBS = {"open": "reopen", "confirmed": "confirm", "dismissed": "dismiss"}

_decode_raised = msgpack.Decoder(Raised).decode
_decode_decision = msgpack.Decoder(Decision).decode


class OvertakenError(StreamerError):
    """Somebody else has decided on the alert since it was read."""


class Verdict(Struct, forbid_unknown_fields=True):
    """What is left out stays as it is."""

    status: Status | UnsetType = UNSET
    note: Annotated[str, Meta(max_length=2000)] | UnsetType | None = UNSET
    assignee: Annotated[str, Meta(max_length=64)] | UnsetType | None = UNSET
    revision: int | None = None
    """That of the alert as it was read. If it has another by now, nothing is changed."""


class Item(NamedTuple):
    alert_id: str
    raised: Raised
    decision: Decision | None
    is_present: bool
    """False once its subject has gone or has shrunk below the threshold: the figures are then the decision's."""

    @property
    def status(self) -> Status:
        return self.decision.status if self.decision else "open"


class Queue:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._raised = store.keys.derived(keys.RAISED)
        self._decisions, self._settings = Kept(store, keys.DECISIONS), Kept(store, keys.SETTINGS)
        self._log = AuditLog(store)

    def threshold(self) -> int:
        return int(self._settings.get(b"accounts") or DEFAULT_ALERT_ACCOUNTS)

    def configure(self, settings: ReviewSettings | None, by: str = COMMAND_LINE) -> None:
        if settings and settings.alert_accounts not in (None, self.threshold()):
            wanted = str(settings.alert_accounts)
            self._log.change(self._settings, {b"accounts": wanted.encode()}, by, "set", "alert-accounts", wanted)

    def raised(self) -> dict[str, Raised]:
        held = self._store.connection.call("HGETALL", self._raised)
        return {alert_id.decode(): _decode_raised(raw) for alert_id, raw in held.items()}

    def decisions(self) -> dict[str, Decision]:
        return {alert_id.decode(): _decode_decision(raw) for alert_id, raw in self._decisions.all().items()}

    def items(self) -> list[Item]:
        """The open ones by priority, with templates last, and then the others, the latest decision first."""
        raised, decisions = self.raised(), self.decisions()
        hidden = raised.keys() | {alert_id for one in raised.values() for alert_id in one.absorbed}
        items = [Item(alert_id, one, decisions.get(alert_id), True) for alert_id, one in raised.items()]
        items += (
            Item(alert_id, one.raised, one, False)
            for alert_id, one in decisions.items()
            if alert_id not in hidden and (one.status != "open" or one.note or one.assignee)
        )
        return sorted(items, key=_place)

    def find(self, alert_id: str) -> Item | None:
        """Also by the id of an alert that has since merged into it."""
        if (item := self._item(alert_id)) and item.is_present:
            return item
        heir = next((name for name, one in self.raised().items() if alert_id in one.absorbed), None)
        return self._item(heir) if heir else item

    def decide(self, alert_id: str, verdict: Verdict, by: str) -> Item | None:
        """None if there is no such alert."""
        if not (found := self.find(alert_id)):
            return None

        def work(transaction: Transaction) -> Item:
            item = self._item(found.alert_id) or found
            old = item.decision or Decision(item.raised, "open", "", None, by, datetime.now(UTC), 0)
            if verdict.revision not in (None, old.revision):
                raise OvertakenError(f"{old.by} has changed this alert meanwhile. Look at it again.")
            new = _revised(old, item.raised, verdict, by)
            if not (changes := _changes(old, new)):
                return item
            transaction.other_writes += self._decisions.writes({item.alert_id.encode(): msgpack.encode(new)})
            for action, detail in changes:
                transaction.other_writes += self._log.writes(by, action, item.alert_id, detail)
            transaction.events.append(_decision_event(item.alert_id, new))
            return item._replace(decision=new)

        decided = self._store.transact(work)
        self._decisions.secure()
        return decided

    def _item(self, alert_id: str) -> Item | None:
        raised, decided = self._store.connection.run(
            [("HGET", self._raised, alert_id), ("HGET", self._decisions.key, alert_id)]
        )
        decision = _decode_decision(decided) if decided else None
        if raised:
            return Item(alert_id, _decode_raised(raised), decision, True)
        return Item(alert_id, decision.raised, decision, False) if decision else None


def alert_event(alert_id: str, raised: Raised) -> ReviewEvent:
    one, at = raised.subject, to_datetime(raised.at)
    return ReviewEvent("alert", f"alert-{alert_id}", at, alert_id, one.kind, one.id, one.posts, one.accounts)


def _decision_event(alert_id: str, decision: Decision) -> ReviewEvent:
    return replace(
        alert_event(alert_id, decision.raised),
        event="decision",
        event_id=f"decision-{alert_id}-{from_datetime(decision.at)}",
        at=decision.at,
        status=decision.status,
        note=decision.note,
        assignee=decision.assignee,
        by=decision.by,
    )


def _revised(old: Decision, raised: Raised, verdict: Verdict, by: str) -> Decision:
    return Decision(
        raised=raised,
        status=old.status if verdict.status is UNSET else verdict.status,
        note=old.note if verdict.note is UNSET else (verdict.note or "").strip(),
        assignee=old.assignee if verdict.assignee is UNSET else (verdict.assignee or "").strip() or None,
        by=by,
        at=datetime.now(UTC),
        revision=old.revision + 1,
    )


def _changes(old: Decision, new: Decision) -> list[tuple[str, str]]:
    """As the audit log has them. A note that comes with a status is its detail."""
    changes = []
    if new.status != old.status:
        changes.append((_VERBS[new.status], new.note))
    elif new.note != old.note:
        changes.append(("annotate", new.note))
    if new.assignee != old.assignee:
        changes.append(("assign", new.assignee or "nobody"))
    return changes


def _place(item: Item) -> tuple[int, float, str]:
    if item.decision and item.status != "open":
        return 3, -item.decision.at.timestamp(), item.alert_id
    subject = item.raised.subject
    return subject.is_template if item.is_present else 2, -subject.priority, item.alert_id
