"""The periodic run: it ends and merges topics, clusters the posts that are in none, and moves the window on."""

from dataclasses import replace

import numpy as np

from streamer.arrays import distinct
from streamer.topics.arrays import Ints, Mask, is_among, row_numbers
from streamer.topics.live import identity
from streamer.topics.live.baseline import PRIOR_TEXTS
from streamer.topics.live.sparks import MIN_SURPRISE, normal_rates, surprise
from streamer.topics.live.story import Story
from streamer.topics.live.tracking import Tracking
from streamer.topics.live.window import RecentWindow
from streamer.topics.method.clusterer import find_clusters
from streamer.topics.method.collection import collection_terms
from streamer.topics.method.corpus import build_corpus

SLACK_TEXTS = 2
"""Added to the texts that are expected to hold a term, so that a few are no burst."""
MIN_FREE_SHARE = 0.7
"""A term can start a cluster when this share of its texts are in no topic."""
MIN_LEAD_SHARE = 0.3
RENAME_RATIO = 1.25
NEW_STREAM_TEXTS = 1_000
"""Until the baseline has this many, it cannot tell a story from the words by which the posts were collected."""
MIN_BACKGROUND_COVERAGE = 0.85
"""Less than it takes to find the background, so that chance does not take it away again."""


def run(tracking: Tracking, now: int, start: int, retention: int | None) -> bool:
    """On the window from `start` to `now`. True if it clustered only a sample."""
    _note_background(tracking)
    _review(tracking, now, retention)
    sampled = len(leads := _leads(tracking)) > 0 and _cluster(tracking, leads)
    _move_on(tracking.window, start)
    tracking.stories[:] = [story for story in tracking.stories if story.row.live or story.row.tally.seen_at > start]
    tracking.state.ran_at, tracking.state.window_start = now, start
    return sampled


def _note_background(tracking: Tracking) -> None:
    """It is settled while the stream is new. A story that fills a known stream is news."""
    window, state, written = tracking.window, tracking.state, tracking.window.posts.terms
    if window.baseline.texts >= NEW_STREAM_TEXTS:
        return
    background = collection_terms(written).tolist()
    if not background:
        covered = distinct(row_numbers(written.bounds)[np.isin(written.terms, state.background)])
        background = state.background if len(covered) >= MIN_BACKGROUND_COVERAGE * len(written) else []
    if background != state.background:
        state.background = background
        window.reindex()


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
    """The terms that many accounts use far more than is normal, outside any topic. No other could be news."""
    window, usage, burst = tracking.window, tracking.window.usage, tracking.settings.topic_burst
    columns, uses = usage.first_by_each_account
    accounts = np.bincount(columns, minlength=len(usage.terms))
    free = np.bincount(columns[window.free_texts()[usage.texts[uses]]], minlength=len(usage.terms))
    common = np.flatnonzero((free >= burst * SLACK_TEXTS) & (free >= MIN_FREE_SHARE * accounts))
    expected = normal_rates(window.baseline, usage.terms[common], 0, PRIOR_TEXTS) * len(usage.first_posts)
    leads = usage.terms[common[free[common] >= burst * (expected + SLACK_TEXTS)]]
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
            members = sample[np.isin(text_of, cluster.texts)]
            seeds = members[(window.holding(news) & window.free_texts())[members]]
            if len(seeds) >= max(settings.topic_min_texts, MIN_LEAD_SHARE * len(members)):
                tracking.emerge(seeds, news[0])
    return len(sample) < len(texts)


def _is_surprising(window: RecentWindow, terms: Ints) -> Mask:
    """Which terms have more uses in the window than chance would give. One such word is enough for a topic."""
    usage, rates = window.usage, normal_rates(window.baseline, terms, 0, 0)
    scores = surprise(usage.frequencies_of(terms) + 1, len(usage.first_posts), rates, window.baseline.texts + 1)
    return np.asarray(scores >= MIN_SURPRISE)


def _move_on(window: RecentWindow, start: int) -> None:
    """Posts become part of the normal only as they leave the window, so a growing story is not judged by itself."""
    if (leaving := window.posts.facts["time"] <= start).any():
        texts = leaving[window.usage.first_posts]
        window.baseline.learn(start, int(texts.sum()), *window.usage.lesson(texts, window.free_texts()))
        window.keep(~leaving)
