"""Bursts: runs of one group's actions on one thing, and each account tested against them."""

from typing import NamedTuple

import numpy as np

from streamer.arrays import Flags, distinct, first_places, ranges
from streamer.compiled import Floats, Ints
from streamer.groups.chance import NO_GROUP, Chance, Habits
from streamer.groups.crowds import LOW_BITS, REACHES, Crowds
from streamer.groups.surprise import surprises

_MOST_PLACES_PER_MEMBER = 60  # a few members in a viral crowd show nothing, and testing that crowd would be slow
_QUORUM = 0.3  # of a group's usual burst: fewer members are friends meeting, and not the group acting


class Bursts:
    """Members' actions by group, episode and time, cut wherever a pause is longer than the reach."""

    def __init__(self, crowds: Crowds, groups: Ints, reach: int) -> None:
        around, actions = crowds.around[reach], np.flatnonzero(groups[crowds.accounts] != NO_GROUP)
        actions = actions[around.others[actions] > 0]
        self.actions = actions = np.sort(groups[crowds.accounts[actions]] << 32 | actions) & LOW_BITS
        owners = groups[crowds.accounts[actions]]
        opens = np.diff(owners, prepend=NO_GROUP) != 0
        opens[1:] |= actions[1:] >= around.after[actions[:-1]]

        # For each burst, also where a member had only outsiders around it.
        self.starts = np.flatnonzero(opens)
        self.sizes = np.diff(self.starts, append=len(actions))
        self.groups, self.openers = owners[self.starts], actions[self.starts]
        self.first, self.after = around.first[self.openers], around.after[actions[self.starts + self.sizes - 1]]
        self.places = self.after - self.first
        """Everyone's actions within reach of it: from `first`, up to but not including `after`."""


class Tests(NamedTuple):
    """Accounts against groups. An account is never tested against its own actions."""

    accounts: Ints
    groups: Ints
    by_reach: Floats
    """The surprise, in a column for each reach."""

    def only(self, kept: Flags) -> "Tests":
        return Tests(self.accounts[kept], self.groups[kept], self.by_reach[kept])

    def followed_by(self, more: "Tests") -> "Tests":
        return Tests._make(np.concatenate(columns) for columns in zip(self, more, strict=True))


class _Visits(NamedTuple):
    """Each time that an account was in a burst of other accounts."""

    tests: Ints
    chances: Floats
    fellows: Ints
    """How many members were there besides."""


def against_groups(crowds: Crowds, chance: Chance, groups: Ints) -> Tests:
    """A group's tests depend on no other group."""
    habits = chance.habits(groups)
    columns = [_at_reach(crowds, chance, groups, habits, reach) for reach in REACHES]
    tests = distinct(np.concatenate([some for some, _ in columns]))
    by_reach = np.zeros((len(tests), len(REACHES)))
    for column, (some, found) in enumerate(columns):
        by_reach[np.searchsorted(tests, some), column] = found
    return Tests(tests >> 32, tests & LOW_BITS, by_reach)


def _at_reach(crowds: Crowds, chance: Chance, groups: Ints, habits: Habits, reach: int) -> tuple[Ints, Floats]:
    """Each of a group's bursts is a trial: is the account in it?"""
    bursts, count = Bursts(crowds, groups, reach), len(habits.tastes)
    trials = np.flatnonzero(bursts.places <= bursts.sizes * _MOST_PLACES_PER_MEMBER)
    sizes, owners = bursts.sizes[trials], bursts.groups[trials]
    usual = np.bincount(owners, sizes * (sizes - 1), count) / np.maximum(np.bincount(owners, sizes - 1, count), 1)
    quorums = np.maximum(2, usual * _QUORUM)

    visits = _visits(crowds, chance, groups, habits, reach, bursts, trials[sizes > 1], quorums)
    tests, numbers = np.unique(visits.tests, return_inverse=True)
    tested, is_quorate = tests & LOW_BITS, visits.fellows >= quorums[visits.tests & LOW_BITS]
    quorate_trials = np.bincount(owners[sizes >= quorums[owners]], minlength=count)
    with_group = surprises(numbers[is_quorate], visits.chances[is_quorate], quorate_trials[tested])
    # One partner may be all that ties a member to the group, so this pays for the choice of that partner.
    all_trials, choice = np.bincount(owners, minlength=count), np.log(crowds.candidates)
    best = np.maximum(with_group, surprises(numbers, visits.chances, all_trials[tested]) - choice)
    return tests[best > 0], best[best > 0]


def _visits(
    crowds: Crowds,
    chance: Chance,
    groups: Ints,
    habits: Habits,
    reach: int,
    bursts: Bursts,
    chosen: Ints,
    quorums: Floats,
) -> _Visits:
    which, actions = ranges(bursts.first[chosen], bursts.after[chosen])
    visited, accounts = chosen[which], crowds.accounts[actions]
    owners = bursts.groups[visited]
    is_member = groups[accounts] == owners
    wanted = is_member | (bursts.sizes[visited] >= quorums[owners])
    visited, actions, accounts, owners, is_member = (
        one[wanted] for one in (visited, actions, accounts, owners, is_member)
    )

    places, fellows = bursts.places[visited], bursts.sizes[visited] - is_member
    as_active = (places - fellows) * chance.shares[actions]
    tastes = np.maximum(habits.tastes[owners], habits.own_tastes[accounts] * is_member)
    loyalties = np.where(habits.in_lockstep[owners], 0, chance.loyalties[actions])
    as_follower = chance.followers_places(actions, places - 1, reach) * np.maximum(loyalties, tastes)
    chances = np.maximum(as_active, as_follower)

    # A post with several things counts once, where it is least likely.
    repeated, is_once = np.flatnonzero(crowds.has_several[actions]), ~crowds.has_several[actions]
    repeated = repeated[np.lexsort((-fellows[repeated], chances[repeated]))]
    is_once[repeated[first_places(owners[repeated] << 32 | crowds.posts[actions[repeated]])]] = True
    return _Visits((accounts << 32 | owners)[is_once], chances[is_once], fellows[is_once])
