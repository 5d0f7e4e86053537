"""What a live topic's texts have in common, kept up as they come, and how much of it a new text shares."""

from collections.abc import Collection
from math import log, sqrt

import numpy as np

from streamer.topics.arrays import Floats, Ints
from streamer.topics.live.schema import Profile
from streamer.topics.method.commonality import FREQUENCY_FLOOR, distinctive
from streamer.topics.method.evidence import log_odds

MIN_COMMONALITY = 0.065
MIN_LOG_ODDS = 0.0
MIN_ANCHOR_RATIO = 0.3
"""A term can admit a text when the topic has this share of its uses. So everyday words make no catch-all."""
MAX_CORE_NORMAL = 0.01
MIN_MARK_TEXTS = 4
MIN_MARK_SHARE = 0.25
MIN_MARK_RATIO = 0.6
YOUNG_TEXTS = 60
"""While a topic is this young, a rare term joins its core if many of its texts hold it, and few others do."""
MAX_PACE = 0.5
PACE_TEXTS = 8
GROWTH = 1.25
"""The weights are worked out again when the texts have grown by this factor, or by `MOST_UNWEIGHED`."""
MOST_UNWEIGHED = 200
MAX_TERMS = 500

_UNKNOWN_TERM = 0.0, float(log_odds(np.zeros(1))[0])


def learn(profile: Profile, terms: Collection[int], position: int) -> None:
    frequencies = profile.frequencies
    for term in terms:
        frequencies[term] = frequencies.get(term, 0) + 1
    profile.texts += 1
    profile.recent = sorted([*profile.recent, position])[-PACE_TEXTS:]


def teach(profile: Profile, terms: set[int], position: int) -> None:
    """A member that holds no core term teaches nothing."""
    if not terms.isdisjoint(profile.core):
        learn(profile, terms, position)


def is_stale(profile: Profile) -> bool:
    return profile.texts >= min(GROWTH * profile.weighed, profile.weighed + MOST_UNWEIGHED)


def common_terms(profile: Profile) -> tuple[Ints, Ints]:
    """Those that more than one text holds, and how many do. Rare ones are forgotten once there are too many."""
    terms, frequencies = (np.fromiter(side, np.int64) for side in (profile.frequencies, profile.frequencies.values()))
    if len(terms) > 2 * MAX_TERMS:
        kept = np.argsort(frequencies << 32 | terms)[: -MAX_TERMS - 1 : -1]
        terms, frequencies = terms[kept], frequencies[kept]
        profile.frequencies = dict(zip(terms.tolist(), frequencies.tolist(), strict=True))
    common = np.flatnonzero(frequencies > FREQUENCY_FLOOR)
    common = common[np.argsort(terms[common])]
    return terms[common], frequencies[common]


def weigh(profile: Profile, terms: Ints, frequencies: Ints, outside: Floats, position: int) -> None:
    """`outside` is each term's share of the texts that are in no topic."""
    outside = np.minimum(outside, [profile.core.get(term, 1) for term in terms.tolist()])
    ratios = (frequencies - 1) / (frequencies + outside * (position - profile.born))
    common = np.sqrt(frequencies)
    kept, distinctiveness = distinctive(np.zeros_like(terms), frequencies, ratios, common)
    weights = distinctiveness * common[kept] / sqrt(distinctiveness @ frequencies[kept] or 1)
    odds = log_odds((frequencies[kept] - 1) / profile.texts / outside[kept])
    profile.weights = dict(zip(terms[kept].tolist(), zip(weights.tolist(), odds.tolist(), strict=True), strict=True))
    if profile.texts <= YOUNG_TEXTS:
        is_typical = frequencies >= max(MIN_MARK_TEXTS, MIN_MARK_SHARE * profile.texts)
        marks = is_typical & (ratios >= MIN_MARK_RATIO) & (outside < MAX_CORE_NORMAL)
        profile.core |= dict(zip(terms[marks].tolist(), outside[marks].tolist(), strict=True))
    profile.anchors = sorted({*terms[kept[ratios[kept] >= MIN_ANCHOR_RATIO]].tolist(), *profile.core})
    profile.weighed = profile.texts


def pace(profile: Profile, position: int) -> float:
    """The share of the stream's texts that the topic has lately had."""
    return len(profile.recent) / (max(position, profile.recent[-1]) - profile.recent[0] + PACE_TEXTS)


def fit(profile: Profile, terms: Collection[int], position: int) -> tuple[float, float]:
    """A text's commonality to the topic, and the log odds that it comes from the topic and not from chatter."""
    weights, commonality, odds = profile.weights, 0.0, log(min(MAX_PACE, pace(profile, position)))
    for term in terms:
        weight, evidence = weights.get(term, _UNKNOWN_TERM)
        commonality += weight
        odds += evidence
    return commonality / sqrt(len(terms) or 1), odds


def admits(commonality: float, odds: float) -> bool:
    return commonality > MIN_COMMONALITY and odds > MIN_LOG_ODDS
