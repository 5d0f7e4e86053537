"""The recent posts, the topic that each is in, and what is normal beside them."""

import numpy as np

from streamer.arrays import Flags
from streamer.topics.arrays import Floats, Ints
from streamer.topics.live.baseline import PRIOR_TEXTS, UNSEEN_USES, Baseline
from streamer.topics.live.recent import Posts
from streamer.topics.live.schema import MonitorState
from streamer.topics.live.story import Story
from streamer.topics.live.usage import Usage


class RecentWindow:
    """Posts are numbered as they came. The first `seen` of them have had their turn, and nothing looks past those."""

    def __init__(self, posts: Posts, state: MonitorState, baseline: Baseline, stories: list[Story]) -> None:
        self.posts, self.baseline, self._state = posts, baseline, state
        self.seen = len(posts)
        self.owners = np.full(len(posts), None, object)
        self.taken = np.zeros(len(posts), bool)
        for story in stories:
            members = np.isin(posts.facts["key"], story.roll["key"])
            self.owners[members], self.taken[members] = [story], True
        self._usage: Usage | None = None

    @property
    def usage(self) -> Usage:
        self._usage = self._usage or Usage(self.posts, self._state.background)
        return self._usage

    def extend(self, posts: Posts) -> None:
        self.posts, self._usage = Posts.join([self.posts, posts]), None
        self.owners = np.concatenate([self.owners, np.full(len(posts), None, object)])
        self.taken = np.concatenate([self.taken, np.zeros(len(posts), bool)])

    def keep(self, wanted: Flags) -> None:
        self.posts, self._usage = self.posts.take(np.flatnonzero(wanted)), None
        self.owners, self.taken, self.seen = self.owners[wanted], self.taken[wanted], len(self.posts)

    def reindex(self) -> None:
        """After a change of the background."""
        self._usage = None

    def give(self, post: int, story: Story, score: float) -> None:
        self.owners[post], self.taken[post] = story, True
        story.admit(self.posts.facts.item(post), score)

    def time(self, post: int) -> int:
        return int(self.posts.facts["time"].item(post))

    @property
    def reached(self) -> int:
        return self._state.texts

    def position(self, text: int) -> int:
        """How many texts the whole stream had when this one had come."""
        return self.reached - int(self.usage.texts_before[self.seen] - text - 1)

    def free_texts(self) -> Flags:
        """Those that have had their turn, and are in no topic."""
        free = ~self.taken[self.usage.first_posts]
        free[self.usage.texts_before[self.seen] :] = False
        return free

    def texts_in(self, story: Story) -> Ints:
        taken = np.flatnonzero(self.taken[self.usage.first_posts])
        return taken.compress(self.owners[self.usage.first_posts[taken]] == story)

    def holding(self, terms: list[int]) -> Flags:
        """Which texts hold any of some terms."""
        holds = np.zeros(len(self.usage.first_posts), bool)
        holds[self.usage.uses_of(np.array(terms, np.int64))[1]] = True
        return holds

    def shares(self, terms: Ints, texts: Flags) -> Floats:
        """How common some terms are in the baseline and some texts together. Each has half a use more, for chance."""
        places, holders = self.usage.uses_of(terms)
        uses = self.baseline.of(terms)[0] + np.bincount(places[texts[holders]], minlength=len(terms))
        return np.asarray((uses + UNSEEN_USES) / (self.baseline.texts + np.count_nonzero(texts) + PRIOR_TEXTS))

    def texts_before(self, text: int) -> Flags:
        return np.arange(len(self.usage.first_posts)) < text
