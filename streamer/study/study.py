"""One reading of a store, from which every table and ranking is worked out."""

from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, TypeVar, cast

import numpy as np

from streamer.arrays import Flags
from streamer.copies.tracer import Tracer
from streamer.store.keys import as_keys
from streamer.study.cascades import Figures
from streamer.study.credit import Credits
from streamer.study.links import Links, links_of, read_links
from streamer.study.members import Members
from streamer.study.posts import Details, Posts, posts_of, read_posts
from streamer.study.scope import EVERYTHING, Scope

Result = TypeVar("Result")


class Study:
    def __init__(self, posts: Posts, links: Links) -> None:
        self.posts = posts
        self.links = links
        self.members = members = Members(posts, links)
        self.figures = Figures(members, np.arange(len(members)))
        """Of all the posts."""
        self.main_rows = members.preferred_rows(
            len(posts), members.is_at_home * len(posts) + members.sizes[members.cascade]
        )
        """For each post, its row in the cascade of its longest copied passage, or else in one that it began."""
        self.is_copy = self.posts_with(members.is_at_home & members.is_copy)
        self.is_repeat = self.posts_with(members.is_at_home & members.is_repeat)
        self.is_later_copy = self.posts_with(members.is_at_home & members.is_copy & ~members.is_first)
        """A copy that the times show to be one. Of posts that tie for first, all but one count as copies."""
        self._remembered: dict[Hashable, Any] = {}

    def remembered(self, scope: Scope, name: Hashable, work: Callable[[], Result]) -> Result:
        """What is of all the posts is asked for most, and is worked out once."""
        if scope != EVERYTHING:
            return work()
        if name not in self._remembered:
            self._remembered[name] = work()
        return cast(Result, self._remembered[name])

    @cached_property
    def credits(self) -> Credits:
        return Credits(self.posts, self.members)

    def totals(self, chosen: Flags) -> dict[str, int]:
        """Each post counts once."""
        kinds = {"posts": chosen, "copies": self.is_copy, "repeats": self.is_repeat, "reposts": self.posts.is_repost}
        cascades = int(np.count_nonzero(Figures.within(self.members, chosen).size))
        return {name: int((flags & chosen).sum()) for name, flags in kinds.items()} | {"cascades": cascades}

    def posts_with(self, members: Flags) -> Flags:
        flags = np.zeros(len(self.posts), bool)
        flags[self.members.post[members]] = True
        return flags


def read_study(tracer: Tracer, details: Details = lambda posts: {}) -> Study:
    links = read_links(tracer)
    return Study(read_posts(tracer.store, details), links)


def read_cascade(tracer: Tracer, cascade_id: str) -> Study:
    """Of one cascade's posts alone."""
    links = links_of(tracer.store, bytes.fromhex(cascade_id))
    return Study(posts_of(tracer.store.view().load_posts(as_keys(links.members["post"]))), links)
