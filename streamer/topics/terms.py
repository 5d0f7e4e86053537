"""Turns texts into arrays of terms. A term is the 32-bit hash of a folded word, the same in every process."""

import re
from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Self
from zlib import crc32

import numpy as np

from streamer.topics.arrays import Ints, Mask, bounds_of, gather, row_numbers
from streamer.topics.stopwords import ENGLISH, in_own_language, languages_by_word
from streamer.topics.words import MAX_WORD_CHARACTERS, SENTENCE_END, fold, split_words

MAX_CHARACTERS = 10_000
"""How much of a text is read. Its subject is plain by then."""

_BATCH = 5_000
_NO_TERM = 0
_LINK = re.compile(r"https?://[!-~]*")


@dataclass(frozen=True, slots=True)
class TermLists:
    """The terms of some texts, in order of writing. Text `i` has the entries from `bounds[i]` to `bounds[i + 1]`."""

    bounds: Ints
    terms: Ints
    words: Ints
    """Each term as it was written: an index into the vocabulary's spellings."""
    opens_sentence: Mask
    is_filler: Mask
    """A stop word in the language that its text seems to be in."""

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def take(self, texts: Ints) -> Self:
        entries, bounds = gather(self.bounds, texts)
        return type(self)(bounds, *(column[entries] for column in self._columns()))

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        bounds = bounds_of(np.concatenate([np.diff(part.bounds) for part in parts]))
        return cls(bounds, *map(np.concatenate, zip(*(part._columns() for part in parts), strict=True)))

    def _columns(self) -> tuple[Ints, Ints, Mask, Mask]:
        return self.terms, self.words, self.opens_sentence, self.is_filler


class Vocabulary(dict[str, tuple[int, ...]]):
    """Maps each token to the numbers of its words, so that a token is analysed only once."""

    def __init__(self) -> None:
        self.spellings = [SENTENCE_END]
        self._numbers = {SENTENCE_END: 0}
        self._terms = array("I", [_NO_TERM])
        self._languages = array("Q", [0])

    def read(self, texts: Sequence[str]) -> TermLists:
        return TermLists.join(
            [self._read(texts[start : start + _BATCH]) for start in range(0, len(texts) or 1, _BATCH)]
        )

    def __missing__(self, token: str) -> tuple[int, ...]:
        plain = token.isascii() and token.isalpha()
        numbers = self[token] = (self._number(token),) if plain else tuple(map(self._number, split_words(token)))
        return numbers

    def _number(self, word: str) -> int:
        number = self._numbers.setdefault(word, len(self.spellings))
        if number == len(self.spellings):
            languages = languages_by_word().get(word.lower(), 0)
            # Only words in Latin letters are often a stop word in one language and a subject in another.
            always_filler = languages & ENGLISH or (languages and word[0] > "\u036f")
            useful = 1 < len(word) <= MAX_WORD_CHARACTERS and not (word.isdigit() and len(word) < 3)
            self.spellings.append(word)
            self._languages.append(languages)
            self._terms.append(crc32(fold(word).encode()) if useful and not always_filler else _NO_TERM)
        return number

    def _read(self, texts: Sequence[str]) -> TermLists:
        numbers: list[int] = []
        ends = [0]
        for text in texts:
            tokens = _LINK.sub(" ", text[:MAX_CHARACTERS]).replace("\n", " . ").split()
            numbers += chain.from_iterable(map(self.__getitem__, tokens))
            numbers.append(0)
            ends.append(len(numbers))
        words, bounds = np.array(numbers, np.int32), np.array(ends)
        terms = np.frombuffer(self._terms, np.uint32)[words]
        languages = np.frombuffer(self._languages, np.uint64)[words]
        listed, kept = np.flatnonzero(languages), np.flatnonzero(terms)
        is_filler = np.zeros(len(words), bool)
        is_filler[listed] = in_own_language(languages[listed], row_numbers(bounds)[listed])
        opens_sentence = np.diff(np.cumsum(words == 0)[kept], prepend=-1) > 0
        return TermLists(kept.searchsorted(bounds), terms[kept], words[kept], opens_sentence, is_filler[kept])
