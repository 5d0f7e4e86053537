"""The cheap test that sees a story's first posts: a term whose last few uses are too close together for chance."""

from collections import Counter, defaultdict
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from scipy.special import betainc

from streamer.topics.arrays import Floats, Ints
from streamer.topics.live.baseline import UNSEEN_USES, Baseline
from streamer.topics.live.usage import MIN_BURST_USES, Usage
from streamer.topics.method.duplicates import MIN_SHARED_TERMS, is_one_text

LENGTHS = np.array([MIN_BURST_USES, 5, 6, 8, 11, 15])
"""How many of a term's last uses are tried."""
MIN_SURPRISE = 16.0
"""In nats: chance gives this once in nine million tries."""
MAX_BONUS = 6.0
BONUS_SHARE = 0.4
"""The other terms that the texts share count for only this much, since words come in phrases."""
PHRASE_ODDS = 10
"""Any word makes those that go with it about this many times likelier."""
CONFIDENCE = 40.0
"""No history counts for more than this many uses, since a term's everyday rate itself wanders."""
PEAK_SHARE = 0.45
"""A term's normal rate is at least this share of its peak."""


class Spark(NamedTuple):
    term: int
    texts: list[int]
    """Its last uses, each by another account."""
    rate: float
    """The share of texts that normally hold it."""
    history: float
    """The texts that this rate is known from."""


def surprise(uses: Any, texts: Any, rate: Any, history: Any) -> Any:
    """−ln of the chance of this many uses after the first in so few texts: the tail of a negative binomial."""
    shape = np.minimum(rate * history, CONFIDENCE)
    return -np.log(np.maximum(betainc(uses - 1, shape, texts / (texts + shape / rate)), 1e-300))


def normal_rates(baseline: Baseline, terms: Ints, uses: Ints | int, texts: Ints | int) -> Floats:
    """From the baseline, and from the terms' `uses` in some earlier `texts` of the window."""
    counts, peaks = baseline.of(terms)
    overall = (counts + uses + UNSEEN_USES) / (baseline.texts + texts + 1)
    return np.asarray(np.maximum(overall, PEAK_SHARE * peaks))


def find_sparks(usage: Usage, baseline: Baseline, start: int, burst: float) -> dict[int, list[Spark]]:
    """By the post that completes them, from some text on, the strongest first. They have yet to be confirmed."""
    columns, uses = usage.first_by_each_account
    texts = usage.texts[uses]
    fresh = np.flatnonzero(texts >= start)
    tried, length = np.nonzero((fresh - columns.searchsorted(columns[fresh]))[:, None] >= LENGTHS - 1)
    last, lengths = fresh[tried], LENGTHS[length]
    first, column = last - lengths + 1, columns[last]
    rates = normal_rates(baseline, usage.terms[column], uses[first] - usage.bounds[column], texts[first])
    spans, history = texts[last] - texts[first], baseline.texts + texts[first] + 1
    dense = np.flatnonzero(lengths - 1 >= burst * rates * spans)
    scores = surprise(lengths[dense], spans[dense], rates[dense], history[dense])
    strong = np.flatnonzero(scores >= MIN_SURPRISE - MAX_BONUS)
    strongest_first = dense[strong[np.argsort(-scores[strong], kind="stable")]].tolist()
    sparks, seen = defaultdict(list), set()
    for at in strongest_first:
        if (end := int(last[at])) not in seen:
            seen.add(end)
            spark = Spark(int(usage.terms[column[at]]), texts[first[at] : end + 1].tolist(), rates[at], history[at])
            sparks[int(usage.first_posts[spark.texts[-1]])].append(spark)
    return sparks


def confirmed(spark: Spark, usage: Usage, baseline: Baseline) -> Spark | None:
    """The spark without its near copies, if it is surprising enough, with a bonus for other terms that they share."""
    held: dict[int, set[int]] = {}
    for text in spark.texts:
        terms = usage.terms_of(text)
        for other in held.values():
            shared = len(terms & other)
            if (shared >= MIN_SHARED_TERMS or terms == other) and is_one_text(shared, len(terms | other)):
                break
        else:
            held[text] = terms
    if len(held) < MIN_BURST_USES:
        return None
    score = surprise(len(held), spark.texts[-1] - spark.texts[0], spark.rate, spark.history)
    if MIN_SURPRISE - MAX_BONUS <= score < MIN_SURPRISE:
        score += _bonus(spark, list(held.values()), usage, baseline)
    return spark._replace(texts=list(held)) if score >= MIN_SURPRISE else None


def _bonus(spark: Spark, held: list[set[int]], usage: Usage, baseline: Baseline) -> float:
    """A text counts for one other term, so that a phrase or the parts of a hashtag count once."""
    shared = sorted(term for term, count in Counter(chain(*held)).items() if count > 1 and term != spark.term)
    places, texts = usage.uses_of(np.array(shared, np.int64))
    earlier = np.bincount(places[texts < spark.texts[0]], minlength=len(shared))
    rates = normal_rates(baseline, np.array(shared, np.int64), earlier, spark.texts[0])
    rarity = dict(zip(shared, np.maximum(0, -np.log(rates * len(held) * PHRASE_ODDS)).tolist(), strict=True))
    total, seen = 0.0, set[int]()
    for terms in held:
        total += max((rarity[term] for term in terms & seen if term in rarity), default=0)
        seen |= terms
    return BONUS_SHARE * total
