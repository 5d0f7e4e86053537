"""Ties: pairs of accounts that act together more than chance."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from streamer.arrays import Flags, first_places, ranges, run_starts
from streamer.compiled import Floats, Ints
from streamer.groups.chance import Chance
from streamer.groups.crowds import LONGEST_REACH, Crowds, account_by_account, run_numbers, scrambled
from streamer.groups.surprise import least_discovery, surprises

# An action meets a few others only, so that a viral post is linear work. Its chance allows for the whole crowd, so
# a meeting that is missed can only make a pair seem less surprising.
_NEAREST = 12
_BESIDE_IN_SHUFFLE = 3

# In a group of hundreds no pair stands out, and yet most pairs have this much.
_HINT_CO_ACTIONS = 4
_HINT_SURPRISE = 3.0


class Ties(NamedTuple):
    """Those that are no discovery are only hints for a first guess at the groups."""

    accounts: Ints
    partners: Ints
    surprises: Floats
    co_actions: Ints
    signal_bits: Ints
    crowds: Floats
    """The smallest that they met in."""
    is_discovery: Flags


def find_ties(crowds: Crowds, chance: Chance) -> Ties:
    trials = {
        reach: np.bincount(crowds.accounts[around.others > 0], minlength=len(crowds.counts))
        for reach, around in crowds.around.items()
    }
    tested = [_tested(crowds, chance, trials, *_coincidences(crowds, *meetings)) for meetings in _meetings(crowds)]
    pairs = Ties(*map(np.concatenate, zip(*tested, strict=True)))
    least = least_discovery(pairs.surprises, crowds.candidates * (crowds.candidates - 1) // 2)
    pairs = pairs._replace(is_discovery=pairs.surprises >= least)
    kept = pairs.is_discovery | ((pairs.co_actions >= _HINT_CO_ACTIONS) & (pairs.surprises >= _HINT_SURPRISE))
    return Ties._make(column[kept] for column in pairs)


class _Line:
    """Some actions, by episode and in some order within it."""

    def __init__(self, crowds: Crowds, actions: Ints, width: int) -> None:
        self._actions = actions
        self._first, self._after = np.zeros((2, len(crowds.episodes)), np.int64)
        episodes, places = crowds.episodes[actions], np.arange(len(actions))
        self._first[actions] = np.maximum(places - width, np.searchsorted(episodes, episodes))
        self._after[actions] = np.minimum(places + width + 1, np.searchsorted(episodes, episodes, "right"))

    def neighbours(self, actions: Ints) -> tuple[Ints, Ints]:
        which, places = ranges(self._first[actions], self._after[actions])
        return actions[which], self._actions[places]


def _meetings(crowds: Crowds) -> Iterator[tuple[Ints, Ints]]:
    """Pairs of actions within the longest reach, the less active account's first."""
    actions = np.flatnonzero(crowds.counts[crowds.accounts] > 1)
    # In a crowd too large for the nearest to meet again, accounts also meet those beside them in one fixed shuffle.
    crowded = actions[crowds.around[LONGEST_REACH].others[actions] > 2 * _NEAREST]
    episodes = crowds.episodes[crowded]
    hours = (crowds.times[crowded] - crowds.times[crowds.starts[episodes]]) // LONGEST_REACH
    shuffled = crowded[np.lexsort((scrambled(crowds.accounts[crowded]), hours, episodes))]
    lines = _Line(crowds, actions, _NEAREST), _Line(crowds, shuffled, _BESIDE_IN_SHUFFLE)

    ranks = crowds.counts[crowds.accounts] << 32 | crowds.accounts
    for part in account_by_account(actions, crowds.accounts):
        own, others = map(np.concatenate, zip(*(line.neighbours(part) for line in lines), strict=True))
        wanted = (ranks[own] < ranks[others]) & (abs(crowds.times[own] - crowds.times[others]) <= LONGEST_REACH)
        yield own[wanted], others[wanted]


def _coincidences(crowds: Crowds, own: Ints, others: Ints) -> tuple[Ints, Ints]:
    """Two posts may share a link, a passage and hashtags, and are still one coincidence: that in the smallest crowd."""
    own, others = _repeated(crowds, own, others)
    order = np.argsort(crowds.around[LONGEST_REACH].others[own] << 32 | own)
    order = order[first_places((crowds.accounts[others] << 32 | crowds.posts[own])[order])]
    order = order[first_places((crowds.accounts[own] << 32 | crowds.posts[others])[order])]
    return _repeated(crowds, own[order], others[order])


def _repeated(crowds: Crowds, own: Ints, others: Ints) -> tuple[Ints, Ints]:
    """The meetings of those accounts that met more than once, pair by pair."""
    pairs = crowds.accounts[own] << 32 | crowds.accounts[others]
    order = np.argsort(pairs)
    counts = np.diff(run_starts(pairs[order]), append=len(pairs))
    order = order[np.repeat(counts > 1, counts)]
    return own[order], others[order]


def _tested(crowds: Crowds, chance: Chance, trials: dict[int, Ints], own: Ints, others: Ints) -> Ties:
    """Each action of the one account is a trial: is the other in its crowd?"""
    starts = run_starts(crowds.accounts[own] << 32 | crowds.accounts[others])
    pairs, accounts = run_numbers(starts, len(own)), crowds.accounts[own[starts]]
    gaps = abs(crowds.times[own] - crowds.times[others])
    shares, loyalties = chance.shares[others], np.maximum(chance.loyalties[own], chance.loyalties[others])
    best = np.zeros(len(starts))
    for reach, around in crowds.around.items():
        near = np.flatnonzero(gaps <= reach)
        places = around.others[own[near]]
        chances = np.maximum(places * shares[near], chance.followers_places(own[near], places, reach) * loyalties[near])
        best = np.maximum(best, surprises(pairs[near], chances, trials[reach][accounts]))
    signal_bits = np.bitwise_or.reduceat(crowds.signal_bits[crowds.episodes[own]], starts)
    smallest = np.minimum.reduceat(crowds.around[LONGEST_REACH].others[own], starts).astype(float)
    partners, co_actions = crowds.accounts[others[starts]], np.diff(starts, append=len(own))
    tested = Ties(accounts, partners, best, co_actions, signal_bits, smallest, np.zeros(len(best), bool))
    return Ties._make(column[best > 0] for column in tested)
