"""The periodic run: it ends and merges topics, clusters the posts that are in none, and moves the window on."""

from dataclasses import replace

import numpy as np

from streamer.arrays import Flags
from streamer.topics.arrays import Ints, is_among
from streamer.topics.live import identity
from streamer.topics.live.sparks import MIN_SURPRISE, normal_rates, surprise
from streamer.topics.live.story import Story
from streamer.topics.live.tracking import Tracking
from streamer.topics.live.usage import MIN_BURST_USES
from streamer.topics.live.window import RecentWindow
from streamer.topics.method.clusterer import find_clusters
from streamer.topics.method.corpus import build_corpus

SLACK_TEXTS = 2
"""Added to the texts that are expected to hold a term, so that a few are no burst."""
MIN_FREE_SHARE = 0.7
"""A term can start a cluster when this share of its texts are in no topic."""
MIN_LEAD_SHARE = 0.3
MIN_UNSAMPLED_LEADS = 2
"""A text that was left out of a sample belongs with a cluster if it holds this many of its leading terms."""
RENAME_RATIO = 1.25


def run(tracking: Tracking, now: int, start: int, retention: int | None) -> bool:
    """On the window from `start` to `now`. True if it clustered only a sample."""
    _review(tracking, now, retention)
    sampled = len(leads := _leads(tracking)) > 0 and _cluster(tracking, leads)
    _move_on(tracking.window, start)
    tracking.stories[:] = [story for story in tracking.stories if story.row.live or story.seen_at > start]
    tracking.state.ran_at, tracking.state.window_start = now, start
    return sampled


def _review(tracking: Tracking, now: int, retention: int | None) -> None:
    standing: list[Story] = []
    for story in tracking.live:
        if identity.is_over(tracking.window, story, now, retention):
            tracking.fade(story, now)
        elif absorber := next((earlier for earlier in standing if identity.are_one(earlier, story)), None):
            tracking.merge(story, absorber)
        else:
            standing.append(story)
            if story.size >= RENAME_RATIO * story.followed.named:
                tracking.rename(story)


def _leads(tracking: Tracking) -> Ints:
    """The terms that many accounts use far more than is normal, outside any topic. No other could be news.

    In a collection's first window, where nothing is normal yet and little is chatter, any term may be.
    """
    window, usage, burst = tracking.window, tracking.window.usage, tracking.settings.topic_burst
    columns, uses = usage.first_by_each_account
    accounts = np.bincount(columns, minlength=len(usage.terms))
    free = np.bincount(columns[window.free_texts()[usage.texts[uses]]], minlength=len(usage.terms))
    leading = np.flatnonzero((free >= tracking.settings.topic_min_texts) & (free >= MIN_FREE_SHARE * accounts))
    if window.baseline.texts or not tracking.state.background:
        expected = window.shares(usage.terms[leading], window.texts_before(0)) * len(usage.first_posts)
        leading = leading[free[leading] >= burst * (expected + SLACK_TEXTS)]
    leads = usage.terms[leading]
    return np.array(sorted(set(leads.tolist()) - tracking.claimed), np.int64)


def _cluster(tracking: Tracking, leads: Ints) -> bool:
    window, usage, settings = tracking.window, tracking.window.usage, tracking.settings
    texts = np.flatnonzero(window.free_texts())
    sample = texts[:: -(-len(texts) // settings.topic_max_posts)]
    corpus, text_of = build_corpus(usage.written.take(usage.first_posts[sample]), settings)
    is_lead = is_among(corpus.terms, leads)
    unusual = is_among(corpus.terms, leads[_is_surprising(window, leads)])
    for cluster in find_clusters(replace(corpus, leads=is_lead, unusual=unusual), settings):
        speaks = is_among(cluster.terms, leads) & (cluster.frequencies >= MIN_LEAD_SHARE * len(cluster.texts))
        if news := [term for term in cluster.terms[speaks].tolist() if term not in tracking.claimed]:
            held = np.bincount(usage.uses_of(np.array(news))[1], minlength=len(usage.first_posts))
            is_seed = held >= MIN_UNSAMPLED_LEADS
            is_seed[sample] = np.isin(text_of, cluster.texts) & (held[sample] > 0)
            if len(seeds := np.flatnonzero(is_seed & window.free_texts())) >= MIN_BURST_USES:
                tracking.emerge(seeds, news[0])
    return len(sample) < len(texts)


def _is_surprising(window: RecentWindow, terms: Ints) -> Flags:
    """Which terms have more uses in the window than chance would give. One such word is enough for a topic."""
    usage, rates = window.usage, normal_rates(window.baseline, terms, 0, 0)
    scores = surprise(usage.frequencies_of(terms) + 1, len(usage.first_posts), rates, window.baseline.texts + 1)
    return np.asarray(scores >= MIN_SURPRISE)


def _move_on(window: RecentWindow, start: int) -> None:
    """Posts become part of the normal only as they leave the window, so a growing story is not judged by itself."""
    if (leaving := window.posts.facts["time"] <= start).any():
        texts = leaving[window.usage.first_posts]
        window.baseline.learn(start, int(texts.sum()), *window.usage.lesson(texts))
        window.keep(~leaving)
