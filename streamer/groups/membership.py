"""From ties between pairs to groups, in which every member has passed a test against the others."""

from collections import Counter
from itertools import count
from math import comb
from typing import NamedTuple

import numpy as np

from streamer.arrays import distinct, first_places
from streamer.compiled import Floats, Ints
from streamer.groups.bursts import Tests, against_groups
from streamer.groups.chance import NO_GROUP, Chance
from streamer.groups.crowds import REACHES, Crowds, medians
from streamer.groups.surprise import FALSE_DISCOVERY_RATE, least_discovery
from streamer.groups.ties import Ties

_TIES_PER_ACCOUNT = 8
_OPEN_ROUNDS = 5


class Membership(NamedTuple):
    """For each account, its group, and its surprise at each reach."""

    groups: Ints
    by_reach: Floats


def find_members(crowds: Crowds, chance: Chance, ties: Ties) -> Membership:
    """Accounts move to the group that they fit best. After the open rounds they can only leave, so this ends."""
    groups = _communities(ties, len(crowds.counts))
    # The pieces of a large group may pass no test until they are joined.
    groups = _merged(against_groups(crowds, chance, groups), groups)[groups]
    tests = against_groups(crowds, chance, groups)
    for turn in count():
        hypotheses = crowds.candidates * len(distinct(groups[groups != NO_GROUP]))
        if turn < _OPEN_ROUNDS:
            found = _admitted(tests, hypotheses, len(groups))
            found.groups[:] = _merged(tests, groups)[found.groups]
        else:
            found = _admitted(tests.only(groups[tests.accounts] == tests.groups), hypotheses, len(groups))
        is_alone = np.bincount(found.groups - NO_GROUP)[found.groups - NO_GROUP] == 1
        found.groups[is_alone] = NO_GROUP
        if not (moved := found.groups != groups).any():
            break
        changed, groups = np.union1d(groups[moved], found.groups[moved]), found.groups
        retested = against_groups(crowds, chance, np.where(np.isin(groups, changed), groups, NO_GROUP))
        tests = tests.only(~np.isin(tests.groups, changed)).followed_by(retested)
    found.groups[~np.isin(groups, _beyond_luck(found, ties, crowds.candidates))] = NO_GROUP
    return found


def _communities(ties: Ties, accounts: int) -> Ints:
    """A first guess: Louvain, on each account's strongest ties."""
    from networkx import Graph
    from networkx.algorithms.community import louvain_communities

    ends, numbers = np.concatenate([ties.accounts, ties.partners]), np.tile(np.arange(len(ties.accounts)), 2)
    order = np.lexsort((numbers, -ties.surprises[numbers], ends))
    places = np.arange(len(ends)) - np.searchsorted(ends[order], ends[order])
    strong = distinct(numbers[order[places < _TIES_PER_ACCOUNT]])
    graph, columns = Graph(), (ties.accounts, ties.partners, ties.surprises)
    graph.add_weighted_edges_from(zip(*(column[strong].tolist() for column in columns), strict=True))

    communities = [sorted(members) for members in louvain_communities(graph, seed=0)]
    groups = _numbered(communities, accounts)

    # In a large graph Louvain joins small groups at the slightest tie, so each is tried again by itself.
    inner_ties = Counter(groups[ties.accounts[groups[ties.accounts] == groups[ties.partners]]].tolist())
    crowds, parts = medians(ties.crowds[numbers], ends, accounts), []
    for number, members in enumerate(communities):
        is_dense = inner_ties[number] > comb(len(members), 2) / 2
        is_piece_of_a_larger = np.median(crowds[members]) > 2 * len(members)
        if is_dense or is_piece_of_a_larger:
            parts.append(members)
        else:
            parts += map(list, louvain_communities(graph.subgraph(members).copy(), seed=0))
    return _numbered(parts, accounts)


def _numbered(parts: list[list[int]], accounts: int) -> Ints:
    groups = np.full(accounts, NO_GROUP)
    for number, members in enumerate(parts):
        groups[members] = number
    return groups


def _admitted(tests: Tests, hypotheses: int, accounts: int) -> Membership:
    surprises = tests.by_reach.max(axis=1)
    passed = np.flatnonzero(surprises >= least_discovery(surprises, hypotheses))
    passed = passed[np.lexsort((tests.groups[passed], -surprises[passed]))]
    best = passed[first_places(tests.accounts[passed])]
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
    best_others = {own: other for (own, other), _ in reversed(fits.most_common()) if own != other}
    for own, other in best_others.items():
        if 2 * fits[own, other] >= fits[own, own] > 0:
            joined.union(own, other)
    for part in joined.to_sets():
        numbers[list(part)] = min(part)
    return numbers


def _beyond_luck(found: Membership, ties: Ties, candidates: int) -> Ints:
    """The groups whose core is no lucky pick, for members that were picked to fit can vouch for each other.

    Either two members are a discovery among all pairs, or the median member is more surprising than the luckiest pair.
    """
    groups, members = found.groups, np.flatnonzero(found.groups != NO_GROUP)
    typical = medians(found.by_reach[members].max(axis=1), groups[members], groups.max(initial=0) + 1)
    inner = ties.is_discovery & (groups[ties.accounts] == groups[ties.partners])
    return np.union1d(
        groups[ties.accounts[inner]], np.flatnonzero(typical >= np.log(candidates**2 / FALSE_DISCOVERY_RATE))
    )
