"""Naive Bayes over bags of words. Each window of an earlier text is a class, and a new window is assigned to one."""

from typing import Any, get_args

import numpy as np

from streamer.compiled import step
from streamer.copies.settings import Model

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
