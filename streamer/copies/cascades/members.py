"""Which cascades a post is counted in, and which posts join or leave one in a transaction."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from streamer.copies.cascades.lineage import home, whole_passages
from streamer.copies.posts.placement import Placement
from streamer.store.backlog import Chore, Task
from streamer.store.rows import (
    DISPUTING,
    FILLS_IN,
    IS_AT_HOME,
    IS_DISPUTING,
    IS_FILLING,
    IS_FIRST,
    Link,
    Move,
    PostRow,
    Shares,
    WordingRow,
    member,
    member_key,
    rank_key,
)

Mover = tuple[bytes, bytes, PostRow]
"""A post's entry among a cascade's members, its key, and its row."""


@dataclass
class Moves:
    """By cascade."""

    leaving: defaultdict[bytes, list[Mover]] = field(default_factory=lambda: defaultdict(list))
    joining: defaultdict[bytes, list[Mover]] = field(default_factory=lambda: defaultdict(list))
    went_to: defaultdict[bytes, Counter[bytes]] = field(default_factory=lambda: defaultdict(Counter))


def shares_of(post: PostRow, row: WordingRow) -> Shares:
    """For a post of this wording."""
    if post.rank == row.first:
        return _first_shares(row)
    if row.move:
        return row.move.new if member(post) <= row.move.through else row.move.old
    return _later_shares(row)


def find_moves(placement: Placement, tasks: list[Task]) -> Moves:
    transaction, moves = placement.transaction, Moves()
    staying = [*_first_posts(placement), *_next_to_move(placement, tasks)]
    before, rows = placement.before, transaction.wordings.rows

    for key, post in placement.departed.items():
        if old := before[post.wording]:
            for cascade, traits in shares_of(post, old).items():
                moves.leaving[cascade].append((member(post, traits), key, post))
    for key, post in transaction.held_posts(key for key in staying if key not in placement.placed).items():
        if (old := before[post.wording]) and (row := rows[post.wording]):
            _move(moves, key, post, shares_of(post, old), shares_of(post, row))
    later: dict[bytes, Shares] = {}  # the same for every post of a wording but its first
    for key, post in placement.placed.items():
        if post.wording in before and (row := rows[post.wording]):
            if (rank := placement.ranks.get(key) or post.rank) == row.first:
                shares = _first_shares(row)
            elif post.wording in later and not row.move:
                shares = later[post.wording]
            else:
                shares = later[post.wording] = shares_of(post, row)
            for cascade, traits in shares.items():
                moves.joining[cascade].append((member(post, traits, rank), key, post))
    return moves


def _move(moves: Moves, key: bytes, post: PostRow, old: Shares, new: Shares) -> None:
    for cascade, traits in old.items() - new.items():
        moves.leaving[cascade].append((member(post, traits), key, post))
        moves.went_to[cascade].update((new.keys() - old.keys() or new.keys()) - {cascade})
    for cascade, traits in new.items() - old.items():
        moves.joining[cascade].append((member(post, traits), key, post))


def _first_shares(row: WordingRow) -> Shares:
    """The first post is in every cascade that the wording has a passage of. It is at home in its longest link's."""
    shares = {root.cascade: IS_FIRST for root in row.roots} if row.roots else {}
    longest = None
    for link in row.links:
        filling = IS_FILLING if link.marks & FILLS_IN else 0
        shares[link.cascade] = shares.get(link.cascade, IS_FIRST) | filling | _disputing(link)
        if longest is None or link.end - link.start > longest.end - longest.start:
            longest = link
    if longest:
        shares[longest.cascade] |= IS_AT_HOME
    return shares


def _later_shares(row: WordingRow) -> Shares:
    shares: Shares = {}
    for part in whole_passages(row):
        shares[part.cascade] = shares.get(part.cascade, 0) | (_disputing(part) if type(part) is Link else 0)
    if cascade := home(row):
        shares[cascade] |= IS_AT_HOME
    return shares


def _disputing(link: Link) -> int:
    return IS_DISPUTING if link.marks & DISPUTING else 0


def _changed(placement: Placement) -> Iterator[tuple[bytes, WordingRow, WordingRow]]:
    """The wordings that were here and still are, with another first post or other passages."""
    rows = placement.transaction.wordings.rows
    for wording, old in placement.before.items():
        if old and (row := rows[wording]) and (old.first, old.links, old.roots) != (row.first, row.links, row.roots):
            yield wording, old, row


def _first_posts(placement: Placement) -> list[bytes]:
    return [rank_key(first) for _, old, row in _changed(placement) for first in {old.first, row.first}]


def _next_to_move(placement: Placement, tasks: list[Task]) -> list[bytes]:
    """The later posts of wordings whose cascades have changed, as many as this commit has time for."""
    transaction = placement.transaction
    moving = {task.owner for task in tasks if (row := transaction.wordings.get(task.owner)) and row.move}
    for wording, old, row in _changed(placement):
        if old.posts > 1 and not row.move and (shares := _later_shares(old)) != _later_shares(row):
            row.move = Move(shares, _later_shares(row))
            moving.add(wording)
    moves = {wording: move for wording in sorted(moving) if (move := placement.change(wording).move)}
    due = [Task(Chore.MOVE_POSTS, wording, place=move.through) for wording, move in moves.items()]
    pages = transaction.backlog.pages(due, transaction.wording_posts)
    for task, page in pages.items():
        row, move = transaction.wordings[task.owner], moves[task.owner]
        through = page[-1] if page else move.through
        if transaction.backlog.holds(task._replace(place=through)):
            row.move = Move(move.old, move.new, through)
        elif move.new != (shares := _later_shares(row)):  # they changed again on the way
            row.move = Move(move.new, shares)
            transaction.backlog.add(Task(Chore.MOVE_POSTS, task.owner))
        else:
            row.move = None
    return [member_key(entry) for page in pages.values() for entry in page]
