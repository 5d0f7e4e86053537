"""Works a store's groups out again, saves them, and announces the new ones."""

import time

from streamer.events import GroupEvent
from streamer.groups.activity import Activity, read_activity
from streamer.groups.evidence import Evidence
from streamer.groups.finder import find_groups
from streamer.groups.identity import identify, now_known
from streamer.groups.reading import Groups
from streamer.groups.storage import Refresh, Saved, version_of
from streamer.store.keys import as_numbers, author_digest
from streamer.store.store import Store
from streamer.times import SECOND

_ACCOUNTS_IN_EVENT = 100


def refresh_groups(store: Store, since: int | None = None) -> tuple[Groups, Activity]:
    """Also gives what it read. Safe in any number of processes: each new group is announced once."""
    version = version_of(store)
    activity = read_activity(store, since)
    found, saved = find_groups(activity), Saved(store)
    while True:
        last, known = saved.refresh(), saved.known()
        groups = identify(found, known)
        present = set(as_numbers(map(author_digest, activity.names)).tolist()) if known else set()
        refresh = Refresh((last.number if last else 0) + 1, round(time.time() * SECOND), version, since)
        events = _announcements(store, {name: evidence for name, evidence in groups.items() if name not in known})
        if saved.replace(refresh, groups, now_known(groups, known, present), events):
            return Groups(store, groups), activity


def _announcements(store: Store, new: dict[str, Evidence]) -> list[GroupEvent]:
    return [
        GroupEvent(
            event="group",
            event_id=f"group-{group.group_id}",
            at=group.last_at,
            group_id=group.group_id,
            size=group.accounts,
            accounts=group.authors[:_ACCOUNTS_IN_EVENT],
            signals=list(group.signals),
            observed=group.observed,
            expected=group.expected,
            first_at=group.first_at,
            example_ids=group.example_ids,
        )
        for group in Groups(store, new).listed()
    ]
