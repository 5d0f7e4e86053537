"""Keeps each cascade's members and counts in step with the posts and links that a transaction changed."""

from collections import defaultdict
from collections.abc import Iterator
from operator import attrgetter

from streamer.copies.cascades.lineage import Lineage, whole_passages
from streamer.copies.posts.placement import Ledger
from streamer.events import CascadeEvent
from streamer.store import activity
from streamer.store.keys import CASCADES_BY_LATEST, CASCADES_BY_SIZE, digest_bytes
from streamer.store.rows import (
    ATTACHED,
    CascadeRow,
    MergedInto,
    PostRow,
    Voice,
    WordingRow,
    member,
    member_is_repost,
    member_key,
    member_rank,
    rank,
    rank_id,
    rank_key,
    rank_time,
)
from streamer.store.tables import Table
from streamer.store.view import Transaction
from streamer.times import to_datetime

Move = tuple[PostRow, bytes, bool, int]
"""A post, its entry as a member, whether it is the first of its wording, and 1 if it joins or -1 if it leaves."""
VoicedMove = tuple[bytes, bytes, int, int]
"""The key of an author's voice in a cascade, that cascade, the post's role, and 1 or -1."""

_cascade = attrgetter("cascade")


def cascades_of(post: PostRow, row: WordingRow) -> tuple[set[bytes], bool]:
    """The cascades that a post of this variant is in, and whether it is the variant's first."""
    if row.posts == 1 or (post.role != ATTACHED and rank(post.time, post.id) == row.first):
        return set(map(_cascade, row.links + row.roots)), True
    return _shared(row), False


def _shared(row: WordingRow) -> set[bytes]:
    return set(map(_cascade, whole_passages(row)))


def take_census(ledger: Ledger, lineage: Lineage, *, expiry: bool = False) -> list[CascadeEvent]:
    transaction, moves = ledger.transaction, _moves(ledger)
    cascades, voices, voiced = transaction.cascades, transaction.voices, _voiced(moves)
    concerned = [*moves, *lineage.rooted, *lineage.merged, *lineage.merged.values()]
    Table.load_together({cascades: cascades.unread(concerned), voices: voices.unread(move[0] for move in voiced)})
    before = {key: (row.origin, row.posts, row.latest) for key in moves if (row := transaction.cascade(key))}
    rows = {key: transaction.cascade(key) or CascadeRow(b"") for key in moves}
    _count_members(transaction, rows, moves)
    _count_authors(voices, rows, voiced)
    _record_activity(transaction, moves, [origin for origin, _, _ in before.values()], rows)

    for key, row in rows.items():
        _, posts, latest = before.get(key, (b"", 0, 0))
        _relist(transaction, key, (posts, latest), (row.posts, row.latest))
        transaction.cascades.put(key, row if row.posts else None)
    for key, variant in lineage.rooted.items():
        if rooted := transaction.cascade(key):
            rooted.root = variant
            transaction.cascades.put(key, rooted)
    events: list[CascadeEvent] = []
    for key, row in rows.items():
        origin, posts, _ = before.get(key, (b"", 0, 0))
        heir = key if row.posts else _bequeath(transaction, key, row, lineage.merged if posts > 1 else {})
        if heir and not expiry:
            events += _events(transaction, key, heir, origin if posts > 1 else None)
    return events


def listing_entries(cascade: bytes, posts: int, latest: int) -> dict[bytes, bytes]:
    return {CASCADES_BY_SIZE: posts.to_bytes(4) + cascade, CASCADES_BY_LATEST: rank(latest, "")[:8] + cascade}


def _moves(ledger: Ledger) -> dict[bytes, list[Move]]:
    transaction, changed = ledger.transaction, ledger.before
    stayers = transaction.load_posts(key for key in _unsettled(ledger) if key not in ledger.placed)
    moves: defaultdict[bytes, list[Move]] = defaultdict(list)

    def move(post: PostRow, row: WordingRow | None, change: int) -> None:
        if row:
            cascades, first = cascades_of(post, row)
            moved = post, member(post), first, change
            for cascade in cascades:
                moves[cascade].append(moved)

    for post in ledger.departed.values():
        move(post, changed[post.wording], -1)
    for post in stayers.values():
        old, new = changed[post.wording], transaction.wordings[post.wording]
        if old and cascades_of(post, old) != cascades_of(post, new):
            move(post, old, -1)
            move(post, new, 1)
    for post in map(ledger.placed.__getitem__, ledger.linked_posts):
        move(post, transaction.wordings.rows[post.wording], 1)
    return moves


def _unsettled(ledger: Ledger) -> Iterator[bytes]:
    """Posts that stayed in their variant, but may be in other cascades now."""
    transaction, moved = ledger.transaction, []
    for variant, old in ledger.before.items():
        if old and (new := transaction.wordings.get(variant)):
            if (old.first, old.links, old.roots) != (new.first, new.links, new.roots):
                yield from (rank_key(old.first), rank_key(new.first))
            if old.posts > 1 and _shared(old) != _shared(new):
                moved.append(variant)
    for members in transaction.wording_posts.members(moved).values():
        yield from map(member_key, members)


def _count_members(transaction: Transaction, rows: dict[bytes, CascadeRow], moves: dict[bytes, list[Move]]) -> None:
    group, orphaned = transaction.cascade_posts, set()
    for key, row in rows.items():
        for post, entry, first, change in moves[key]:  # a post that moves leaves before it joins
            row.posts += change
            row.reposts += change if post.role else 0
            row.variants += change if first else 0
            if change > 0:
                group.add(key, entry)
                row.origin = row.origin if b"" < row.origin < entry else entry
                row.latest = row.latest if row.latest > post.time else post.time
            else:
                group.remove(key, entry)
                if entry == row.origin:
                    orphaned.add(key)
    for key, earliest in group.members(orphaned, limit=1).items():
        rows[key].origin = earliest[0] if earliest else b""


def _voiced(moves: dict[bytes, list[Move]]) -> list[VoicedMove]:
    return [
        (digest_bytes(cascade + post.author.encode()), cascade, post.role, change)
        for cascade, changes in moves.items()
        for post, _, _, change in changes
        if post.author is not None
    ]


def _count_authors(voices: Table[Voice], rows: dict[bytes, CascadeRow], voiced: list[VoicedMove]) -> None:
    for name, cascade, repost, change in voiced:
        row = rows[cascade]
        if (voice := voices.rows[name]) is None:
            voice = Voice()
            row.authors += 1
        if repost:
            voice.reposts += change
        else:
            row.repeats += change if voice.own + (change > 0) > 1 else 0
            voice.own += change
        silent = not voice.own and not voice.reposts
        row.authors -= silent
        voices.put(name, None if silent else voice)


def _record_activity(
    transaction: Transaction, moves: dict[bytes, list[Move]], old_origins: list[bytes], rows: dict[bytes, CascadeRow]
) -> None:
    """Every member of a cascade but its origin is a copy or a repost."""
    times: dict[tuple[bool, int], list[int]] = {(repost, change): [] for repost in (False, True) for change in (1, -1)}
    for changes in moves.values():
        for post, _, _, change in changes:
            times[post.role > 0, change].append(post.time)
    for origins, change in (old_origins, 1), ([row.origin for row in rows.values() if row.posts], -1):
        for origin in origins:
            times[member_is_repost(origin), change].append(rank_time(member_rank(origin)))
    for series, repost in (activity.COPIES, False), (activity.REPOSTS, True):
        if times[repost, 1] or times[repost, -1]:
            activity.record(transaction, series, times[repost, 1], times[repost, -1])


def _relist(transaction: Transaction, key: bytes, old: tuple[int, int], new: tuple[int, int]) -> None:
    """A post that nobody copies any more is not listed."""
    for (posts, latest), update in (old, transaction.listings.remove), (new, transaction.listings.add):
        if posts > 1:
            for listing, entry in listing_entries(key, posts, latest).items():
                update(listing, entry)


def _bequeath(transaction: Transaction, key: bytes, row: CascadeRow, merged: dict[bytes, bytes]) -> bytes | None:
    """Points the ids of a cascade that has ended to the one that absorbed it, if any did."""
    heir = key
    for _ in merged:
        if (heir := merged.get(heir, heir)) not in merged:
            break
    survivor = transaction.cascade(heir)
    for name in (key, *row.merged_ids):
        if not transaction.cascade(name):
            transaction.cascades.put(name, MergedInto(heir) if survivor else None)
    if survivor:
        survivor.merged_ids += (key, *row.merged_ids)
        transaction.cascades.put(heir, survivor)
    return heir if survivor else None


def _events(transaction: Transaction, key: bytes, heir: bytes, old_origin: bytes | None) -> Iterator[CascadeEvent]:
    row, name = transaction.cascade(heir), key.hex()
    if row is None or ((old_origin in (None, row.origin) and key == heir) and row.posts < 2 * row.announced):
        return
    origin = member_rank(row.origin)
    timed = transaction.state.timed
    at = to_datetime(row.latest) if timed else None
    if old_origin not in (None, row.origin) or key != heir:
        yield CascadeEvent(
            "rerooted", f"{name}-rerooted-{transaction.commit_number}", at, name, rank_id(origin), row.posts
        )
    if key == heir and row.posts >= 2 * row.announced:
        row.announced = 1 << (row.posts.bit_length() - 1)
        yield CascadeEvent("grew", f"{name}-grew-{row.announced}", at, name, rank_id(origin), row.posts)
