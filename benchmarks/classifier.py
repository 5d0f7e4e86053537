"""Streamer's Naive Bayes models as a plain classifier of windows, which is how they were published."""

from collections import defaultdict

import numpy as np

from streamer.copies.matching.bayes import BERNOULLI, MODELS, log_likelihood
from streamer.copies.settings import DEFAULT_MODEL


def sliding_windows(words, size):
    return [frozenset(words[start : start + size]) for start in range(max(1, len(words) - size + 1))]


class WindowClassifier:
    """The models on their own, with a uniform prior, for any set of windows."""

    def __init__(self, classes, model=DEFAULT_MODEL):
        bags = [frozenset(words) for words in classes]
        holders = defaultdict(list)
        for number, bag in enumerate(bags):
            for word in bag:
                holders[word].append(number)
        self._model = MODELS.index(model)
        self._sizes = np.array([len(bag) for bag in bags])
        self._holders = {word: np.array(numbers) for word, numbers in holders.items()}

    def log_scores(self, window):
        """Of each class."""
        words, classes = frozenset(window), len(self._sizes)
        known = sorted((self._holders[word] for word in words if word in self._holders), key=len)
        shared, rarity = np.zeros((2, classes))
        for holders in known:
            shared[holders] += 1
            rarity[holders] += np.log(classes / len(holders))
        # Bernoulli multiplies over the vocabulary, so a word outside it has no factor.
        size = len(known if self._model == BERNOULLI else words)
        return log_likelihood(self._model, shared, rarity, size, self._sizes, len(self._holders)) - np.log(classes)

    def classify(self, window):
        """The most probable class among those that share a word with the window; of equals, the first."""
        words = frozenset(window)
        offered = np.zeros(len(self._sizes), bool)
        for word in filter(self._holders.__contains__, words):
            offered[self._holders[word]] = True
        return int(np.where(offered, self.log_scores(words), -np.inf).argmax()) if offered.any() else None
