"""One cascade's posts as columns, for the lists on its page."""

from typing import Literal

import numpy as np

from streamer.arrays import NONE, Flags, first_places
from streamer.compiled import Ints
from streamer.store.keys import KEY_BYTES, as_keys, as_numbers
from streamer.study.study import Study

Standing = Literal["copies", "repeats", "reposts", "edits", "disputes"]


class CascadeMembers:
    """A member is known by its place: the origin, then by time, with reposts by id last."""

    def __init__(self, study: Study, cascade_id: str, catching_up: bool = False) -> None:
        self.cascade_id, self.catching_up = cascade_id, catching_up
        self._study, members = study, study.members
        at = members.position(cascade_id)
        self._rows = rows = (
            slice(0) if at == NONE else slice(members.starts[at], members.starts[at] + members.sizes[at])
        )
        self.posts: Ints = members.post[rows]
        self.sources: Ints = members.source[rows]
        self.times: Ints = members.time[rows]
        self.authors: Ints = members.author[rows]
        self.wordings: Ints = members.wording[rows]
        self.is_repost: Flags = study.posts.is_repost[self.posts]
        self.is_tied_first: Flags = members.is_tied_first[rows]

    def __len__(self) -> int:
        return len(self.posts)

    def having(self, standing: Standing) -> Flags:
        """What the figures of the same names count. An edit is the first post of a later wording."""
        if standing == "edits":
            edits = np.zeros(len(self), bool)
            edits[first_places(self.wordings)[1:]] = True
            return edits
        members = self._study.members
        flags: dict[Standing, Flags] = {
            "copies": members.is_copy,
            "repeats": members.is_repeat,
            "reposts": members.is_repost,
            "disputes": members.disputes,
        }
        return flags[standing][self._rows]

    def keys(self, places: Ints) -> list[bytes]:
        return as_keys(self._study.posts.keys[self.posts[places]])

    def cursor(self, place: int) -> bytes:
        return self.keys(np.array([place]))[0] + place.to_bytes(4)

    def place_of(self, cursor: bytes) -> int:
        """Where the cursor's post stands now or, if it is gone, just before where it stood."""
        (key,) = as_numbers([cursor[:KEY_BYTES].ljust(KEY_BYTES)])
        found = np.flatnonzero(self._study.posts.keys[self.posts] == key)
        return int(found[0]) if len(found) else int.from_bytes(cursor[KEY_BYTES:][:4]) - 1
