"""A topic is one story. Decides when a burst inside it is another story, when two are one, and when it is over."""

from collections import Counter
from collections.abc import Mapping
from itertools import chain

import numpy as np

from streamer.times import DAY
from streamer.topics.arrays import Ints
from streamer.topics.live.baseline import UNSEEN_USES
from streamer.topics.live.naming import telling_terms
from streamer.topics.live.profiles import pace
from streamer.topics.live.schema import Profile
from streamer.topics.live.sparks import Spark, surprise
from streamer.topics.live.story import Story
from streamer.topics.live.window import RecentWindow

MIN_HOST_SHARE = 0.25
"""A burst is inside a topic that has this share of its texts."""
NEAR_VOTE = 0.5
"""What a text counts for that is in no topic, but holds one of this topic's anchors."""

MIN_TEXTS_BEFORE_TURN = 12
MIN_TURN_SHARE = 0.4
MIN_TURN_SURPRISE = 12.0
QUICKENING = 2.0
MIN_QUICK_TURN_SURPRISE = 5.0
"""Enough where the topic's pace has also grown by `QUICKENING`."""
LATEST_TEXTS = 16
MIN_HEADLINE_TERMS = 4
HEADLINE_OVERLAP = 0.75

MIN_SUCCESSOR_TEXTS = 8
MAX_SUCCESSOR_TEXTS = 40
MIN_SUCCESSOR_SHARE = 0.25
MAX_STRAYS = 30
LEAD_CREDIT = 6
"""A topic whose lead is in more than one text in seven keeps its name."""
MIN_HEIR_SHARE = 0.3
MIN_MERGE_SHARE = 0.35

FADED_PACE = 1.5
"""A topic is over when it has no more than this many times the texts that a core term had before it."""
QUIET_TEXTS = 100
LONGEST_SILENCE = 3 * DAY
LONGEST_LIFE = 14 * DAY
"""By then it is part of the normal."""


def host_of(window: RecentWindow, spark: Spark, by_anchor: Mapping[int, list[Story]]) -> Story | None:
    """The live topic that a burst is inside."""
    votes: Counter[Story] = Counter()
    for text, owner in zip(spark.texts, window.owners[window.usage.first_posts[spark.texts]], strict=True):
        if owner is None:
            near = (story for term in sorted(window.usage.terms_of(text)) for story in by_anchor.get(term, ()))
            votes.update(dict.fromkeys(near, NEAR_VOTE))
        elif owner.row.live:
            votes[owner] += 1
    return next((host for host, count in votes.most_common(1) if count >= MIN_HOST_SHARE * len(spark.texts)), None)


def is_turn(window: RecentWindow, host: Story, spark: Spark) -> bool:
    """Whether a burst inside a topic is a story of its own: its term is new to the topic, and dominates it."""
    own, first, last = window.texts_in(host), spark.texts[0], spark.texts[-1]
    since = set(own[own.searchsorted(first) :].tolist())
    before, during = host.profile.texts - len(since), len(since.union(spark.texts))
    if before < MIN_TEXTS_BEFORE_TURN or len(spark.texts) < MIN_TURN_SHARE * during:
        return False
    earlier_uses = max(0, host.profile.frequencies.get(spark.term, 0) - len(since.intersection(spark.texts)))
    novelty = surprise(_independent_texts(window, spark) + 1, during, (earlier_uses + UNSEEN_USES) / before, before)
    has_quickened = during - 1 >= QUICKENING * pace_before(window, host, first) * _time_between(window, first, last)
    return bool(novelty >= (MIN_QUICK_TURN_SURPRISE if has_quickened else MIN_TURN_SURPRISE))


def new_word(window: RecentWindow, story: Story) -> Spark | None:
    """The term that is most unlike a topic among those that most of its latest texts hold.

    It may be too common elsewhere, or have too few new accounts, to burst by itself.
    """
    if story.profile.texts <= MIN_TEXTS_BEFORE_TURN:
        return None
    profile, latest = story.profile, window.texts_in(story)[-LATEST_TEXTS:].tolist()
    held = {text: window.usage.terms_of(text) for text in latest}
    counts = Counter(chain.from_iterable(held.values()))
    common = [term for term, count in counts.items() if 2 * count >= LATEST_TEXTS and term not in profile.core]
    if not common:
        return None
    term = min(common, key=lambda term: (profile.frequencies.get(term, 0) / counts[term], term))
    return Spark(term, [text for text in latest if term in held[text]], 0, 0)


def pace_before(window: RecentWindow, story: Story, text: int) -> float:
    """A topic's texts in a unit of time, just before some text."""
    own = window.texts_in(story)
    earlier = own[own < text][-2 * MIN_TEXTS_BEFORE_TURN :]
    return len(earlier) / _time_between(window, earlier[0], text) if len(earlier) else 0


def has_succeeded(window: RecentWindow, turn: Story, parent: Story) -> bool:
    """Whether a turn has changed its whole story, as when a race becomes a bombing: the two have gathered pace."""
    own, earlier_pace = window.texts_in(turn), turn.profile.parent_pace
    if earlier_pace is None or len(own) < MIN_SUCCESSOR_TEXTS or turn.profile.texts > MAX_SUCCESSOR_TEXTS:
        return False
    together = len(own) + np.count_nonzero(window.texts_in(parent) > own[0])
    has_quickened = together >= QUICKENING * earlier_pace * _time_between(window, own[0], own[-1])
    return bool(has_quickened and len(own) >= MIN_SUCCESSOR_SHARE * together)


def has_strayed(profile: Profile, terms: set[int]) -> bool:
    """Notes a text that has joined. True once the topic's texts no longer use the word that it began with."""
    profile.strays = max(0, profile.strays - LEAD_CREDIT) if profile.lead in terms else profile.strays + 1
    profile.straying = profile.straying + 1 if profile.strays else 0
    return profile.strays >= MAX_STRAYS


def heir_of(window: RecentWindow, story: Story) -> tuple[Ints, int]:
    """The term that most sets a topic's stray texts apart, and those that hold it; or none, if they are too few."""
    texts = window.texts_in(story)[-story.profile.straying :]
    texts = texts[~window.holding([story.profile.lead])[texts]]
    for term in telling_terms(window, story.profile, texts).terms[:1].tolist():
        if len(seeds := texts[window.holding([term])[texts]]) >= MIN_HEIR_SHARE * len(texts):
            return seeds, term
    return texts[:0], 0


def are_one(earlier: Story, later: Story) -> bool:
    """Whether the texts of each have come to hold a core term of the other."""
    if later.row.parent == earlier.row.key:
        return False
    return min(_share(earlier.profile, later.profile), _share(later.profile, earlier.profile)) >= MIN_MERGE_SHARE


def is_over(window: RecentWindow, story: Story, now: int, retention: int | None) -> bool:
    row, profile, position = story.row, story.profile, window.reached
    if now - row.emerged_at > min(LONGEST_LIFE, retention or LONGEST_LIFE) or now - story.seen_at > LONGEST_SILENCE:
        return True
    long_ago = position - max(QUIET_TEXTS, len(window.usage.first_posts) // 3)
    has_slowed = pace(profile, position) < FADED_PACE * max(profile.core.values())
    return profile.recent[0 if has_slowed else -1] < long_ago


def _time_between(window: RecentWindow, first: int, last: int) -> int:
    start, end = map(window.time, window.usage.first_posts[[first, last]])
    return max(1, end - start)


def _independent_texts(window: RecentWindow, spark: Spark) -> int:
    """The texts of a burst that are not one headline with different remarks."""
    kept: list[set[int]] = []
    for terms in map(window.usage.terms_of, spark.texts):
        least = (max(MIN_HEADLINE_TERMS, HEADLINE_OVERLAP * min(len(terms), len(other))) for other in kept)
        if all(len(terms & other) < shared for other, shared in zip(kept, least, strict=True)):
            kept.append(terms)
    return len(kept)


def _share(profile: Profile, other: Profile) -> float:
    return max(profile.frequencies.get(term, 0) for term in other.core) / profile.texts
