"""Lists that are counted and ranked over all the posts, or over those of a time range or a kept value."""

import struct
from dataclasses import dataclass
from datetime import datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Struct, structs

from streamer.arrays import NONE, Flags
from streamer.compiled import Ints
from streamer.copies.cascades.reading import Cascade, Cascades, Spread
from streamer.copies.tracer import Tracer
from streamer.errors import UsageError
from streamer.events import CopyEvent, Kind
from streamer.review.silenced import NOTHING, Silenced
from streamer.store.keys import as_keys, as_numbers
from streamer.store.rows import PostRow
from streamer.study.cascades import COUNTS, NEVER, Figures, Order
from streamer.study.columns import best
from streamer.study.flows import column_flows, uncredited
from streamer.study.posts import Posts
from streamer.study.scope import EVERYTHING, Scope
from streamer.study.search import account_named, matching
from streamer.study.study import Study
from streamer.times import to_datetime
from streamer.web.answers.posts import Excerpt, brief, excerpt

_VALUES_SHOWN = 50
_PLACE = struct.Struct(">qq")


class Page(Struct, kw_only=True):
    next: str | None
    total: int
    """How many match, on all pages."""
    catching_up: bool = False
    """The store is large and being written, so the figures are some seconds old."""
    muted: int = 0
    """How many more would match, were they not muted."""


class ListedCascade(Cascade):
    """The counts and `last_at` are of the posts asked about."""

    total_size: int
    first_dispute_at: datetime | None


class CascadeList(Page):
    cascades: list[ListedCascade]


class FoundPost(Excerpt):
    """`kind` and `cascade_id` are those of its longest copied passage."""

    platform: str | None
    columns: dict[str, str]
    is_repost: bool
    repost_author: str | None
    kind: Kind | None
    cascade_id: str | None


class PostList(Page):
    posts: list[FoundPost]
    author: str | None
    """The account whose name was searched for, if there is one."""


class Value(Struct):
    value: str
    posts: int


class Column(Struct):
    """`values` has the commonest of the `distinct` ones."""

    name: str
    distinct: int
    values: list[Value]


class ColumnList(Struct):
    columns: list[Column]


class Flow(Struct, rename={"giver": "from", "taker": "to"}):
    """From the value of the source to that of the post that took from it. The lag is that of the copies."""

    giver: str | None
    taker: str | None
    copies: int
    reposts: int
    median_lag_seconds: float | None


class FlowList(Page):
    by: str
    flows: list[Flow]
    uncredited: dict[str, int]
    """Copies and reposts in no flow, as their source is `outside_data` or `tied`."""


@dataclass(frozen=True, kw_only=True)
class CascadeFilter:
    """Sizes count the posts in the scope."""

    min_size: int = 1
    max_size: int | None = None
    kind: Spread | None = None
    author: str | None = None
    """Only cascades that this account began, alone or tied."""
    muted: Silenced = NOTHING


ANY_CASCADE = CascadeFilter()


def cascade_page(
    tracer: Tracer,
    study: Study,
    scope: Scope = EVERYTHING,
    order: Order = "size",
    wanted: CascadeFilter = ANY_CASCADE,
    limit: int = 50,
    after: bytes | None = None,
) -> CascadeList:
    members, chosen = study.members, study.posts.within(scope)
    if wanted.author is None:
        figures = study.figures if scope == EVERYTHING else Figures.within(members, chosen)
    else:
        account = account_named(study.posts, wanted.author)
        began = members.is_first & (members.author == account) & (account != NONE)
        figures = Figures.within(members, chosen, members.cascade[began & chosen[members.post]])
    fits = (figures.size >= wanted.min_size) & (figures.size <= (wanted.max_size or len(members)))
    fits = fits & figures.spread_by(wanted.kind) if wanted.kind else fits
    muted = fits & _muted_cascades(study, wanted.muted)
    fits = fits & ~muted
    places, place = ranked_page(figures.scores(order), members.keys, fits, limit, after)
    return CascadeList(
        listed_cascades(tracer, study, scope, chosen, places),
        next=place,
        total=int(np.count_nonzero(fits)),
        muted=int(np.count_nonzero(muted)),
    )


def listed_cascades(tracer: Tracer, study: Study, scope: Scope, chosen: Flags, positions: Ints) -> list[ListedCascade]:
    """`chosen` are the posts within the scope."""
    members = study.members
    shown = Figures.within(members, chosen, positions)
    summaries = Cascades(tracer).summaries(tracer.store.view(), as_keys(members.keys[positions]))
    return [_listed(one, shown, members.position(one.cascade_id), scope) for one in summaries if one.size > 1]


def post_list(
    tracer: Tracer,
    posts: Posts,
    scope: Scope = EVERYTHING,
    query: str = "",
    author: str | None = None,
    limit: int = 50,
    after: bytes | None = None,
) -> PostList:
    """The newest first. They are read from the store, so one that was deleted a moment ago is not among them."""
    chosen = posts.within(scope)
    if author is not None:
        account = account_named(posts, author)
        chosen &= (posts.authors.codes == account) & (account != NONE)
    found = matching(posts, query, chosen)
    places, place = ranked_page(posts.times, posts.keys, found, limit, after)
    view = tracer.store.view()
    rows = view.load_posts(as_keys(posts.keys[places])).values()
    events = {event.post_id: event for event in tracer.events(view, rows)}
    began = Cascades(tracer).begun_by(view, rows)
    named = account_named(posts, query.strip()) if query.strip() else NONE
    return PostList(
        [_found(post, events.get(post.id), began.get(post.id), query) for post in rows],
        None if named == NONE else posts.authors.names[named].as_py(),
        next=place,
        total=int(np.count_nonzero(found)),
    )


def column_list(study: Study) -> ColumnList:
    columns = []
    for name, labels in study.posts.columns.items():
        codes = best(labels.counts, np.arange(len(labels)), _VALUES_SHOWN)
        values = map(Value, labels.named(codes).to_pylist(), labels.counts[codes].tolist())
        columns.append(Column(name, len(labels), list(values)))
    return ColumnList(columns)


def flow_page(study: Study, scope: Scope, by: str, limit: int = 500, offset: int = 0) -> FlowList:
    labels, chosen = study.posts.column(by), study.posts.within(scope)
    flows, end = study.remembered(scope, labels, lambda: column_flows(study, chosen, labels)), offset + limit
    givers, takers, copies, reposts, lags = flows.part(offset, end)
    sides = (labels.named(codes).to_pylist() for codes in (givers, takers))
    rows = map(Flow, *sides, copies.tolist(), reposts.tolist(), map(known, lags.tolist()))
    total = len(flows.givers)
    return FlowList(by, list(rows), uncredited(study, chosen), next=str(end) if end < total else None, total=total)


def ranked_page(scores: Ints, keys: Ints, chosen: Flags, limit: int, after: bytes | None) -> tuple[Ints, str | None]:
    """The positions on one page, and the cursor of the next. It names a place, so new rows shift no page."""
    if after is not None and len(after) != _PLACE.size:
        raise UsageError("the cursor is not one that this list gave")
    places = best(scores, keys, limit + 1, chosen, _PLACE.unpack(after) if after else None)
    if len(places) <= limit:
        return places, None
    return places[:limit], _PLACE.pack(scores[places[limit - 1]], keys[places[limit - 1]]).hex()


def muted_accounts(study: Study, muted: Silenced) -> Flags:
    """By account code."""
    if not muted.accounts:
        return np.zeros(len(study.posts.authors), bool)
    names = study.posts.authors.folded
    return np.asarray(pc.is_in(names, pa.array(list(muted.accounts), names.type)), bool)


def _muted_cascades(study: Study, muted: Silenced) -> Flags:
    members = study.members
    flags = np.isin(members.keys, as_numbers(map(bytes.fromhex, muted.cascades)))
    if muted.accounts:
        origins, is_muted = members.sole_origins, np.append(muted_accounts(study, muted), False)
        flags[members.cascade[origins[is_muted[members.author[origins]]]]] = True
    return flags


def known(number: float) -> float | None:
    return None if np.isnan(number) else number


def _listed(cascade: Cascade, figures: Figures, at: int, scope: Scope) -> ListedCascade:
    def moment(times: Ints) -> datetime | None:
        return to_datetime(int(times[at])) if cascade.first_at and times[at] != NEVER else None

    fields = structs.asdict(brief(cascade))
    if scope != EVERYTHING:  # otherwise the store's own are as good, and may be newer
        fields |= {name: int(getattr(figures, name)[at]) for name in COUNTS} | {"last_at": moment(figures.last_at)}
    return ListedCascade(**fields, total_size=cascade.size, first_dispute_at=moment(figures.first_dispute_at))


def _found(post: PostRow, event: CopyEvent | None, began: str | None, query: str) -> FoundPost:
    longest = max(event.matches, key=lambda match: match.end - match.start) if event else None
    first_word = next(iter(query.lower().replace('"', " ").split()), "")
    return FoundPost(
        **structs.asdict(excerpt(post, post.text.lower().find(first_word))),
        platform=post.platform,
        columns=post.columns or {},
        is_repost=bool(post.role),
        repost_author=post.repost_author,
        kind="repost" if post.role else event.kind if event else None,
        cascade_id=longest.cascade_id if longest else began,
    )
