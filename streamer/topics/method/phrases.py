"""Finds the word around a fragment of a script without spaces, by how the texts use it. It needs no dictionary."""

from collections import Counter

from streamer.topics.arrays import Floats, row_numbers
from streamer.topics.method.stopwords import languages_by_word
from streamer.topics.method.terms import TermLists
from streamer.topics.method.words import continues, join_fragments

AGREEMENT = 0.6
"""A word goes on while this share of its uses go on in the same way."""
DIP = 0.8
"""A pair of characters spans two words when it is rarer, by this factor, than the pairs on both sides."""
CLIFF = 0.3
"""Or than one of them by this factor, and no commoner than the other: a rare name then meets a common word."""
MAX_FRAGMENTS = 12


class Phrases:
    def __init__(self, texts: TermLists, spellings: list[str], frequencies: Floats) -> None:
        """`frequencies` has, for each entry of `texts`, how many texts of the whole window hold its term."""
        self._words: list[int] = texts.words.tolist()
        self._rows: list[int] = row_numbers(texts.bounds).tolist()
        self._frequencies: list[float] = frequencies.tolist()
        self._spelt = [spellings[word] for word in self._words]

    def around(self, word: int) -> tuple[str, int] | None:
        """The word that this fragment is part of, and a text that has it. None if the fragment straddles two words."""
        uses = [place for place, other in enumerate(self._words) if other == word]
        starts = [place for place in uses if not self._straddles(place)]
        if len(starts) < AGREEMENT * len(uses):
            return None
        length = 1
        while length < MAX_FRAGMENTS and (ends := self._go_on([start + length - 1 for start in starts], 1)):
            starts, length = [end - length for end in ends], length + 1
        while length < MAX_FRAGMENTS and (earlier := self._go_on(starts, -1)):
            starts, length = earlier, length + 1
        return join_fragments(self._spelt[starts[0] : starts[0] + length]), self._rows[starts[0]]

    def _go_on(self, places: list[int], step: int) -> list[int]:
        """The next places in one direction that have the fragment on which most agree, if there is one."""
        nexts = [place + step for place in places if self._leads(place, step) and not self._straddles(place + step)]
        for word, count in Counter(self._words[place] for place in nexts).most_common(1):
            if count >= AGREEMENT * len(places):
                return [place for place in nexts if self._words[place] == word]
        return []

    def _leads(self, place: int, step: int) -> bool:
        """Whether the fragment beside this one overlaps it."""
        first, second = sorted((place, place + step))
        in_one_text = first >= 0 and second < len(self._rows) and self._rows[first] == self._rows[second]
        return in_one_text and continues(self._spelt[first], self._spelt[second])

    def _straddles(self, place: int) -> bool:
        if len(self._spelt[place]) != 2:
            return False
        own = self._frequencies[place]
        beside = [self._frequencies[place + step] for step in (-1, 1) if self._leads(place, step)]
        if len(beside) == 2:
            return own < DIP * min(beside) or min(beside) >= own < CLIFF * max(beside)
        # Stop words leave no fragments, so a loose end that is a stop character may belong to one.
        loose_end = self._spelt[place][self._leads(place, -1)]
        return bool(beside) and loose_end in languages_by_word() and own < DIP * beside[0]
