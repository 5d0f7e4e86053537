"""Alerts with their evidence. Every text and name is read from the posts each time, so what is deleted never shows."""

from collections import Counter, defaultdict
from datetime import datetime
from typing import NamedTuple

from msgspec import Struct, structs

from streamer.copies.cascades.reading import Cascades
from streamer.copies.tracer import Tracer
from streamer.groups.reading import Groups
from streamer.groups.storage import Saved
from streamer.plurals import counted
from streamer.review.mutes import originator
from streamer.review.queue import Item, Queue
from streamer.review.schema import Kind, Status, Subject
from streamer.review.survey import HITS_READ, split_keys
from streamer.store.rows import PostRow
from streamer.store.view import View
from streamer.times import to_datetime
from streamer.topics.live.deletions import Deletions
from streamer.topics.live.storage import TopicStorage
from streamer.web.answers.posts import Excerpt, brief, excerpt

_GONE = "Its posts have expired or been deleted, or it no longer meets the rule that raised it."
_ACTS = {"passage": "texts", "link": "links", "hashtags": "hashtags", "repost": "posts", "reply": "threads"}


class Alert(Struct, kw_only=True):
    alert_id: str
    kind: Kind
    subject_id: str
    """The present id of its cascade, entry of the watchlist, topic or group."""
    status: Status
    reason: str
    text: str
    """The passage, the watched text, the topic's words or the group's first accounts. Empty once they are gone."""
    originator: str | None
    """The account that alone began the cascade."""
    accounts: int
    posts: int
    recent_posts: int
    """In the hour before the store's newest post."""
    disputes: int
    priority: float
    first_at: datetime | None
    last_at: datetime | None
    raised_at: datetime
    is_present: bool
    """False once its subject is gone. The figures are then those at the decision."""
    is_muted: bool
    evidence: list[Excerpt]
    """A few of its posts. A `url` is given only if it is http or https."""
    note: str = ""
    assignee: str | None = None
    decided_by: str | None = None
    decided_at: datetime | None = None
    posts_when_decided: int | None = None
    revision: int = 0


class AlertPage(Struct):
    alerts: list[Alert]
    next: str | None
    total: int
    counts: dict[Status, int]
    """With the same kind and assignee."""
    muted: int
    """Open alerts that a mute keeps out of the queue."""
    alert_accounts: int


class AlertFilter(NamedTuple):
    status: Status | None = None
    kind: Kind | None = None
    assignee: str | None = None
    muted: bool = False
    """Only the open alerts that are muted, in place of all the others."""


class _Description(NamedTuple):
    reason: str
    text: str = ""
    originator: str | None = None
    disputes: int = 0


def alert_page(tracer: Tracer, wanted: AlertFilter, limit: int = 50, offset: int = 0) -> AlertPage:
    queue, heard, muted = Queue(tracer.store), list[Item](), list[Item]()
    for item in queue.items():
        assignee = item.decision.assignee if item.decision else None
        if wanted.kind in (None, item.raised.subject.kind) and wanted.assignee in (None, assignee):
            (muted if item.raised.subject.is_muted and item.status == "open" else heard).append(item)
    items = [item for item in (muted if wanted.muted else heard) if wanted.status in (None, item.status)]
    counts: dict[Status, int] = {"open": 0, "confirmed": 0, "dismissed": 0, **Counter(item.status for item in heard)}
    end = offset + limit
    following = str(end) if end < len(items) else None
    return AlertPage(described(tracer, items[offset:end]), following, len(items), counts, len(muted), queue.threshold())


def described(tracer: Tracer, items: list[Item]) -> list[Alert]:
    view, is_timed = tracer.store.view(), tracer.store.state().timed
    subjects = defaultdict[Kind, dict[str, Subject]](dict)
    for subject in (item.raised.subject for item in items if item.is_present):
        subjects[subject.kind][subject.id] = subject
    descriptions = {
        "cascade": _cascades(tracer, view, subjects["cascade"]),
        "watchlist": _watched(tracer, subjects["watchlist"]),
        "topic": _topics(tracer, subjects["topic"]),
        "group": _groups(tracer, subjects["group"]),
    }
    posts = view.load_posts(key for item in items for key in split_keys(item.raised.subject.examples))
    return [
        _alert(item, descriptions[item.raised.subject.kind].get(item.raised.subject.id), posts, is_timed=is_timed)
        for item in items
    ]


def _alert(item: Item, description: _Description | None, posts: dict[bytes, PostRow], *, is_timed: bool) -> Alert:
    subject, decision = item.raised.subject, item.decision
    alert = Alert(
        alert_id=item.alert_id,
        kind=subject.kind,
        subject_id=subject.id,
        status=item.status,
        **(description or _Description(_GONE))._asdict(),
        accounts=subject.accounts,
        posts=subject.posts,
        recent_posts=subject.recent if description else 0,
        priority=round(subject.priority, 1),
        first_at=to_datetime(subject.first) if is_timed else None,
        last_at=to_datetime(subject.latest) if is_timed else None,
        raised_at=to_datetime(item.raised.at),
        is_present=description is not None,
        is_muted=subject.is_muted,
        evidence=[_safely_linked(excerpt(posts[key])) for key in split_keys(subject.examples) if key in posts],
    )
    if decision:
        alert.note, alert.assignee, alert.revision = decision.note, decision.assignee, decision.revision
        alert.decided_by, alert.decided_at = decision.by, decision.at
        alert.posts_when_decided = decision.raised.subject.posts
    return alert


def _cascades(tracer: Tracer, view: View, subjects: dict[str, Subject]) -> dict[str, _Description]:
    descriptions = {}
    for cascade in Cascades(tracer).summaries(view, list(map(bytes.fromhex, subjects))):
        subject = subjects[cascade.cascade_id]
        who = counted(subject.accounts, "account") if subject.accounts else counted(subject.posts, "post")
        ways = [(cascade.copies, "copy", "copies"), (cascade.reposts, "repost", ""), (cascade.repeats, "repeat", "")]
        reason = f"{who} carried this passage: {', '.join(counted(*way) for way in ways if way[0])}."
        reason += f" {counted(cascade.disputes, 'post seems', 'posts seem')} to dispute it." * bool(cascade.disputes)
        reason += " It looks like a form that an app fills in." * cascade.is_template
        descriptions[cascade.cascade_id] = _Description(
            reason, brief(cascade).text, originator(cascade), cascade.disputes
        )
    return descriptions


def _watched(tracer: Tracer, subjects: dict[str, Subject]) -> dict[str, _Description]:
    descriptions, entries = {}, tracer.watchlist.by_id()
    for watch_id, subject in subjects.items():
        if entry := entries.get(bytes.fromhex(watch_id)):
            what = f"The watched text “{entry.label}”" if entry.label else "A watched text"
            bound = "at least " * (subject.posts > HITS_READ)
            who = f", from {bound}{counted(subject.accounts, 'account')}" * bool(subject.accounts)
            descriptions[watch_id] = _Description(f"{what} has {counted(subject.posts, 'hit')}{who}.", entry.text)
    return descriptions


def _topics(tracer: Tracer, subjects: dict[str, Subject]) -> dict[str, _Description]:
    if not subjects:
        return {}
    descriptions, storage = {}, TopicStorage(tracer.store)
    deletions = Deletions(tracer.store, storage.purged())
    for stored in storage.rows(list(map(bytes.fromhex, subjects))):
        row = deletions.from_topic(stored, storage.roll(stored.key))[0] if deletions else stored
        subject = subjects[row.key.hex()]
        who = f" by {counted(subject.accounts, 'account')}" * bool(subject.accounts)
        reason = f"A topic emerged, and has {counted(subject.posts, 'post')}{who}."
        descriptions[subject.id] = _Description(reason, ", ".join(word.text for word in row.name))
    return descriptions


def _groups(tracer: Tracer, subjects: dict[str, Subject]) -> dict[str, _Description]:
    rows = {name: row for name, row in Saved(tracer.store).rows().items() if name in subjects} if subjects else {}
    descriptions = {}
    for group in Groups(tracer.store).described(rows):
        acts = " and ".join(_ACTS.get(signal, signal) for signal in group.signals[:2])
        reason = (
            f"{group.accounts:,} accounts pushed the same {acts} together: {counted(group.observed, 'co-action')},"
            f" where chance gives {group.expected:,.1f}. That is a lead, and no verdict on who they are."
        )
        others = group.accounts - len(group.authors)
        descriptions[group.group_id] = _Description(
            reason, ", ".join(group.authors) + f" and {others:,} more" * (others > 0)
        )
    return descriptions


def _safely_linked(post: Excerpt) -> Excerpt:
    return post if (post.url or "").lower().startswith(("http://", "https://")) else structs.replace(post, url=None)
