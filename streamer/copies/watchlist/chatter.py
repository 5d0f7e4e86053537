"""Which words the stream is full of at present. During an event, its words say nothing of any one claim about it."""

import threading

import numpy as np

from streamer.compiled import Floats, Ints
from streamer.text.words import Words

_SLOTS = 1 << 18
_POSTS_REMEMBERED = 20_000
_WORTHLESS_SHARE = 0.05  # of the posts
_BY_CHANCE = 10  # so that a few posts are no event


class Chatter:
    """Counts of terms in the recent posts that a process has seen. Safe to share between threads."""

    def __init__(self) -> None:
        self._counts = np.zeros(_SLOTS)
        self._posts = 0.0
        self._lock = threading.Lock()

    def hear(self, words: Words, terms: Ints, possible_hits: Ints) -> None:
        """Possible hits are left out, or a claim that spreads would make its own words commonplace."""
        heard = np.ones(len(words.firsts) - 1, bool)
        heard[possible_hits] = False
        slots = (terms[heard.repeat(np.diff(words.firsts))] if len(possible_hits) else terms) % _SLOTS
        with self._lock:
            if self._posts > _POSTS_REMEMBERED:
                self._counts *= (kept := _POSTS_REMEMBERED / 2 / self._posts)
                self._posts *= kept
            np.add.at(self._counts, slots, 1.0)
            self._posts += len(heard)

    def most_weights(self, terms: Ints) -> Floats:
        """What each can weigh, going by how common it has been."""
        with self._lock:
            shares = np.maximum(self._counts[terms % _SLOTS] - _BY_CHANCE, 1e-9) / max(self._posts, 1)
        weights: Floats = np.maximum(np.log(_WORTHLESS_SHARE / shares), 0)
        return weights
