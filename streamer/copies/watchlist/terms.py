"""Words as claims compare them: without their endings, and weighted by how rare they are in their language."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from streamer.compiled import Floats, Ints, kernel, mix, step
from streamer.text.folding import END, FIRST_LETTER, LENGTH, SPELLING, START, WEIGHT, WHOLE_WORD, Letters
from streamer.text.words import Words

_STEM_LETTERS = 6
_SHORTEST_STEM = 3
_FIRST_UNSPACED_LETTER = 0xE00
_D, _E, _G, _I, _N, _S = b"degins"

# A weight is the log of how much rarer a word is than this.
_COMMONPLACE = 1 / 300
_MOST_WEIGHT = 7.0
_WEIGHT_PER_UNKNOWN_LETTER = 1.2
_MOST_WORDS = 0.75


def terms_of(words: Words) -> Ints:
    """A number for each word. In a script without spaces, it stands for the word and the next."""
    terms = np.empty(len(words.rows), np.int64)
    _fill_terms(*words, terms)
    return terms


def term_ends(words: Words) -> Ints:
    """For each word, the offset at which its term ends."""
    return np.where(_paired(words), np.roll(words.rows[:, END], -1), words.rows[:, END])


def weights_of(texts: Sequence[str], words: Words, terms: Ints) -> Floats:
    """For each word; 0 where it repeats a term of its text."""
    starts, ends, weights = words.rows[:, START].tolist(), term_ends(words).tolist(), []
    for text, (first, after) in zip(texts, pairwise(words.firsts.tolist()), strict=True):
        text = text.replace("’", "'")
        written = [text[starts[at] : ends[at]].lstrip("#").casefold() for at in range(first, after)]
        known, seen = _language_of(written), set()
        for word, term in zip(written, terms[first:after].tolist(), strict=True):
            weights.append(0.0 if term in seen else known[word])
            seen.add(term)
    paired = _paired(words)
    return np.where(np.roll(paired, 1) & ~paired, 0.0, weights)  # a run's last letter is in the pair before


def _paired(words: Words) -> NDArray[np.bool_]:
    """The words whose term takes in the next."""
    rows = words.rows
    unspaced = (rows[:, WEIGHT] < WHOLE_WORD) & (words.letters[rows[:, FIRST_LETTER]] >= _FIRST_UNSPACED_LETTER)
    paired: NDArray[np.bool_] = unspaced & np.roll(unspaced, -1)
    paired[words.firsts[1:][np.diff(words.firsts) > 0] - 1] = False
    return paired


class _Language(dict[str, float]):
    """Each word's weight, worked out when it is first asked for."""

    def __init__(self, frequencies: Mapping[str, float]) -> None:
        self._frequencies = frequencies

    def __missing__(self, word: str) -> float:
        frequency = self._frequencies.get(word.removesuffix("'s"))
        weight = math.log(_COMMONPLACE / frequency) if frequency else _WEIGHT_PER_UNKNOWN_LETTER * len(word)
        self[word] = min(max(weight, 0.0), _MOST_WEIGHT)
        return self[word]

    def knows_most(self, words: list[str]) -> bool:
        return sum(word in self._frequencies for word in words) > _MOST_WORDS * len(words)

    def commonness(self, words: list[str]) -> float:
        return sum(math.log1p(self._frequencies.get(word, 0.0) * 1e6) for word in words)


def _language_of(words: list[str]) -> _Language:
    """The one that has most of them as stop words; of several, the one in which they are commonest."""
    votes: dict[str, int] = {}
    for codes in filter(None, map(_stop_words().get, words)):
        for code in codes:
            votes[code] = votes.get(code, 0) + 1
    most = max(votes.values(), default=0)
    if len(likeliest := [code for code, count in votes.items() if count == most] or ["en"]) == 1:
        return _language(likeliest[0])
    if "en" in likeliest and _language("en").knows_most(words):  # spares loading the others
        return _language("en")
    return max(map(_language, likeliest), key=lambda language: language.commonness(words))


@cache
def _stop_words() -> dict[str, list[str]]:
    import stopwordsiso

    codes = defaultdict(list)
    for code in sorted(stopwordsiso.langs()):
        for word in stopwordsiso.stopwords(code):
            codes[word].append(code)
    return dict(codes)


@cache
def _language(code: str) -> _Language:
    import stopwordsiso
    import wordfreq

    if code in wordfreq.available_languages("small"):
        return _Language(wordfreq.get_frequency_dict(code, "small"))
    return _Language(dict.fromkeys(stopwordsiso.stopwords(code), _COMMONPLACE / 3))


@step
def _is_unspaced(word: Ints, letters: Letters) -> bool:
    return bool(word[WEIGHT] < WHOLE_WORD and letters[word[FIRST_LETTER]] >= _FIRST_UNSPACED_LETTER)


@step
def _stem_length(word: Letters) -> int:
    """Cutting long words short joins their forms in any language. Short English ones lose their ending too."""
    length = len(word)
    if length - 3 >= _SHORTEST_STEM and word[length - 3] == _I and word[length - 2] == _N and word[length - 1] == _G:
        length -= 3
    elif length - 2 >= _SHORTEST_STEM and word[length - 2] == _E and word[length - 1] in (_D, _S):
        length -= 2
    elif length - 1 >= _SHORTEST_STEM and word[length - 1] in (_E, _S):
        length -= 1
    return min(length, _STEM_LETTERS)


@kernel
def _fill_terms(rows: Ints, letters: Letters, firsts: Ints, terms: Ints) -> None:
    for text in range(len(firsts) - 1):
        for at in range(firsts[text], firsts[text + 1]):
            word, term = rows[at], np.int64(0)
            if _is_unspaced(word, letters) and at + 1 < firsts[text + 1] and _is_unspaced(rows[at + 1], letters):
                term = mix(word[SPELLING], mix(0, rows[at + 1, SPELLING]))
            elif word[LENGTH] < _SHORTEST_STEM:  # its letters would not tell "70" from "to"
                term = word[SPELLING]
            else:
                own = letters[word[FIRST_LETTER] : word[FIRST_LETTER] + word[LENGTH]]
                for letter in own[: _stem_length(own)]:
                    term = mix(term, letter)
            terms[at] = term
