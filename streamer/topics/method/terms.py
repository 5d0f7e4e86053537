"""Turns texts into arrays of terms. A term is the 32-bit hash of a folded word, the same in every process."""

import re
from array import array
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain, count, islice, repeat
from typing import Any, Self
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from streamer.arrays import Flags
from streamer.topics.arrays import Ints, bounds_of, gather, is_among, row_numbers
from streamer.topics.method.stopwords import ENGLISH, in_own_language, languages_by_word
from streamer.topics.method.words import MAX_WORD_CHARACTERS, SENTENCE_END, fold, split_words

MAX_CHARACTERS = 10_000
"""How much of a text is read. Its subject is plain by then."""

_BATCH = 5_000
_NO_TERM = 0
_TEXT_END = "\0"
_LAST_LATIN = "\u036f"
_LINK = re.compile(r"https?:[!-~]*")
_MENTION = re.compile(r"@[A-Za-z0-9_]+(?:[.@-][A-Za-z0-9_]+)*")


@dataclass(frozen=True, slots=True)
class TermLists:
    """The terms of some texts, in order of writing. Text `i` has the entries from `bounds[i]` to `bounds[i + 1]`."""

    bounds: Ints
    terms: Ints
    words: Ints
    """Each term as it was written: an index into the vocabulary's spellings."""
    opens_sentence: Flags
    is_filler: Flags
    """A stop word in the language that its text seems to be in."""

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def take(self, texts: Ints) -> Self:
        entries, bounds = gather(self.bounds, texts)
        return type(self)(bounds, *(column[entries] for column in self._columns()))

    def fingerprints(self) -> Ints:
        """The same for texts that have the same terms."""
        totals = np.append(np.uint64(0), np.cumsum(self.terms.astype(np.uint64) ** 2))
        return np.diff(totals[self.bounds])

    def ignoring(self, terms: Ints) -> Self:
        """With some terms, in ascending order, taken for stop words."""
        return replace(self, is_filler=self.is_filler | is_among(self.terms, terms)) if len(terms) else self

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        bounds = bounds_of(np.concatenate([np.diff(part.bounds) for part in parts]))
        return cls(bounds, *map(np.concatenate, zip(*(part._columns() for part in parts), strict=True)))

    def _columns(self) -> tuple[NDArray[Any], ...]:
        return self.terms, self.words, self.opens_sentence, self.is_filler


class Vocabulary:
    """Numbers the tokens and the words that it meets, so that each is analysed only once."""

    def __init__(self) -> None:
        self.spellings = [SENTENCE_END]
        self._token_numbers = defaultdict(count(1).__next__, {_TEXT_END: 0})
        self._token_bounds, self._token_words = array("q", [0, 1]), array("i", [0])
        self._word_numbers = defaultdict(count(1).__next__, {SENTENCE_END: 0})
        self._terms, self._languages = array("I", [_NO_TERM]), array("Q", [0])

    def __len__(self) -> int:
        return len(self._token_numbers)

    def read(self, texts: Sequence[str]) -> TermLists:
        starts = range(0, max(1, len(texts)), _BATCH)
        return TermLists.join([self._read(texts[start : start + _BATCH]) for start in starts])

    def _read(self, texts: Sequence[str]) -> TermLists:
        words, bounds = self._words(texts)
        terms = np.frombuffer(self._terms, np.uint32)[words]
        languages = np.frombuffer(self._languages, np.uint64)[words]
        text, kept, is_filler = row_numbers(bounds), np.flatnonzero(terms), np.zeros(len(words), bool)
        in_doubt = np.bincount(text[kept], languages[kept] != 0, len(texts)) > 0
        listed = np.flatnonzero((languages != 0) & in_doubt[text])
        is_filler[listed] = in_own_language(languages[listed], text[listed])
        opens_sentence = np.diff(np.cumsum(words == 0)[kept], prepend=-1) > 0
        return TermLists(kept.searchsorted(bounds), terms[kept], words[kept], opens_sentence, is_filler[kept])

    def _words(self, texts: Sequence[str]) -> tuple[Ints, Ints]:
        """The numbers of the texts' words, with 0 after each sentence, and the bounds of the texts."""
        joined = "".join([f"{text[:MAX_CHARACTERS].replace(_TEXT_END, ' ')} {_TEXT_END} " for text in texts])
        tokens = _MENTION.sub(" ", _LINK.sub(" ", joined)).replace("\n", " . ").split()
        numbers = np.fromiter(map(self._token_numbers.__getitem__, tokens), np.intp, len(tokens))
        self._learn(_added(self._token_numbers, len(self._token_bounds) - 1))
        entries, token_bounds = gather(np.frombuffer(self._token_bounds, np.int64), numbers)
        return np.frombuffer(self._token_words, np.int32)[entries], np.append(0, token_bounds[1:][numbers == 0])

    def _learn(self, tokens: list[str]) -> None:
        split = list(map(split_words, tokens))
        self._token_bounds.extend(accumulate(map(len, split), initial=self._token_bounds.pop()))
        self._token_words.extend(map(self._word_numbers.__getitem__, chain.from_iterable(split)))
        words = _added(self._word_numbers, len(self.spellings))
        languages = list(map(languages_by_word().get, map(str.lower, words), repeat(0)))
        self.spellings += words
        self._languages.extend(languages)
        self._terms.extend(map(_term, words, languages))


def _added(numbers: dict[str, int], known: int) -> list[str]:
    """The keys after the first few, without a walk over those."""
    return list(islice(reversed(numbers), len(numbers) - known))[::-1]


def _term(word: str, languages: int) -> int:
    # Only words in Latin letters are often a stop word in one language and a subject in another.
    always_filler = languages & ENGLISH or (languages and word[0] > _LAST_LATIN)
    useful = 1 < len(word) <= MAX_WORD_CHARACTERS and not (len(word) < 3 and word.isdigit())
    return crc32(fold(word).encode()) if useful and not always_filler else _NO_TERM
