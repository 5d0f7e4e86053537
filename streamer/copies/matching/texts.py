"""Texts as the tracer reads them: without boilerplate, with an id for each wording and keys for its windows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from streamer.compiled import Ints
from streamer.copies.matching.fingerprints import fingerprint
from streamer.copies.matching.lexicon import classify
from streamer.text.folding import SHAPE
from streamer.text.words import Words, split_words


class Texts(NamedTuple):
    words: Words
    ids: Ints
    """For each text, a hash of its folded words; 0 if it is too slight to trace."""
    window_hashes: Ints
    """For each word, the key of the window that starts there, or 0."""

    def word_counts(self) -> list[int]:
        """0 for a text that is too slight to trace."""
        counts: list[int] = (np.diff(self.words.firsts) * (self.ids != 0)).tolist()
        return counts

    def keys(self, texts: Ints) -> tuple[Ints, Ints]:
        """The window keys of these texts, and for each the position in `texts` of the one that has it."""
        owners = np.full(len(self.ids), -1)
        owners[texts] = np.arange(len(texts))
        owners = np.repeat(owners, np.diff(self.words.firsts))
        wanted = (self.window_hashes != 0) & (owners >= 0)
        return self.window_hashes[wanted], owners[wanted]


class TextReader:
    def __init__(self, ignored: Sequence[str] = ()) -> None:
        known = split_words(ignored)
        self._ignored = [shapes for text in range(len(ignored)) if len(shapes := known.of(text)[:, SHAPE])]

    def words(self, texts: Sequence[str]) -> Words:
        words = split_words(texts)
        classify(words)
        return words.without(self._ignored) if self._ignored else words

    def read(self, texts: Sequence[str]) -> Texts:
        words = self.words(texts)
        ids, window_hashes = np.zeros(len(texts), np.int64), np.zeros(len(words.rows), np.int64)
        fingerprint(*words, ids, window_hashes)
        return Texts(words, ids, window_hashes)
