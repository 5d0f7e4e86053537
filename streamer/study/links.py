"""Which posts each cascade holds, and where each took the passage from, by key."""

from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from streamer.arrays import NONE, Flags, Lookup, are_among
from streamer.compiled import Ints
from streamer.copies.cascades.events import claims_of
from streamer.copies.cascades.reading import Cascades
from streamer.copies.settings import DEFAULT_WINDOW
from streamer.copies.tracer import Tracer
from streamer.store.keys import as_keys, as_numbers
from streamer.store.rows import CascadeRow, member_key, member_rank, member_traits, rank_times
from streamer.store.store import Store
from streamer.store.tables import in_parts
from streamer.study.columns import are_missing, paired
from streamer.study.posts import Posts

Records = NDArray[np.void]

CASCADE = np.dtype([("key", "<i8"), ("state", "<i8"), ("is_template", "?")])
LINK = np.dtype([("cascade", "<i8"), ("post", "<i8"), ("time", "<i8"), ("source", "<i8"), ("traits", "u1")])

_CASCADES_PER_READ = 2000
_POSTS_PER_READ = 10_000


@dataclass(frozen=True)
class Links:
    cascades: Records
    """Those of two posts or more, in the order of their keys."""
    members: Records
    """Cascade by cascade: the origin, then by time, with reposts by id last."""

    def checked_against(self, posts: Posts) -> "Links":
        """A cascade that lost one post and gained another may look unchanged. This has it read again."""
        cascades, is_lost = self.cascades.copy(), posts.find(self.members["post"]) == NONE
        cascades["state"][are_among(cascades["key"], self.members["cascade"][is_lost])] = 0
        return Links(cascades, self.members)


def read_links(tracer: Tracer, earlier: Links | None = None) -> Links:
    """With an earlier reading, it reads only the cascades that have changed, and the sources that may have."""
    earlier = earlier or Links(np.zeros(0, CASCADE), np.zeros(0, LINK))
    rows = {key: row for key, row in tracer.store.view().cascades.scan() if type(row) is CascadeRow and row.posts > 1}
    cascades = np.zeros(len(rows), CASCADE)
    cascades["key"], cascades["state"] = as_numbers(rows), [_state(row) for row in rows.values()]
    cascades = cascades[np.argsort(cascades["key"])]

    known = Lookup(paired(earlier.cascades["key"], earlier.cascades["state"]), distinct=True)
    before = known.find(paired(cascades["key"], cascades["state"]))
    changed = before == NONE
    changed_keys = as_keys(cascades["key"][changed])
    templates = Cascades(tracer).templates({key: rows[key] for key in changed_keys})
    cascades["is_template"][changed] = [key in templates for key in changed_keys]
    cascades["is_template"][~changed] = earlier.cascades["is_template"][before[~changed]]

    fresh = _members(tracer.store, changed_keys)
    # One that was read in the middle of a commit is read again next time.
    sizes = np.diff(fresh["cascade"].searchsorted(cascades["key"][changed]), append=len(fresh))
    cascades["state"][changed] *= sizes == [rows[key].posts for key in changed_keys]
    outdated = earlier.members[are_among(earlier.members["cascade"], cascades["key"][changed])]
    _add_sources(tracer.store, fresh, _carry_over(outdated, fresh))
    kept = earlier.members.compress(~are_missing(earlier.members["cascade"], cascades["key"][~changed]))
    members = np.concatenate([kept, fresh])
    return Links(cascades, members.take(np.argsort(members["cascade"], kind="stable")))


def links_of(store: Store, cascade: bytes) -> Links:
    members = _members(store, [cascade])
    _add_sources(store, members, np.ones(len(members), bool))
    return Links(np.array([(as_numbers([cascade])[0], 0, False)], CASCADE), members)


def _state(row: CascadeRow) -> int:
    return hash((row.origin, row.posts, row.reposts, row.authors, row.wordings, row.latest, row.disputes, row.filled))


def _members(store: Store, cascades: list[bytes]) -> Records:
    parts = [np.zeros(0, LINK)]
    for keys in in_parts(cascades, _CASCADES_PER_READ):
        groups = store.view().cascade_posts.members(keys)
        entries = list(chain.from_iterable(groups.values()))
        part = np.zeros(len(entries), LINK)
        part["cascade"] = as_numbers(groups).repeat([len(group) for group in groups.values()])
        part["post"] = as_numbers(map(member_key, entries))
        part["time"] = rank_times(list(map(member_rank, entries)))
        part["traits"] = list(map(member_traits, entries))
        parts.append(part)
    return np.concatenate(parts)


def _carry_over(old: Records, new: Records) -> Flags:
    """In a cascade that has only grown at its end, no source has changed. Tells which members still need theirs."""
    old_names, new_names = (paired(paired(side["cascade"], side["post"]), side["time"]) for side in (old, new))
    places = Lookup(old_names, distinct=True).find(new_names)
    joined = places == NONE
    cascades, numbers = np.unique(new["cascade"], return_inverse=True)
    ended_at = np.full(len(cascades), np.iinfo(np.int64).min)
    np.maximum.at(ended_at, numbers[~joined], new["time"][~joined])
    disturbed = [
        old["cascade"][are_missing(old_names, new_names)],
        new["cascade"][joined & (new["time"] <= ended_at[numbers])],
    ]
    unknown = joined | are_among(new["cascade"], np.concatenate(disturbed))
    new["source"][~unknown] = old["source"][places[~unknown]]
    lacking: Flags = new["source"] == 0
    return lacking


def _add_sources(store: Store, members: Records, wanted: Flags) -> None:
    places: Ints = np.flatnonzero(wanted)
    places = places[np.argsort(members["time"][places])]  # posts of one time are stored together
    for start in range(0, len(places), _POSTS_PER_READ):
        part, view = places[start : start + _POSTS_PER_READ], store.view()
        posts = view.load_posts(as_keys(members["post"][part]))
        keys = {post.id: key for key, post in posts.items()}
        # The window decides only scores.
        claims = claims_of(view, posts.values(), DEFAULT_WINDOW)
        links = [(keys[claim.post.id], link) for claim in claims for link in claim.links if link.cascade]
        names = paired(as_numbers(link.cascade for _, link in links), as_numbers(key for key, _ in links))
        found = Lookup(names).find(paired(members["cascade"][part], members["post"][part]))
        part, found = part[found != NONE], found[found != NONE]
        members["source"][part] = as_numbers(link.source for _, link in links)[found]
