"""Naive Bayes over bags of words. Each window of an earlier text is a class, and a new window is assigned to one."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import Generic, TypeVar, get_args

from streamer.compiled import step
from streamer.copies.settings import DEFAULT_MODEL, Model

Word = TypeVar("Word", bound=Hashable)

MODELS: tuple[Model, ...] = get_args(Model)
MULTINOMIAL, IDF, BERNOULLI = range(3)


@step
def log_likelihood(model: int, shared: float, rarity: float, size: int, class_size: int, vocabulary: int) -> float:
    """Of a window of `size` known words, of which a class holds `shared`; `rarity` sums log(N_c / N_w) over those.

    With add-one smoothing a word's probability takes two values only, so the products need no loop over words.
    """
    if model == IDF:
        return rarity
    held, absent = 2 / (class_size + vocabulary), 1 / (class_size + vocabulary)
    total = shared * math.log(held) + (size - shared) * math.log(absent)
    if model == BERNOULLI:
        others = vocabulary - class_size - size + shared
        total += (class_size - shared) * math.log1p(-held) + others * math.log1p(-absent)
    return total


def sliding_windows(words: Sequence[Word], size: int) -> list[frozenset[Word]]:
    return [frozenset(words[start : start + size]) for start in range(max(1, len(words) - size + 1))]


class WindowClassifier(Generic[Word]):
    """The models on their own, with a uniform prior, for any set of windows."""

    def __init__(self, classes: Iterable[Iterable[Word]], model: Model = DEFAULT_MODEL) -> None:
        self._classes = [frozenset(words) for words in classes]
        self._model = MODELS.index(model)
        self._holders: defaultdict[Word, list[int]] = defaultdict(list)
        for number, words in enumerate(self._classes):
            for word in words:
                self._holders[word].append(number)

    def log_score(self, window: Iterable[Word], number: int) -> float:
        words, held, classes = frozenset(window), self._classes[number], len(self._classes)
        rarity = math.fsum(math.log(classes / len(self._holders[word])) for word in words & held)
        # Bernoulli multiplies over the vocabulary, so a word outside it has no factor.
        size = sum(word in self._holders for word in words) if self._model == BERNOULLI else len(words)
        likelihood = log_likelihood(self._model, len(words & held), rarity, size, len(held), len(self._holders))
        return likelihood - math.log(classes)

    def classify(self, window: Iterable[Word]) -> int | None:
        """The most probable class among those that share a word with the window; of equals, the first."""
        words = frozenset(window)
        offered = {number for word in words for number in self._holders.get(word, ())}
        return max(sorted(offered), key=lambda number: self.log_score(words, number), default=None)
