"""Seeds a topic from a few texts of the window, and grows it by commonality."""

from collections import Counter
from collections.abc import Collection
from hashlib import blake2b
from itertools import chain, compress

import numpy as np

from streamer.arrays import Flags
from streamer.topics.arrays import Ints
from streamer.topics.live import profiles
from streamer.topics.live.baseline import PRIOR_TEXTS
from streamer.topics.live.schema import Followed, Profile, Tally, TopicRow
from streamer.topics.live.story import Story
from streamer.topics.live.window import RecentWindow
from streamer.topics.method.growth import MAX_ROUNDS

MIN_CORE_SHARE = 0.2
MIN_CORE_LIFT = 30
MIN_OWN_USES = 3
"""For each use elsewhere."""
LOOK_BACK = 1.0
"""A topic can take posts from before its seeds, this many times as far back as they span."""
MIN_EARLIER_LOG_ODDS = 7.0
"""It asks more of those, since one of them will be called its first post."""


def seeded(window: RecentWindow, seeds: Ints, lead: int, parent: Story | None, claimed: Collection[int]) -> Story:
    """It has no members yet. A turn in a `parent` leaves to the live topics the terms that they have `claimed`."""
    held = [window.usage.terms_of(text) for text in seeds.tolist()]
    counts = Counter(chain(*held))
    companions = sorted(term for term, count in counts.items() if count >= MIN_CORE_SHARE * len(seeds))
    terms = np.array([lead, *_particular(window, seeds, companions, counts)])
    # On a new stream, the texts before the seeds may be the same story, which no run has yet been able to find.
    earlier = window.texts_before(seeds[0] if window.baseline.texts or parent else 0)
    normal = dict(zip(terms.tolist(), window.shares(terms, earlier).tolist(), strict=True))
    if parent:
        normal = {term: share for term, share in normal.items() if term == lead or term not in claimed}
        normal[lead] = parent.profile.core.get(lead, normal[lead])
    first, last = window.usage.first_posts[seeds[[0, -1]]].tolist()
    opens_at = window.time(max(0, round(first - LOOK_BACK * (last - first))))
    profile = Profile(lead, normal, opens_at, window.position(seeds[0]))
    for text, its_terms in zip(seeds.tolist(), held, strict=True):
        profiles.learn(profile, its_terms, window.position(text))
    now, timed = window.time(window.seen - 1), bool(window.posts.facts["timed"][last])
    burst = round(counts[lead] / int(seeds[-1] - seeds[0] + 1) / normal[lead], 1)
    key = blake2b(b"%d %d %d" % (now, lead, window.reached), digest_size=8).digest()
    return Story(TopicRow(key, now, timed, burst, [], [], Tally()), Followed(profile))


def _particular(window: RecentWindow, seeds: Ints, terms: list[int], counts: Counter[int]) -> list[int]:
    """Those of some terms of the seeds that are rare elsewhere, or of whose uses the seeds have most."""
    others = window.texts_before(seeds[-1])
    others[seeds] = False
    shares, inside = window.shares(np.array(terms, np.int64), others), np.array([counts[term] for term in terms])
    is_rare = (shares < profiles.MAX_CORE_NORMAL) & (inside >= MIN_CORE_LIFT * shares * len(seeds))
    is_own = inside >= MIN_OWN_USES * shares * (window.baseline.texts + np.count_nonzero(others) + PRIOR_TEXTS)
    return list(compress(terms, is_rare | is_own))


def grown(window: RecentWindow, profile: Profile, seeds: Ints) -> Ints:
    """The seeds and the free texts that the topic admits, round after round until there are no more."""
    free, texts = window.free_texts(), [seeds]
    for _ in range(MAX_ROUNDS):
        free[texts[-1]] = False
        texts.append(grow(window, profile, free))
        if not len(texts[-1]):
            break
    return np.sort(np.concatenate(texts))


def grow(window: RecentWindow, profile: Profile, free: Flags) -> Ints:
    """One round: weighs the profile anew, and teaches it those of some texts that it then admits."""
    weigh(window, profile)
    is_late_enough = window.posts.facts["time"][window.usage.first_posts] >= profile.opens_at
    admitted = {}
    for text in np.flatnonzero(window.holding(profile.anchors) & free & is_late_enough).tolist():
        commonality, odds = profiles.fit(profile, terms := window.usage.terms_of(text), window.reached)
        if profiles.admits(commonality, odds) and (
            odds > MIN_EARLIER_LOG_ODDS or window.position(text) >= profile.born
        ):
            admitted[text] = terms
    for text, terms in admitted.items():
        profiles.teach(profile, terms, window.position(text))
    return np.array(list(admitted), np.intp)


def weigh(window: RecentWindow, profile: Profile) -> None:
    terms, frequencies = profiles.common_terms(profile)
    outside = window.free_texts() | window.texts_before(profile.born - window.position(0))
    profiles.weigh(profile, terms, frequencies, window.shares(terms, outside), window.reached)


def gather(window: RecentWindow, story: Story, texts: Ints) -> list[Story]:
    """Gives a topic the posts of some texts, and returns the topics that have lost any of them to it."""
    usage = window.usage
    posts = usage.posts_of(texts)
    posts = posts[posts < window.seen]
    losers: list[Story] = list(dict.fromkeys(window.owners[posts[window.taken[posts]]].tolist()))
    for loser in losers:
        loser.release(window.posts.facts["key"][posts])
    scores = {text: profiles.fit(story.profile, usage.terms_of(text), window.reached)[0] for text in texts.tolist()}
    for post, text in zip(posts.tolist(), usage.texts_before[usage.first_copies[posts]].tolist(), strict=True):
        window.give(post, story, scores[text])
    return losers
