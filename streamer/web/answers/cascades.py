"""Lists of cascades, and one cascade summarised at a cost that does not depend on its size."""

from bisect import bisect_right
from collections.abc import Iterable
from datetime import datetime

from msgspec import Struct, structs

from streamer.copies.cascades.reading import Cascade, Cascades, Order, Selection
from streamer.copies.tracer import Tracer
from streamer.events import CopyEvent, Kind
from streamer.store.rows import PostRow, member_key, member_rank, rank_time
from streamer.times import from_datetime, to_datetime
from streamer.web.answers.posts import TracedPost, brief, traced
from streamer.web.answers.variants import Variant, variant_tree

_EARLIEST_POSTS = 500
_MOST_ACCOUNTS = 50
_CURVE_POINTS = 60
_POSTS_SEARCHED_FOR_A_KIND = 300


class CascadePage(Struct):
    """A filtered page may be short, or empty, and still have a `next`."""

    cascades: list[Cascade]
    next: str | None


class PostPage(Struct):
    """A filtered page may be short, or empty, and still have a `next`."""

    posts: list[TracedPost]
    next: str | None


class Growth(Struct):
    """The cascade's size at each of these times."""

    times: list[datetime]
    sizes: list[int]


class Account(Struct):
    author: str
    first_at: datetime | None
    posts: int
    reposts: int


class CascadeDetail(Cascade):
    """`tree` has the most posted wordings, each after its parent. `accounts` counts the first `accounts_from` posts."""

    growth: Growth | None
    tree: list[Variant]
    accounts: list[Account]
    accounts_from: int


def cascade_page(
    tracer: Tracer, order: Order, selection: Selection, limit: int, after: bytes | None = None
) -> CascadePage:
    cascades, place = Cascades(tracer).page(order, selection, limit, after)
    return CascadePage(list(map(brief, cascades)), place.hex() if place else None)


def cascade_detail(tracer: Tracer, cascade: Cascade) -> CascadeDetail:
    reader, view = Cascades(tracer), tracer.store.view()
    entries = reader.member_entries(cascade.cascade_id, Selection(), None, _EARLIEST_POSTS)
    earliest = list(view.load_posts(map(member_key, entries)).values())
    return CascadeDetail(
        **structs.asdict(brief(cascade)),
        growth=_growth(reader, cascade, entries),
        tree=variant_tree(tracer, view, cascade, earliest),
        accounts=_accounts(earliest),
        accounts_from=len(earliest),
    )


def post_page(
    tracer: Tracer, cascade_id: str, selection: Selection, kind: Kind | None, limit: int, after: bytes | None = None
) -> PostPage:
    view, wanted = tracer.store.view(), max(limit, _POSTS_SEARCHED_FOR_A_KIND if kind else 0)
    entries = Cascades(tracer).member_entries(cascade_id, selection, after, wanted + 1)
    places = {member_key(entry): entry for entry in entries[:wanted]}
    posts = view.load_posts(places)
    events = tracer.events(view, posts.values())
    of_kind = {event.post_id for event in events if event.kind == kind and _is_in(event, cascade_id)}
    keys = [key for key, post in posts.items() if not kind or post.id in of_kind]
    place = places[keys[limit - 1]] if len(keys) > limit else entries[wanted - 1] if len(entries) > wanted else None
    return PostPage(
        traced(view, [posts[key] for key in keys[:limit]], events, cascade_id), place.hex() if place else None
    )


def _is_in(event: CopyEvent, cascade_id: str) -> bool:
    return any(match.cascade_id == cascade_id for match in event.matches)


def _growth(reader: Cascades, cascade: Cascade, earliest: list[bytes]) -> Growth | None:
    """Points are taken both at even times and at even sizes, so that a burst before a long tail keeps its shape."""
    if cascade.first_at is None or cascade.last_at is None or not earliest:
        return None
    known = sorted(rank_time(member_rank(entry)) for entry in earliest)
    times = sorted({*known[:: -(-len(known) // _CURVE_POINTS)], known[-1]})
    if len(known) >= cascade.size:
        sizes = [bisect_right(known, time) for time in times]
    else:
        first, last = known[0], from_datetime(cascade.last_at)
        times = sorted({*times, *(first + (last - first) * step // _CURVE_POINTS for step in range(_CURVE_POINTS + 1))})
        sizes = reader.sizes_at([cascade.cascade_id], [time + 1 for time in times])[cascade.cascade_id]
    return Growth(list(map(to_datetime, times)), sizes)


def _accounts(posts: Iterable[PostRow]) -> list[Account]:
    accounts: dict[str, Account] = {}
    for post in posts:
        if post.author is not None:
            account = accounts.setdefault(post.author, Account(post.author, post.moment, 0, 0))
            account.posts += 1
            account.reposts += bool(post.role)
    return sorted(accounts.values(), key=lambda account: -account.posts)[:_MOST_ACCOUNTS]
