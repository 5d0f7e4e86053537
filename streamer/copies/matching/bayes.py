"""Naive Bayes over bags of words. Each window of an earlier text is a class, and a new window is assigned to one."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, Generic, TypeVar, get_args

import numpy as np

from streamer.compiled import Floats, step
from streamer.copies.settings import DEFAULT_MODEL, Model

Word = TypeVar("Word", bound=Hashable)

MODELS: tuple[Model, ...] = get_args(Model)
MULTINOMIAL, IDF, BERNOULLI = range(3)


@step
def log_likelihood(model: int, shared: Any, rarity: Any, size: int, class_size: Any, vocabulary: int) -> Any:
    """Of a window of `size` known words, of which a class holds `shared`; `rarity` sums log(N_c / N_w) over those.

    With add-one smoothing a word's probability takes two values only, so the products need no loop over words.
    Takes one class, or arrays with an entry for each.
    """
    if model == IDF:
        return rarity
    held, absent = 2 / (class_size + vocabulary), 1 / (class_size + vocabulary)
    total = shared * np.log(held) + (size - shared) * np.log(absent)
    if model == BERNOULLI:
        others = vocabulary - class_size - size + shared
        total += (class_size - shared) * np.log1p(-held) + others * np.log1p(-absent)
    return total


def sliding_windows(words: Sequence[Word], size: int) -> list[frozenset[Word]]:
    return [frozenset(words[start : start + size]) for start in range(max(1, len(words) - size + 1))]


class WindowClassifier(Generic[Word]):
    """The models on their own, with a uniform prior, for any set of windows."""

    def __init__(self, classes: Iterable[Iterable[Word]], model: Model = DEFAULT_MODEL) -> None:
        bags = [frozenset(words) for words in classes]
        holders = defaultdict(list)
        for number, bag in enumerate(bags):
            for word in bag:
                holders[word].append(number)
        self._model = MODELS.index(model)
        self._sizes = np.array([len(bag) for bag in bags])
        self._holders = {word: np.array(numbers) for word, numbers in holders.items()}

    def log_scores(self, window: Iterable[Word]) -> Floats:
        """Of each class."""
        words, classes = frozenset(window), len(self._sizes)
        known = sorted((self._holders[word] for word in words if word in self._holders), key=len)
        shared, rarity = np.zeros((2, classes))
        for holders in known:
            shared[holders] += 1
            rarity[holders] += np.log(classes / len(holders))
        # Bernoulli multiplies over the vocabulary, so a word outside it has no factor.
        size = len(known if self._model == BERNOULLI else words)
        scores: Floats = log_likelihood(self._model, shared, rarity, size, self._sizes, len(self._holders)) - np.log(
            classes
        )
        return scores

    def classify(self, window: Iterable[Word]) -> int | None:
        """The most probable class among those that share a word with the window; of equals, the first."""
        words = frozenset(window)
        offered = np.zeros(len(self._sizes), bool)
        for word in filter(self._holders.__contains__, words):
            offered[self._holders[word]] = True
        return int(np.where(offered, self.log_scores(words), -np.inf).argmax()) if offered.any() else None
