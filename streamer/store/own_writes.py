"""While a store's maker is the only one to have written rows, it need not ask Redis for a row that it never wrote."""

from collections.abc import Collection, Iterable
from itertools import compress

import numpy as np

from streamer.store.keys import as_numbers

_SLOTS = 1 << 23  # more keys than this only bring the questions back


class OwnWrites:
    """A filter over the keys of rows. It may take a key for written that was not, and never the reverse."""

    def __init__(self, birth: str) -> None:
        self.birth = birth
        self._marks = np.zeros(_SLOTS, bool)

    def note(self, keys: Iterable[bytes]) -> None:
        self._marks[as_numbers(keys) & (_SLOTS - 1)] = True

    def among(self, keys: Collection[bytes]) -> list[bytes]:
        return list(compress(keys, self._marks[as_numbers(keys) & (_SLOTS - 1)].tobytes()))
