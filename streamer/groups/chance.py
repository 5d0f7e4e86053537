"""The null model: every post keeps its time and its content, and only who wrote it is left to chance.

docs/groups.md states it in words.
"""

from typing import NamedTuple

import numpy as np

from streamer.arrays import Flags, first_places, run_starts
from streamer.compiled import Floats, Ints
from streamer.groups.activity import Activity
from streamer.groups.crowds import LONGEST_REACH, LOW_BITS, ROUND_TIME, Crowds, around, medians
from streamer.times import DAY, HOUR, MINUTE

NO_GROUP = -1

_WEEK = 7 * DAY
_FOLLOWERS_SPREAD = 20 * MINUTE  # followers are taken to keep no better time than this
_LOCKSTEP = 2 * MINUTE
_LOCKSTEP_SHARE = 2 / 3  # of all the pairs of members that use one thing
_FAR_APART = 2 * HOUR  # past the longest reach, so that a slow group's stragglers are not taken for a shared taste


class _FirstUses(NamedTuple):
    """Each account's first use of each thing, by thing and time."""

    things: Ints
    times: Ints
    accounts: Ints
    far_others: Ints


class Habits(NamedTuple):
    """A taste is a member's share of those who use a thing hours before or after another member.

    It is high among accounts that like the same things, and next to nothing among those that act on a cue.
    """

    own_tastes: Floats
    """For each account, within its group."""
    tastes: Floats
    """For each group, its median member's: a few fans in a team do not make it a fan club."""
    in_lockstep: Flags
    """For each group, whether its timing is closer than following a source explains."""


class Chance:
    """Three innocent reasons to be in a crowd: an account is active, it follows the source, it likes such things."""

    def __init__(self, activity: Activity, crowds: Crowds) -> None:
        self._is_repost, self._crowds, times = activity.is_repost, crowds, activity.times
        self._weeks = np.searchsorted(times, times - _WEEK // 2), np.searchsorted(times, times + _WEEK // 2, "right")
        self._everyones_posts = self._posts_in_week(activity.is_repost)
        self._first_uses = _first_uses(activity, *crowds.by_thing)
        self.shares = self.shares_of(activity.accounts)[crowds.posts]
        """For each action, its account's share of the posts of that week."""
        self.loyalties = _loyalties(activity, crowds)
        """For each action, the share that its account is likely to have in another thing from that source."""

    def shares_of(self, owners: Ints) -> Floats:
        """For each post, its owner's share of the reposts, or of the other posts, in the week around it."""
        shares: Floats = self._posts_in_week(2 * owners + self._is_repost) / self._everyones_posts
        return shares

    def _posts_in_week(self, kinds: Ints) -> Ints:
        line = np.sort(kinds << 32 | np.arange(len(kinds)))
        posts, counts = line & LOW_BITS, np.empty_like(line)
        first, after = (np.searchsorted(line, line - posts + bounds[posts]) for bounds in self._weeks)
        counts[posts] = after - first
        return counts

    def followers_places(self, actions: Ints, places: Ints, reach: int) -> Floats:
        """How many of these places within reach of each action would be there if nobody had given a cue."""
        episodes = self._crowds.episodes[actions]
        span = 2 * reach + self._crowds.ticks[episodes]
        unprompted: Floats = self._crowds.sizes[episodes] * (span / _FOLLOWERS_SPREAD)
        return np.minimum(places, unprompted)

    def habits(self, groups: Ints) -> Habits:
        things, times, accounts, far_others = self._first_uses
        uses = np.flatnonzero(groups[accounts] != NO_GROUP)
        uses = uses[np.argsort(groups[accounts[uses]], kind="stable")]
        accounts, times, count = accounts[uses], times[uses], groups.max(initial=0) + 1
        owners = groups[accounts]
        things = owners << 32 | things[uses]
        close, near = (around(things, times, reach).others for reach in (_LOCKSTEP, LONGEST_REACH))
        close, far = close * (times % ROUND_TIME != 0), _far_others(things, times)

        far_shares = np.bincount(accounts, (near > 0) * far / np.maximum(far_others[uses], 1), len(groups))
        fellows = np.bincount(groups - NO_GROUP)[groups - NO_GROUP] - 1
        own = far_shares / np.maximum(np.bincount(accounts, near > 0, len(groups)) * fellows, 1)
        members = np.flatnonzero(groups != NO_GROUP)
        in_lockstep = np.bincount(owners, close, count) > _LOCKSTEP_SHARE * np.bincount(owners, near + far, count)
        return Habits(own, medians(own[members], groups[members], count), in_lockstep)


def _loyalties(activity: Activity, crowds: Crowds) -> Floats:
    """An account's other actions on the source, plus the rate at which accounts come back, as a share of all."""
    sources = np.unique(activity.sources[crowds.actions] ^ activity.signals[crowds.actions], return_inverse=True)[1]
    _, pairs, counts = np.unique(sources << 32 | crowds.accounts, return_inverse=True, return_counts=True)
    others, totals = counts[pairs] - 1, np.bincount(sources)[sources]
    return (others + np.bincount(sources, others > 0)[sources] / totals) / totals


def _first_uses(activity: Activity, actions: Ints, things: Ints) -> _FirstUses:
    posts = activity.posts[actions]
    firsts = first_places(things << 32 | activity.accounts[posts])
    things, posts = things[firsts], posts[firsts]
    times = activity.times[posts]
    return _FirstUses(things, times, activity.accounts[posts], _far_others(things, times))


def _far_others(things: Ints, times: Ints) -> Ints:
    sizes = np.diff(run_starts(things), append=len(things))
    others: Ints = np.repeat(sizes, sizes) - 1
    return others - around(things, times, _FAR_APART).others
