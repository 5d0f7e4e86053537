"""Each action among the others on the same thing at about the same time."""

from typing import NamedTuple

import numpy as np

from streamer.arrays import Flags, first_places, run_starts
from streamer.compiled import Floats, Ints
from streamer.groups.activity import Activity
from streamer.times import DAY, HOUR, MINUTE, SECOND

LONGEST_REACH = HOUR
REACHES = 10 * SECOND, MINUTE, 10 * MINUTE, LONGEST_REACH
"""Every test is made at each of these distances in time, and pays for having had the choice."""

ROUND_TIME = 15 * MINUTE
"""Times that are given only to the hour or the day are multiples of this, in any zone."""

LOW_BITS = (1 << 32) - 1
"""Two numbers that sort or compare together are packed as `one << 32 | other`."""

_ACTIONS_AT_ONCE = 20_000


class Around(NamedTuple):
    """For each action, the actions on its thing within one reach: from `first`, up to but not including `after`."""

    first: Ints
    after: Ints
    others: Ints


class Crowds:
    """Actions by episode, then by time. An episode is the use of one thing with no pause of over an hour.

    Only an account's first action in an episode is here, and only episodes of two accounts or more.
    """

    def __init__(self, activity: Activity) -> None:
        self.by_thing = _by_thing(activity)
        # For each action, and then for each episode.
        self.actions, self.episodes, self.signal_bits = _without_twins(activity, *_episodes(activity, *self.by_thing))
        self.posts = activity.posts[self.actions]
        self.accounts, self.times = activity.accounts[self.posts], activity.times[self.posts]
        self.has_several = np.bincount(self.posts)[self.posts] > 1
        """Whether its post is in another episode too."""
        self.around = {reach: around(self.episodes, self.times, reach) for reach in REACHES}

        self.starts = run_starts(self.episodes)
        self.sizes = np.diff(self.starts, append=len(self.actions))
        self.ticks = np.gcd(np.gcd.reduceat(self.times, self.starts), DAY)
        """How finely an episode's times seem to be given: to the second, the minute, the day."""

        self.counts = np.bincount(self.accounts, minlength=len(activity.names))
        """Each account's actions."""
        self.candidates = int((self.counts > 1).sum())
        """How many accounts could have two coincidences."""


def _by_thing(activity: Activity) -> tuple[Ints, Ints]:
    """The actions that have a time of day, in order of thing and time, and their things as small numbers."""
    things = np.unique(activity.things ^ activity.signals, return_inverse=True)[1]
    actions = np.argsort(things << 32 | activity.posts)
    actions = actions[~_has_date_only(activity.times)[activity.posts[actions]]]
    return actions, things[actions]


def around(things: Ints, times: Ints, reach: int) -> Around:
    """Of actions in order of thing and time."""
    # Longer pauses, and the steps between things, shrink to just over the reach: then one search serves all things.
    steps = np.minimum(np.diff(times, prepend=times[:1]), reach + 1)
    steps[run_starts(things)] = reach + 1
    line = np.cumsum(steps)
    first, after = np.searchsorted(line, line - reach), np.searchsorted(line, line + reach, "right")
    return Around(first, after, after - first - 1)


def account_by_account(actions: Ints, accounts: Ints) -> list[Ints]:
    """These actions in parts that are small enough to pair up, with all of an account's in the same part."""
    actions = actions[np.argsort(accounts[actions], kind="stable")]
    starts = run_starts(accounts[actions])
    return np.split(actions, starts[run_starts(starts // _ACTIONS_AT_ONCE)][1:])


def run_numbers(starts: Ints, length: int) -> Ints:
    """For each place, the number of the run that it is in."""
    return np.repeat(np.arange(len(starts)), np.diff(starts, append=length))


def medians(values: Floats, owners: Ints, count: int) -> Floats:
    """Each owner's, or 0 where it has no values. Of two in the middle, the higher."""
    sizes = np.bincount(owners, minlength=count)
    ordered = np.append(values[np.lexsort((values, owners))], 0)
    return ordered[np.where(sizes, np.cumsum(sizes) - (sizes + 1) // 2, -1)]


def scrambled(numbers: Ints) -> Ints:
    """Numbers that look random, and are the same in every run."""
    for factor in 0x2545F4914F6CDD1D, 0x632BE59BD9B4E019:
        numbers = (numbers + 1) * factor
        numbers ^= numbers >> 32 & LOW_BITS
    return numbers


def _has_date_only(times: Ints) -> Flags:
    """Midnight, in whichever zone, shows as a round time that holds most of the posts of its day."""
    rounds = np.flatnonzero(times % ROUND_TIME == 0)

    def posts_within(reach: int) -> Ints:
        return np.searchsorted(times, times[rounds] + reach, "right") - np.searchsorted(times, times[rounds] - reach)

    is_date = np.zeros(len(times), bool)
    is_date[rounds] = 2 * posts_within(0) > posts_within(DAY // 2)
    return is_date


def _episodes(activity: Activity, actions: Ints, things: Ints) -> tuple[Ints, Ints]:
    posts = activity.posts[actions]
    times = activity.times[posts]
    episodes = np.cumsum((np.diff(things, prepend=-1) != 0) | (np.diff(times, prepend=times[:1]) > LONGEST_REACH))
    firsts = first_places(episodes << 32 | activity.accounts[posts])
    shared = firsts[np.bincount(episodes[firsts])[episodes[firsts]] > 1]
    return actions[shared], episodes[shared]


def _without_twins(activity: Activity, actions: Ints, episodes: Ints) -> tuple[Ints, Ints, Ints]:
    """Episodes of the very same posts are one, as where a pasted text has a link, with a bit for each signal.

    They are numbered by their posts, since a thing's own number may depend on ids.
    """
    starts = run_starts(episodes)
    episodes, signals = run_numbers(starts, len(actions)), activity.signals[actions[starts]]
    contents = np.add.reduceat(scrambled(activity.posts[actions]), starts)
    order = np.lexsort((activity.sources[actions[starts]], signals, contents))
    firsts = run_starts(contents[order])
    numbers = np.full(len(starts), -1)
    numbers[order[firsts]] = np.arange(len(firsts))
    kept = np.flatnonzero(numbers[episodes] >= 0)
    kept = kept[np.argsort(numbers[episodes[kept]], kind="stable")]
    return actions[kept], numbers[episodes[kept]], np.bitwise_or.reduceat(1 << signals[order], firsts)
