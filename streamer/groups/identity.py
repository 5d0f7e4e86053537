"""Ids that last: a group keeps the id of the earlier one that it shares most accounts with."""

from collections import Counter
from collections.abc import Mapping, Set
from itertools import count

from msgspec import Struct

from streamer.groups.evidence import Evidence
from streamer.store.keys import digest
from streamer.times import DAY


class Known(Struct, array_like=True):
    """An id's accounts when it was last found. It is kept while it is not, so that a group that returns is not new."""

    accounts: list[int]
    successor: str | None = None
    """The group that has most of those accounts now, if it is another."""


def identify(found: list[Evidence], known: Mapping[str, Known]) -> dict[str, Evidence]:
    """An id passes on where at least half of the smaller group, and two accounts, are in both."""
    overlaps = _overlaps([evidence.members["account"].tolist() for evidence in found], known)
    named: dict[int, str] = {}
    taken: set[str] = set()
    for (number, group_id), shared in sorted(overlaps.items(), key=lambda item: (-item[1], *item[0])):
        smaller = min(len(found[number].members), len(known[group_id].accounts))
        if shared >= max(2, smaller / 2) and number not in named and group_id not in taken:
            named[number] = group_id
            taken.add(group_id)
    return {named.get(number) or _new_id(evidence, known): evidence for number, evidence in enumerate(found)}


def now_known(groups: Mapping[str, Evidence], known: Mapping[str, Known], present: Set[int]) -> dict[str, Known]:
    """`present` are the accounts that have a post."""
    current = {group_id: Known(sorted(evidence.members["account"].tolist())) for group_id, evidence in groups.items()}
    remains = {
        name: [one for one in old.accounts if one in present] for name, old in known.items() if name not in groups
    }
    dormant = {name: Known(accounts) for name, accounts in remains.items() if len(accounts) > 1}
    ids = list(current)
    for (number, name), shared in _overlaps([one.accounts for one in current.values()], dormant).items():
        if 2 * shared > len(dormant[name].accounts):
            dormant[name].successor = ids[number]
    return current | dormant


def _overlaps(groups: list[list[int]], known: Mapping[str, Known]) -> Counter[tuple[int, str]]:
    numbers = {account: number for number, accounts in enumerate(groups) for account in accounts}
    return Counter((numbers[one], name) for name, old in known.items() for one in old.accounts if one in numbers)


def _new_id(evidence: Evidence, known: Mapping[str, Known]) -> str:
    """From who acted first, and on which day. So another store with the same posts, or with later ones too, agrees."""
    posts = evidence.posts
    first = int(posts["time"].min())
    founder = evidence.members["account"][posts["member"][posts["time"] == first]].min()
    ids = (digest(f"group {founder} {first // DAY} {attempt}").hex() for attempt in count())
    return next(group_id for group_id in ids if group_id not in known)
