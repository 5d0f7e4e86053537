"""Keeps the model at work on a live store. It reads far fewer posts than tracing does, so it must choose."""

import logging
import time
from collections.abc import Iterator, Mapping
from itertools import islice

from streamer.copies.cascades.reading import Cascades
from streamer.leads.echoes import cascades_in, coverage
from streamer.leads.meaning.meaning import WORDINGS_PER_STEP, Meaning
from streamer.store.keys import digest
from streamer.store.rows import PostRow

_NEW_POSTS_READ = 5000
_LARGEST_CASCADES = 500
_REST_PER_SECOND_OF_SWEEP = 10
_MOST_WAITING = 2000
_SECONDS_BETWEEN_WARNINGS = 300

log = logging.getLogger(__name__)


class Follower:
    """New posts come first, the most spread of them before the rest. A sweep of the whole store takes what is left."""

    def __init__(self, meaning: Meaning) -> None:
        self._meaning = meaning
        self._store = meaning.tracer.store
        self._reached = self._store.state().newest
        self._sweep: Iterator[dict[bytes, PostRow]] | None = None
        self._swept: object = None
        self._sweep_seconds = self._next_sweep = self._next_warning = 0.0

    def steps(self) -> Iterator[None]:
        """Ends when there is nothing to do for now. A step takes a few seconds at most."""
        meaning, busy = self._meaning, True
        while busy:
            for _ in meaning.claims.catch_up():
                self._sweep, self._swept, self._next_sweep = None, None, 0.0
                yield
            spare = self._attend(new := self._new_posts(), WORDINGS_PER_STEP)
            yield
            busy = self._sweep_on(spare)
            if new or not busy or meaning.linker.waiting() > _MOST_WAITING:
                yield from (None for _ in meaning.linker.steps())

    def _new_posts(self) -> dict[bytes, PostRow]:
        reached, newest = self._reached, self._store.state().newest
        if newest is None or newest == reached:
            return {}
        entries, _ = self._store.timeline.between(reached, newest, _NEW_POSTS_READ)
        self._reached = newest
        return self._store.view().load_posts(entries["key"][::-1].tolist())

    def _attend(self, posts: Mapping[bytes, PostRow], most: int, *, announce: bool = True) -> int:
        """Embeds up to `most` of their wordings, and finds their claims. Returns how many more it could have."""
        view, lacking = self._store.view(), self._meaning.lacking(posts)
        view.cascades.load(cascade for row in lacking.values() for cascade in cascades_in(row))
        reach = {
            wording: (row.posts, sum(cascade.posts for cascade in map(view.cascade, cascades_in(row)) if cascade))
            for wording, row in lacking.items()
        }
        firsts = self._meaning.embed(sorted(lacking, key=lambda wording: -sum(reach[wording]))[:most])
        self._meaning.find_claims({**firsts, **posts}, announce=announce)
        if len(lacking) > most:
            self._swept = None
            self._warn()
        return max(0, most - len(lacking))

    def _sweep_on(self, spare: int) -> bool:
        """Meets late posts, those that there was no time for, and the posts of new entries. False while it rests."""
        if self._sweep is None:
            state = self._store.state()
            standing = state.birth, self._store.counts().get("received")
            if standing == self._swept or time.monotonic() < self._next_sweep:
                return False
            self._sweep, self._swept, self._sweep_seconds = self._all_posts(), standing, 0.0
        began, sweep, self._sweep = time.thread_time(), self._sweep, None  # one that fails starts again
        if (posts := next(sweep, None)) is None:
            self._next_sweep = time.monotonic() + _REST_PER_SECOND_OF_SWEEP * self._sweep_seconds
            return False
        swept, self._swept = self._swept, None
        complete = self._attend(posts, spare and len(posts), announce=False) or spare
        self._sweep, self._swept = sweep, swept if complete else None
        self._sweep_seconds += time.thread_time() - began
        return True

    def _all_posts(self) -> Iterator[dict[bytes, PostRow]]:
        largest = Cascades(self._meaning.tracer).listed()
        origins = [digest(cascade.origin_id) for cascade in islice(largest, _LARGEST_CASCADES)]
        for start in range(0, len(origins), WORDINGS_PER_STEP):
            yield self._store.view().load_posts(origins[start : start + WORDINGS_PER_STEP])
        yield from self._meaning.stored_posts(WORDINGS_PER_STEP)

    def _warn(self) -> None:
        if time.monotonic() >= self._next_warning and (covered := coverage(self._store)):
            self._next_warning = time.monotonic() + _SECONDS_BETWEEN_WARNINGS
            log.warning(
                "the sentence model is behind the stream: it takes spreading texts first, and has read %.0f%% of the"
                " stored posts",
                100 * covered.share,
            )
