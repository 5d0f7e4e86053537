"""Accounts that act together, in the report."""

import numpy as np

from streamer.copies.settings import CoordinationSettings
from streamer.copies.tracer import Tracer
from streamer.groups.coordination import Coordination, find_coordination
from streamer.groups.network import Network
from streamer.groups.reading import Groups
from streamer.web.answers.accounts import NetworkPages
from streamer.web.answers.groups import burst_page, group_detail, group_page, group_post_page, member_page
from streamer.web.report.contents import Contents

_MOST_GROUPS = 200
_OPENED_GROUPS = 30
_MEMBERS, _BURSTS, _POSTS, _MARKS = 200, 20, 50, 1200
_MOST_EDGES = {"passage": 300, "repost": 150}
_PAIRS_PER_EDGE = 2


def add_groups(
    contents: Contents, tracer: Tracer, settings: CoordinationSettings | None, found: Coordination | None
) -> None:
    found = found or find_coordination(tracer.store, settings, since=contents.scope.since, until=contents.scope.until)
    _add_groups(contents, found.groups)
    contents.add("accounts", {name: _edges(one, _MOST_EDGES[name]) for name, one in found.networks.items()})
    contents.add("accounts/edge", {name: _details(one, _MOST_EDGES[name]) for name, one in found.networks.items()})


def _add_groups(contents: Contents, groups: Groups) -> None:
    page = group_page(groups, "accounts", _MOST_GROUPS)
    contents.add("groups", page)
    for group in page.groups[:_OPENED_GROUPS]:
        if case := groups.case(group.group_id):
            path = f"groups/{group.group_id}"
            posts, bursts = group_post_page(case, _POSTS), case.evidence.posts["burst"]
            contents.add(f"{path}/members", member_page(case, _MEMBERS))
            contents.add(f"{path}/bursts", burst_page(case, _BURSTS))
            contents.add(f"{path}/posts", {"page": posts, "burst_sizes": np.bincount(bursts)[:_MARKS].tolist()})
            contents.add(path, group_detail(group, case, _MARKS))


def _held(network: Network, most: int) -> tuple[list[int], list[int]]:
    """The heaviest edges, and those of the picture."""
    heaviest = list(range(min(most, len(network))))
    return heaviest, heaviest if len(network) <= most else NetworkPages(network).thinned[:most].tolist()


def _edges(network: Network, most: int) -> dict[str, object]:
    pages, (heaviest, drawn) = NetworkPages(network), _held(network, most)
    counts = np.bincount(network.ends.ravel()).tolist()
    return {
        "page": pages.page(most),
        "drawn": list(network.edges(drawn)),
        "links": [(network.names[one], counts[one]) for one in np.unique(network.ends[heaviest + drawn]).tolist()],
    }


def _details(network: Network, most: int) -> object:
    heaviest, drawn = _held(network, most)
    return NetworkPages(network).details(sorted({*heaviest, *drawn}), _PAIRS_PER_EDGE)
