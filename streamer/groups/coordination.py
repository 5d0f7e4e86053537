"""All that a study shows of accounts acting together, from one reading of the store."""

from typing import NamedTuple

from streamer.copies.settings import CoordinationSettings
from streamer.groups.activity import read_activity
from streamer.groups.finder import find_groups
from streamer.groups.identity import identify
from streamer.groups.network import Networks, networks_of
from streamer.groups.reading import Groups
from streamer.groups.refresh import refresh_groups
from streamer.groups.storage import Saved
from streamer.store.store import Store


class Coordination(NamedTuple):
    groups: Groups
    networks: Networks


def find_coordination(
    store: Store, settings: CoordinationSettings | None = None, *, since: int | None = None, until: int | None = None
) -> Coordination:
    """The groups of the whole store are saved in it. Those of a range of time only borrow their ids."""
    if since is None and until is None:
        groups, activity = refresh_groups(store)
    else:
        activity = read_activity(store, since, until)
        groups = Groups(store, identify(find_groups(activity), Saved(store).known()))
    return Coordination(groups, networks_of(store, activity, settings or CoordinationSettings()))
