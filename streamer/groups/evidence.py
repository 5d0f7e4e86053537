"""What stands behind a group. It names posts and accounts by their keys alone, so a deletion needs no rewriting."""

from collections.abc import Iterator
from math import log
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamer.arrays import first_places, ranges, run_starts
from streamer.compiled import Floats, Ints
from streamer.groups.activity import Activity
from streamer.groups.bursts import Bursts
from streamer.groups.chance import NO_GROUP, Chance
from streamer.groups.crowds import REACHES, Crowds, run_numbers
from streamer.groups.membership import Membership
from streamer.groups.ties import Ties
from streamer.store.keys import as_numbers, author_digest

Records = NDArray[np.void]

MEMBER = np.dtype([("account", "<i8"), ("surprise", "<f4")])
POST = np.dtype([("key", "<i8"), ("time", "<i8"), ("member", "<i4"), ("burst", "<i4")])
BURST = np.dtype([("thing", "<i8"), ("signal_bits", "u1"), ("crowd", "<i4")])
TIE = np.dtype(
    [("member", "<i4"), ("partner", "<i4"), ("surprise", "<f4"), ("co_actions", "<i4"), ("signal_bits", "u1")]
)


class Evidence(NamedTuple):
    """Surprises here are powers of ten, as users read them."""

    reach: int
    expected: float
    members: Records
    """Those with most posts first."""
    posts: Records
    """By burst, then by time."""
    bursts: Records
    """The least likely first. `crowd` counts everyone within reach of the burst, members too."""
    ties: Records


def gather(activity: Activity, crowds: Crowds, chance: Chance, ties: Ties, found: Membership) -> Iterator[Evidence]:
    reaches, ties_of = _reaches(found), _inner_ties(ties, found.groups)
    groups_shares = chance.shares_of(found.groups[activity.accounts] - NO_GROUP)
    for column, reach in enumerate(REACHES):
        groups = np.where(reaches[found.groups] == column, found.groups, NO_GROUP)
        bursts = Bursts(crowds, groups, reach)
        shares = groups_shares[crowds.posts[bursts.openers]]
        for numbers in np.split(np.arange(len(bursts.groups)), run_starts(bursts.groups))[1:]:
            actions, held_by, held = _telling(crowds, bursts, numbers, shares[numbers])
            accounts, members, counts = np.unique(crowds.accounts[actions], return_inverse=True, return_counts=True)
            if not len(accounts):
                continue
            order = np.argsort(-counts, kind="stable")
            accounts, members = accounts[order], np.argsort(order)[members]
            keys = as_numbers(author_digest(activity.names[account]) for account in accounts.tolist())
            openers = bursts.openers[held]
            yield Evidence(
                reach,
                _expected(crowds, bursts, numbers, shares[numbers], len(accounts)),
                _records(MEMBER, keys, found.by_reach[accounts].max(axis=1) / log(10)),
                _records(POST, activity.keys[crowds.posts[actions]], crowds.times[actions], members, held_by),
                _records(
                    BURST,
                    activity.things[crowds.actions[openers]],
                    crowds.signal_bits[crowds.episodes[openers]],
                    bursts.places[held],
                ),
                _ties_among(ties, ties_of.get(int(bursts.groups[numbers[0]]), []), accounts),
            )


def _reaches(found: Membership) -> Ints:
    """For each group, the reach that shows it best, widened until it shows every member. The last is NO_GROUP's."""
    count = found.groups.max(initial=0) + 2
    totals, narrowest = np.zeros((count, len(REACHES))), np.zeros(count, np.int64)
    np.add.at(totals, found.groups, found.by_reach)
    np.maximum.at(narrowest, found.groups, (found.by_reach > 0).argmax(axis=1))
    best: Ints = totals.argmax(axis=1)
    return np.maximum(best, narrowest)


def _telling(crowds: Crowds, bursts: Bursts, numbers: Ints, shares: Floats) -> tuple[Ints, Ints, Ints]:
    """One group's actions in bursts of two or more, the place of the burst of each, and those bursts.

    A post that is in several bursts stays in the least likely.
    """
    sizes, places = bursts.sizes[numbers], bursts.places[numbers]
    unlikeliness = (sizes - 1) * np.log(sizes / (places * shares))
    ranked = numbers[np.argsort(-unlikeliness, kind="stable")]
    ranked = ranked[bursts.sizes[ranked] > 1]
    which, at = ranges(bursts.starts[ranked], bursts.starts[ranked] + bursts.sizes[ranked])
    once = first_places(crowds.posts[bursts.actions[at]])
    once = once[np.bincount(which[once])[which[once]] > 1]
    starts = run_starts(which[once])
    return bursts.actions[at[once]], run_numbers(starts, len(once)), ranked[which[once[starts]]]


def _expected(crowds: Crowds, bursts: Bursts, numbers: Ints, shares: Floats, members: int) -> float:
    """How many places within reach after a member's action would be another member's, by activity alone."""
    openers = bursts.openers[numbers]
    expected = (bursts.after[numbers] - openers - 1) * shares * (1 - 1 / members)
    order = np.argsort(-expected)
    return float(expected[order[first_places(crowds.posts[openers[order]])]].sum())


def _inner_ties(ties: Ties, groups: Ints) -> dict[int, list[int]]:
    inner: dict[int, list[int]] = {}
    for tie in np.flatnonzero(groups[ties.accounts] == groups[ties.partners]).tolist():
        inner.setdefault(int(groups[ties.accounts[tie]]), []).append(tie)
    return inner


def _ties_among(ties: Ties, numbers: list[int], accounts: Ints) -> Records:
    members = {account: member for member, account in enumerate(accounts.tolist())}
    columns = ties.accounts, ties.partners, ties.surprises, ties.co_actions, ties.signal_bits
    rows = [
        (members[one], members[other], surprise / log(10), co_actions, bits)
        for one, other, surprise, co_actions, bits in zip(
            *(column[numbers].tolist() for column in columns), strict=True
        )
        if one in members and other in members
    ]
    return np.array(rows, TIE)


def _records(shape: np.dtype[np.void], *columns: NDArray[Any]) -> Records:
    return np.asarray(np.rec.fromarrays(columns, dtype=shape)).view(shape)
