"""Keeps each cascade's members and counts in step with the posts and links that a transaction changed."""

from collections import Counter
from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from streamer.copies.cascades.lineage import follow, is_live
from streamer.copies.cascades.members import Mover, Moves
from streamer.copies.cascades.voices import Minutes, Voices
from streamer.copies.posts.placement import Placement
from streamer.events import CascadeEvent
from streamer.store.activity import COPIES
from streamer.store.keys import CASCADES_BY_LATEST, CASCADES_BY_SIZE
from streamer.store.rows import (
    IS_AT_HOME,
    IS_DISPUTING,
    IS_FILLING,
    IS_FIRST,
    IS_REPOST,
    CascadeRow,
    MergedInto,
    Root,
    member_key,
    member_rank,
    member_traits,
    rank,
    rank_id,
    rank_time,
)
from streamer.store.view import Transaction
from streamer.times import MINUTE, to_datetime

_UNKNOWN = CascadeRow(b"")
_ENDS_OF_PARTS = b"\1", b"\2"  # of a group: see `rows.member`
_EARLIEST_READ = 4


def count(placement: Placement, moves: Moves, rooted: Mapping[bytes, bytes], minutes: Minutes) -> list[CascadeEvent]:
    """`rooted` has the cascades with a new root, and its wording."""
    transaction, moved = placement.transaction, [*{**moves.leaving, **moves.joining}]
    transaction.cascades.load([*moved, *rooted])
    before = {key: transaction.cascade(key) or _UNKNOWN for key in moved}
    rows = {key: replace(row) for key, row in before.items()}

    voices = Voices(transaction, moves, {key for key, row in before.items() if not row.posts}, minutes)
    for key, movers in moves.leaving.items():
        voices.leave(key, rows[key], movers)
        _count_members(transaction, key, rows[key], movers, -1)
    voices.fill_vacancies()
    _find_ends_again(transaction, rows, moves.leaving)
    disturbed = list(moves.leaving)
    for key, movers in moves.joining.items():
        movers.sort()
        row, (earliest, _, first_post) = rows[key], movers[0]
        if row.posts and (first_post.time <= row.latest or row.wordings == 1):
            disturbed.append(key)
        voices.join(key, row, movers)
        latest = max(post.time for _, _, post in movers)
        row.origin, row.latest = (
            (min(row.origin, earliest), max(row.latest, latest)) if row.posts else (earliest, latest)
        )
        _count_members(transaction, key, row, movers, 1)

    for key, row in rows.items():
        _discount_origin(minutes, before[key], row)
        _relist(transaction, key, before[key], row)
        transaction.cascades.put(key, row if row.posts else None)
    for key, wording in rooted.items():
        if stored := transaction.cascade(key):
            stored.root = wording
            transaction.cascades.put(key, stored)
    _find_passages_again(placement, disturbed + _relinked(placement))

    events: list[CascadeEvent] = []
    for key, row in rows.items():
        if heir := key if row.posts else _bequeath(transaction, key, row, moves.went_to[key]):
            events += _events(transaction, key, heir, before[key])
    return events


def listing_entries(cascade: bytes, posts: int, latest: int) -> dict[bytes, bytes]:
    return {CASCADES_BY_SIZE: posts.to_bytes(4) + cascade, CASCADES_BY_LATEST: rank(latest, "")[:8] + cascade}


def _count_members(transaction: Transaction, key: bytes, row: CascadeRow, movers: list[Mover], change: int) -> None:
    entries = [entry for entry, _, _ in movers]
    transaction.cascade_posts.change_all(key, entries, present=change > 0)
    row.posts += change * len(entries)
    for traits in map(member_traits, entries):
        row.wordings += change if traits & IS_FIRST else 0
        if traits & (IS_REPOST | IS_DISPUTING | IS_FILLING):
            row.reposts += change if traits & IS_REPOST else 0
            row.disputes += change if traits & IS_DISPUTING else 0
            row.filled += change if traits & IS_FILLING else 0


def _find_ends_again(transaction: Transaction, rows: dict[bytes, CascadeRow], left: dict[bytes, list[Mover]]) -> None:
    """Of the cascades whose earliest or latest post has left."""
    group, remaining = transaction.cascade_posts, {key: movers for key, movers in left.items() if rows[key].posts}
    headless = [key for key, movers in remaining.items() if any(entry == rows[key].origin for entry, _, _ in movers)]
    for key, (earliest,) in group.members(headless, limit=1).items():
        rows[key].origin = earliest
    cut = [key for key, movers in remaining.items() if any(post.time == rows[key].latest for _, _, post in movers)]
    lasts = iter(group.last_before([(key, end) for key in cut for end in _ENDS_OF_PARTS]))
    for key in cut:
        rows[key].latest = max(rank_time(member_rank(last)) for _ in _ENDS_OF_PARTS if (last := next(lasts)))


def _relinked(placement: Placement) -> list[bytes]:
    rows = placement.transaction.wordings.rows
    changed = (
        row for wording, old in placement.before.items() if old and (row := rows[wording]) and row.links != old.links
    )
    return [link.cascade for row in changed for link in row.links]


def _find_passages_again(placement: Placement, cascades: list[bytes]) -> None:
    """A cascade's passage is what its earliest copy took, in whatever order the posts came and went."""
    transaction = placement.transaction
    transaction.cascades.load(cascades)
    rows = {key: row for key in cascades if (row := transaction.cascade(key)) and row.wordings > 1}
    earliest = transaction.cascade_posts.members(rows, limit=_EARLIEST_READ)
    posts = transaction.held_posts(member_key(entry) for entries in earliest.values() for entry in entries)
    transaction.wordings.load(post.wording for post in posts.values())
    for key, entries in earliest.items():
        copies = (transaction.wordings[posts[member_key(entry)].wording] for entry in entries)
        links = (
            link
            for row in copies
            for link in row.links
            if link.cascade == key and is_live(transaction.wordings.get(link.source), row)
        )
        if link := next(links, None):
            trail = follow(transaction, link.source, link.source_start, link.source_end)
            passage, roots = Root(trail.start, trail.end, key), transaction.wordings[trail.wording].roots
            if trail.cascade == key and trail.wording == rows[key].root and passage not in roots:
                placement.change(trail.wording).roots = tuple(passage if old.cascade == key else old for old in roots)


def _discount_origin(minutes: Minutes, old: CascadeRow, new: CascadeRow) -> None:
    """An origin is no copy. It was counted as one only if it has a link, to a source that has expired."""
    for row, change in (old, 1), (new, -1):
        if row.posts and member_traits(row.origin) & (IS_AT_HOME | IS_REPOST) == IS_AT_HOME:
            minutes[COPIES][rank_time(member_rank(row.origin)) // MINUTE] += change


def _relist(transaction: Transaction, key: bytes, old: CascadeRow, new: CascadeRow) -> None:
    """A post that nobody copies any more is not listed."""
    for row, update in (old, transaction.listings.remove), (new, transaction.listings.add):
        if row.posts > 1:
            for listing, entry in listing_entries(key, row.posts, row.latest).items():
                update(listing, entry)


def _bequeath(transaction: Transaction, key: bytes, row: CascadeRow, went_to: Counter[bytes]) -> bytes | None:
    """Points the ids of a cascade that has ended to the one that most of its last posts went to, if they did."""
    heir = max(went_to, key=lambda other: (went_to[other], other), default=key)
    survivor = transaction.cascade(heir)
    names = [name for name in (key, *row.merged_ids) if not transaction.cascade(name)]
    for name in names:
        transaction.cascades.put(name, MergedInto(heir) if survivor else None)
    if survivor:
        survivor.merged_ids += tuple(names)
        transaction.cascades.put(heir, survivor)
    return heir if survivor else None


def _events(transaction: Transaction, key: bytes, heir: bytes, old: CascadeRow) -> Iterator[CascadeEvent]:
    if (row := transaction.cascade(heir)) is None:
        return
    is_rerooted = old.posts > 1 and (key != heir or member_rank(old.origin) != member_rank(row.origin))
    has_grown = key == heir and row.posts >= 2 * row.announced
    if is_rerooted or has_grown:
        name, origin = key.hex(), rank_id(member_rank(row.origin))
        at = to_datetime(row.latest) if transaction.state.timed else None
        if is_rerooted:
            yield CascadeEvent("rerooted", f"{name}-rerooted-{transaction.commit_number}", at, name, origin, row.posts)
        if has_grown:
            row.announced = 1 << (row.posts.bit_length() - 1)
            yield CascadeEvent("grew", f"{name}-grew-{row.announced}", at, name, origin, row.posts)
