"""Follows a stream post by post: gives each to its topic, and starts a topic where a story begins."""

from itertools import chain

import numpy as np
from msgspec.structs import replace

from streamer.topics.arrays import Ints
from streamer.topics.live import growth, identity, profiles
from streamer.topics.live.deletions import Deletions
from streamer.topics.live.naming import words_of
from streamer.topics.live.recent import Posts
from streamer.topics.live.schema import MonitorState
from streamer.topics.live.sparks import Spark, confirmed, find_sparks
from streamer.topics.live.story import Change, Notice, Story
from streamer.topics.live.window import RecentWindow
from streamer.topics.method.accounts import is_crowd
from streamer.topics.settings import TopicSettings

UPDATE_RATIO = 2
NAMING_TEXTS = 100
LATEST_TEXTS = 40


class Tracking:
    """Each post is judged by the posts before it alone, so batches and restarts change nothing. It writes nothing."""

    def __init__(
        self,
        state: MonitorState,
        window: RecentWindow,
        stories: list[Story],
        spellings: list[str],
        settings: TopicSettings,
    ) -> None:
        self.state, self.window, self.stories, self.settings = state, window, stories, settings
        self.notices: list[Notice] = []
        self.changed: dict[Story, None] = {}
        self._spellings = spellings
        self._by_anchor: dict[int, list[Story]] = {}
        self._index_anchors()

    @property
    def live(self) -> list[Story]:
        return [story for story in self.stories if story.row.live]

    @property
    def claimed(self) -> set[int]:
        """The core terms of the live topics, which cannot be news."""
        return {term for story in self.live for term in story.profile.core}

    def follow(self, posts: Posts) -> None:
        window, start = self.window, self.window.seen
        window.extend(posts)
        usage, state, anchors = window.usage, self.state, self._by_anchor.keys()
        sparks = find_sparks(usage, window.baseline, usage.texts_before[start], self.settings.topic_burst)
        firsts = usage.first_copies[start:].tolist()
        for post, (first, terms) in enumerate(zip(firsts, usage.term_lists(start), strict=True), start):
            window.seen = post + 1
            if first == post:
                state.texts += 1
                if not anchors.isdisjoint(terms):
                    self._place(post, set(terms))
                for spark in sparks.get(post, ()):
                    self._examine(spark)
            elif (story := window.owners[first]) is not None and story.row.live:  # a copy follows its text
                window.give(post, story, profiles.fit(story.profile, set(terms), state.texts)[0])
                self._note_growth(story)

    def emerge(self, seeds: Ints, lead: int, parent: Story | None = None) -> Story | None:
        """Grows some texts into a topic, and announces it if it then has enough texts, from a crowd."""
        window = self.window
        story = growth.seeded(window, seeds, lead, parent, self.claimed)
        if parent is None and window.baseline.texts and story.row.burst < self.settings.topic_burst:
            return None
        texts = growth.grown(window, story.profile, seeds)
        if len(texts) < self.settings.topic_min_texts or not is_crowd(window.usage.authors[texts]):
            return None
        if not (name := words_of(window, story.profile, texts[:: 1 + len(texts) // NAMING_TEXTS], self._spellings)):
            return None
        losers = growth.gather(window, story, texts)
        self.changed |= dict.fromkeys(losers)
        row = story.counted()
        row.name = row.latest = name
        row.emerged_at, story.followed.named = max(row.emerged_at, row.tally.seen_at), story.size
        self.stories.append(story)
        self._index_anchors()
        if parent is None or parent not in losers:  # then the two only have some words in common
            self._notify("emerged", story)
        else:
            row.parent, parent.row.children = parent.row.key, [*parent.row.children, row.key]
            story.profile.parent_pace = identity.pace_before(window, parent, int(seeds[0]))
            self._notify("emerged", story, parent)
            self.rename(parent)
            self._notify("split", parent, story)
        return story

    def fade(self, story: Story, at: int | None = None) -> None:
        story.row.live = False
        self._notify("faded", story, at=at)
        self._index_anchors()

    def merge(self, story: Story, absorber: Story) -> None:
        """It keeps the posts that it has, and the other takes those that are to come."""
        story.row.live, story.row.merged_into = False, absorber.row.key
        self._inherit(absorber, story.profile.core)
        self._notify("merged", story, absorber)

    def forget(self, deletions: Deletions) -> None:
        """A live topic that has no post left fades, so that those who follow events know."""
        self.window.keep(deletions.spare(self.window.posts.facts["key"]))
        for story in list(self.stories):
            revised, left = deletions.from_topic(story.row, story.roll)
            if revised is not story.row:
                story.row, self.changed[story] = revised, None
                story.release(deletions.keys)
            if not len(left):
                self.stories.remove(story)
                if story.row.live:
                    self.fade(story)

    def rename(self, story: Story) -> None:
        """Its name stays. Only the words of its latest posts change."""
        texts = self.window.texts_in(story)[-LATEST_TEXTS:]
        is_enough = len(texts) >= self.settings.topic_min_texts
        if is_enough and (words := words_of(self.window, story.profile, texts, self._spellings)):
            story.row.latest, story.followed.named, self.changed[story] = words, story.size, None

    def _place(self, post: int, terms: set[int]) -> None:
        """The text joins the topic that it is likeliest to come from, among those that admit it."""
        best, best_odds, score, position = None, -np.inf, 0.0, self.state.texts
        for story in dict.fromkeys(chain.from_iterable([self._by_anchor.get(term, ()) for term in terms])):
            commonality, odds = profiles.fit(story.profile, terms, position)
            if odds > best_odds and profiles.admits(commonality, odds):
                best, best_odds, score = story, odds, commonality
        if best is not None and self.window.time(post) >= best.profile.opens_at:
            self.window.give(post, best, score)
            profiles.teach(best.profile, terms, position)
            if profiles.is_stale(best.profile):
                self._grow(best)
            self._note_growth(best)
            if identity.has_strayed(best.profile, terms):
                self._hand_over(best)

    def _examine(self, spark: Spark) -> None:
        window = self.window
        if any(spark.term in story.profile.core for story in self._by_anchor.get(spark.term, ())):
            return
        if not (seed := confirmed(spark, window.usage, window.baseline)):
            return
        texts = np.array(seed.texts)
        if (host := identity.host_of(window, seed, self._by_anchor)) is None:
            if len(free := texts[window.free_texts()[texts]]) > len(texts) / 2:
                self.emerge(free, seed.term)
        elif identity.is_turn(window, host, seed):
            owners = window.owners[window.usage.first_posts[texts]].tolist()
            if len(own := texts[[owner in (None, host) for owner in owners]]) > len(texts) / 2:
                self.emerge(own, seed.term, host)

    def _grow(self, story: Story) -> None:
        """With what it has learnt, a topic may admit texts that it passed over, or take its parent's place."""
        window, profile = self.window, story.profile
        word = identity.new_word(window, story)
        if word and word.term not in self.claimed and identity.is_turn(window, story, word):
            self.emerge(np.array(word.texts), word.term, story)
        if len(texts := growth.grow(window, profile, window.free_texts())):
            self.changed |= dict.fromkeys(growth.gather(window, story, texts))
        for parent in self.live:
            if parent.row.key == story.row.parent and identity.has_succeeded(window, story, parent):
                self._succeed(story, parent)
        self._index_anchors()

    def _hand_over(self, story: Story) -> None:
        """Its latest texts are another story. They begin a new topic, which takes its place."""
        seeds, lead = identity.heir_of(self.window, story)
        story.profile.strays = 0
        if len(seeds) and (heir := self.emerge(seeds, lead, story)):
            self._succeed(heir, story)

    def _succeed(self, heir: Story, parent: Story) -> None:
        core = parent.profile.core
        self._inherit(heir, {term: core[term] for term in core if term in heir.profile.weights})
        self.fade(parent)

    def _inherit(self, heir: Story, core: dict[int, float]) -> None:
        heir.profile.core, self.changed[heir] = core | heir.profile.core, None
        growth.weigh(self.window, heir.profile)
        self._index_anchors()

    def _note_growth(self, story: Story) -> None:
        self.changed[story] = None
        if story.size >= UPDATE_RATIO * story.followed.reported:
            self.rename(story)
            self._notify("updated", story)

    def _notify(self, change: Change, story: Story, related: Story | None = None, at: int | None = None) -> None:
        row, seen = story.counted(), self.window.seen
        story.followed.reported, self.changed[story] = story.size, None
        at = max(at or row.emerged_at, row.tally.seen_at, self.window.time(seen - 1) if seen else row.emerged_at)
        self.notices.append(Notice(change, at, replace(row), [related.row.key] if related else []))

    def _index_anchors(self) -> None:
        self._by_anchor.clear()  # in place, since `follow` holds its keys
        for story in self.live:
            for term in story.profile.anchors:
                self._by_anchor.setdefault(term, []).append(story)
