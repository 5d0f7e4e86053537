"""The method, from the posts to the groups."""

from streamer.groups.activity import Activity
from streamer.groups.chance import Chance
from streamer.groups.crowds import Crowds
from streamer.groups.evidence import Evidence, gather
from streamer.groups.membership import find_members
from streamer.groups.ties import find_ties


def find_groups(activity: Activity) -> list[Evidence]:
    # 1. Who else did the same thing at about the same time, and how likely was each of them to?
    crowds = Crowds(activity)
    if crowds.candidates < 2:
        return []
    chance = Chance(activity, crowds)
    # 2. Which pairs met more often than that explains?
    ties = find_ties(crowds, chance)
    if not len(ties.accounts):
        return []
    # 3. Sort those pairs into groups, and test every account against each group.
    members = find_members(crowds, chance, ties)
    # 4. Collect the posts behind each group.
    return list(gather(activity, crowds, chance, ties, members))
