"""From ties between pairs to groups, in which every member has passed a test against the others."""

from collections import Counter
from itertools import count
from typing import NamedTuple

import numpy as np

from streamer.arrays import distinct
from streamer.compiled import Floats, Ints
from streamer.groups.bursts import Tests, against_groups
from streamer.groups.chance import NO_GROUP, Chance
from streamer.groups.crowds import REACHES, Crowds, firsts_of
from streamer.groups.surprise import least_discovery
from streamer.groups.ties import Ties

_TIES_PER_ACCOUNT = 8
_OPEN_ROUNDS = 3


class Membership(NamedTuple):
    """For each account, its group, and its surprise at each reach."""

    groups: Ints
    by_reach: Floats


def find_members(crowds: Crowds, chance: Chance, ties: Ties) -> Membership:
    """Accounts move to the group that they fit best. After the open rounds they can only leave, so this ends."""
    groups, rounds = _communities(ties, len(crowds.counts)), count(1)
    while True:
        is_open = next(rounds) <= _OPEN_ROUNDS
        tests = against_groups(crowds, chance, groups, with_outsiders=is_open)
        hypotheses = crowds.candidates * len(distinct(groups[groups != NO_GROUP]))
        found = _admitted(tests, hypotheses, len(groups))
        if is_open:
            found.groups[:] = _merged(tests, groups)[found.groups]
        is_alone = np.bincount(found.groups - NO_GROUP)[found.groups - NO_GROUP] == 1
        found.groups[is_alone] = NO_GROUP
        if np.array_equal(found.groups, groups):
            return found
        groups = found.groups


def _communities(ties: Ties, accounts: int) -> Ints:
    """Louvain, on each account's strongest ties."""
    import networkx

    ends, numbers = np.concatenate([ties.accounts, ties.partners]), np.tile(np.arange(len(ties.accounts)), 2)
    order = np.lexsort((numbers, -ties.surprises[numbers], ends))
    places = np.arange(len(ends)) - np.searchsorted(ends[order], ends[order])
    strong = distinct(numbers[order[places < _TIES_PER_ACCOUNT]])
    graph, groups = networkx.Graph(), np.full(accounts, NO_GROUP)
    columns = ties.accounts, ties.partners, ties.surprises
    graph.add_weighted_edges_from(zip(*(column[strong].tolist() for column in columns), strict=True))
    for number, members in enumerate(networkx.community.louvain_communities(graph, seed=0)):
        groups[list(members)] = number
    return groups


def _admitted(tests: Tests, hypotheses: int, accounts: int) -> Membership:
    surprises = tests.by_reach.max(axis=1)
    passed = np.flatnonzero(surprises >= least_discovery(surprises, hypotheses))
    passed = passed[np.argsort(-surprises[passed], kind="stable")]
    best = passed[firsts_of(tests.accounts[passed])]
    found = Membership(np.full(accounts, NO_GROUP), np.zeros((accounts, len(REACHES))))
    found.groups[tests.accounts[best]], found.by_reach[tests.accounts[best]] = tests.groups[best], tests.by_reach[best]
    return found


def _merged(tests: Tests, groups: Ints) -> Ints:
    """A new number for each group, and last for NO_GROUP. One joins another that its members fit half as well."""
    from networkx.utils import UnionFind

    fits: Counter[tuple[int, int]] = Counter()
    rows = zip(groups[tests.accounts].tolist(), tests.groups.tolist(), tests.by_reach.max(axis=1).tolist(), strict=True)
    for own, other, surprise in rows:
        if own != NO_GROUP:
            fits[own, other] += surprise
    joined, numbers = UnionFind(), np.append(np.arange(groups.max(initial=0) + 1), NO_GROUP)
    for (own, other), fit in fits.items():
        if 2 * fit >= fits[own, own] > 0:
            joined.union(own, other)
    for part in joined.to_sets():
        numbers[list(part)] = min(part)
    return numbers
