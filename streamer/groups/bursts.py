"""Bursts: runs of one group's actions on one thing, and each account tested against them."""

from typing import NamedTuple

import numpy as np

from streamer.arrays import distinct, ranges
from streamer.compiled import Floats, Ints
from streamer.groups.chance import NO_GROUP, Chance
from streamer.groups.crowds import REACHES, Crowds, firsts_of
from streamer.groups.surprise import surprises

_MOST_PLACES_PER_MEMBER = 30  # a few members in a viral crowd show nothing, and testing that crowd would be slow
_LOW_BITS = (1 << 32) - 1


class Bursts:
    """Members' actions by group, episode and time, cut wherever a pause is longer than the reach."""

    def __init__(self, crowds: Crowds, groups: Ints, reach: int) -> None:
        around, actions = crowds.around[reach], np.flatnonzero(groups[crowds.accounts] != NO_GROUP)
        self.actions = actions = np.sort(groups[crowds.accounts[actions]] << 32 | actions) & _LOW_BITS
        owners = groups[crowds.accounts[actions]]
        opens = np.diff(owners, prepend=NO_GROUP) != 0
        opens[1:] |= actions[1:] >= around.after[actions[:-1]]

        # For each burst, also those of one action.
        self.starts = np.flatnonzero(opens)
        self.sizes = np.diff(self.starts, append=len(actions))
        self.groups, self.openers = owners[self.starts], actions[self.starts]
        self.first, self.after = around.first[self.openers], around.after[actions[self.starts + self.sizes - 1]]
        """Everyone's actions within reach of it."""


class Tests(NamedTuple):
    """Accounts against groups. An account is never tested against its own actions."""

    accounts: Ints
    groups: Ints
    by_reach: Floats
    """The surprise, in a column for each reach."""


class _Visits(NamedTuple):
    """Each time that an account was in a burst of other accounts."""

    tests: Ints
    chances: Floats
    fellows: Ints
    """How many members were there besides."""


def against_groups(crowds: Crowds, chance: Chance, groups: Ints, *, with_outsiders: bool) -> Tests:
    tastes, columns = chance.tastes(groups), []
    for reach in REACHES:
        bursts = Bursts(crowds, groups, reach)
        places = bursts.after - bursts.first
        trials = np.flatnonzero((places > 1) & (places <= bursts.sizes * _MOST_PLACES_PER_MEMBER))
        visits = _visits(crowds, chance, groups, tastes, reach, bursts, trials, with_outsiders)
        tests = distinct(visits.tests)
        numbers, tested = np.searchsorted(tests, visits.tests), tests & _LOW_BITS
        all_trials = np.bincount(bursts.groups[trials], minlength=len(tastes))
        joint_trials = np.bincount(bursts.groups[trials[bursts.sizes[trials] > 1]], minlength=len(tastes))
        joint = visits.fellows > 1
        with_several = surprises(numbers[joint], visits.chances[joint], joint_trials[tested])
        # One member may be all that ties an account to the group, so this pays for the choice of that partner.
        with_any = surprises(numbers, visits.chances, all_trials[tested]) - np.log(max(crowds.candidates, 1))
        best = np.maximum(with_several, with_any)
        columns.append((tests[best > 0], best[best > 0]))
    tests = distinct(np.concatenate([some for some, _ in columns]))
    by_reach = np.zeros((len(tests), len(REACHES)))
    for column, (some, best) in enumerate(columns):
        by_reach[np.searchsorted(tests, some), column] = best
    return Tests(tests >> 32, tests & _LOW_BITS, by_reach)


def _visits(
    crowds: Crowds,
    chance: Chance,
    groups: Ints,
    tastes: Floats,
    reach: int,
    bursts: Bursts,
    trials: Ints,
    with_outsiders: bool,
) -> _Visits:
    which, actions = ranges(bursts.first[trials], bursts.after[trials])
    visited = trials[which]
    is_member = groups[crowds.accounts[actions]] == bursts.groups[visited]
    fellows = bursts.sizes[visited] - is_member
    wanted = (fellows > 0) & (is_member | with_outsiders)
    visited, actions, fellows = visited[wanted], actions[wanted], fellows[wanted]

    owners, places = bursts.groups[visited], (bursts.after - bursts.first)[visited]
    as_active = (places - fellows) * chance.shares[actions]
    as_follower = chance.followers_places(actions, places - 1, reach) * np.maximum(
        chance.loyalties[actions], tastes[owners]
    )
    chances = np.maximum(as_active, as_follower)
    order = np.lexsort((-fellows, chances))
    once = order[firsts_of((owners << 32 | crowds.posts[actions])[order])]  # a post with several things counts once
    return _Visits(crowds.accounts[actions[once]] << 32 | owners[once], chances[once], fellows[once])
