"""The words that differ between a copy and its source, since one added "not" matters."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from msgspec import Struct
from rapidfuzz.distance import Indel, Levenshtein

from streamer.text.folding import ACCENTS, END, SPELLING, START
from streamer.text.words import Words, split_words

# In code points. More than this beside a passage is the rest of a long post, of which only the sentence is compared.
LONGEST_MARGIN = 600

_SENTENCE_END = re.compile(r"[.!?…]+[\"'”’)]*\s|[\n。！？؟।]")
_CHARACTERS_AT_ONCE = 1_000_000
# Finding the longest common subsequence takes a bit of memory for each pair of words.
_MOST_PAIRS_OF_WORDS = 100_000_000

_Range = tuple[int, int]


class Passage(NamedTuple):
    """A match of a copy: the source's whole text, and the offsets in either."""

    source: str
    start: int
    end: int
    source_start: int
    source_end: int


class Change(Struct, gc=False):
    """Words added, removed or replaced. The side that has none has an empty range where they would stand."""

    removed: str
    added: str
    start: int
    end: int
    source_start: int
    source_end: int


class Edits(NamedTuple):
    """Every change in and beside one passage, and the changed words as written, joined by spaces."""

    changes: Sequence[Change] = ()
    added_text: str = ""
    removed_text: str = ""


Copy = tuple[str, Sequence[Passage]]
Splitter = Callable[[Sequence[str]], Words]

_UNCHANGED = Edits()


def changed_words(text: str, source: str) -> list[Change]:
    """What was done to `source` to make `text`. Case, punctuation, links and look-alike letters are no change."""
    return list(edits(text, [Passage(source, 0, len(text), 0, len(source))])[0].changes)


def edits(text: str, passages: Sequence[Passage], split: Splitter = split_words) -> list[Edits]:
    """For each of a copy's passages. Give them all, so that one is not taken for words added to another."""
    return edits_of_many([(text, passages)], split)[0]


def edits_of_many(copies: Iterable[Copy], split: Splitter = split_words) -> list[list[Edits]]:
    """For each copy, as `edits`. A text is cut into words once for all the copies near it in the list."""
    found: list[list[Edits]] = []
    for batch, texts in _batches(copies):
        cut = _Cut(texts, split)
        found += [cut.edits(*copy) if _differs(copy) else [_UNCHANGED] * len(copy[1]) for copy in batch]
    return found


def _differs(copy: Copy) -> bool:
    text, passages = copy
    return any(passage.source != text for passage in passages)


def _batches(copies: Iterable[Copy]) -> Iterator[tuple[list[Copy], list[str]]]:
    """Copies, and the distinct texts that they need cut."""
    batch: list[Copy] = []
    texts: dict[str, None] = {}
    characters = 0
    for copy in copies:
        batch.append(copy)
        for text in (copy[0], *(passage.source for passage in copy[1])) if _differs(copy) else ():
            characters += 0 if text in texts else len(text)
            texts[text] = None
        if characters > _CHARACTERS_AT_ONCE:
            yield batch, list(texts)
            batch, texts, characters = [], {}, 0
    yield batch, list(texts)


class _Cut:
    """Texts cut into words, which are numbered through all of them."""

    def __init__(self, texts: list[str], split: Splitter) -> None:
        words = split(texts)
        firsts = words.firsts.tolist()
        self._words_of = dict(zip(texts, pairwise(firsts), strict=True))
        self._starts: list[int] = words.rows[:, START].tolist()
        self._ends: list[int] = words.rows[:, END].tolist()
        self._spellings: list[int] = (words.rows[:, SPELLING] + words.rows[:, ACCENTS]).tolist()

    def edits(self, text: str, passages: Sequence[Passage]) -> list[Edits]:
        own = [(passage.start, passage.end) for passage in passages]
        found = []
        for passage in passages:
            taken = [(other.source_start, other.source_end) for other in passages if other.source == passage.source]
            ours = _with_margins(text, (passage.start, passage.end), own)
            theirs = _with_margins(passage.source, (passage.source_start, passage.source_end), taken)
            found.append(self._compare(text, ours, passage.source, theirs))
        return found

    def _compare(self, text: str, ours: _Range, source: str, theirs: _Range) -> Edits:
        (first, last), (source_first, source_last) = self._within(text, ours), self._within(source, theirs)
        changes, added, removed = [], [], []
        for new, old in _differences(self._spellings[first:last], self._spellings[source_first:source_last]):
            new, old = (first + new[0], first + new[1]), (source_first + old[0], source_first + old[1])
            start, end = self._offsets(new, first, ours[0])
            source_start, source_end = self._offsets(old, source_first, theirs[0])
            changes.append(
                Change(source[source_start:source_end], text[start:end], start, end, source_start, source_end)
            )
            added += self._written(text, new)
            removed += self._written(source, old)
        return Edits(changes, " ".join(added), " ".join(removed))

    def _within(self, text: str, offsets: _Range) -> _Range:
        first, last = self._words_of[text]
        return bisect_left(self._starts, offsets[0], first, last), bisect_left(self._starts, offsets[1], first, last)

    def _offsets(self, words: _Range, first: int, opening: int) -> _Range:
        end = self._ends[words[1] - 1] if words[1] > first else opening
        return (self._starts[words[0]] if words[1] > words[0] else end), end

    def _written(self, text: str, words: _Range) -> list[str]:
        """Words that touch, as in Chinese, stay together."""
        written: list[str] = []
        for at in range(*words):
            if written and self._starts[at] == self._starts[at - 1]:
                continue  # in one run that is stored backwards
            touches = written and self._starts[at] == self._ends[at - 1]
            written.append((written.pop() if touches else "") + text[self._starts[at] : self._ends[at]])
        return written


def _differences(ours: list[int], theirs: list[int]) -> Iterator[tuple[_Range, _Range]]:
    measure = Indel if len(ours) * len(theirs) <= _MOST_PAIRS_OF_WORDS else Levenshtein
    at = source_at = 0
    for start, source_start, size in measure.editops(ours, theirs).as_matching_blocks():
        if start > at or source_start > source_at:
            yield (at, start), (source_at, source_start)
        at, source_at = start + size, source_start + size


def _with_margins(text: str, passage: _Range, passages: list[_Range]) -> _Range:
    """Out to the text's ends. What lies between two passages is the first's to the end of its sentence."""
    start, end = passage
    before = max((other_end for _, other_end in passages if other_end <= start), default=0)
    after = min((other_start for other_start, _ in passages if other_start >= end), default=len(text))
    if before:
        before = _sentence_end(text, before, start)
    if start - before > LONGEST_MARGIN:
        stops = [stop.end() for stop in _SENTENCE_END.finditer(text, start - LONGEST_MARGIN, start)]
        before = stops[-1] if stops else start - LONGEST_MARGIN
    if after < len(text) or after - end > LONGEST_MARGIN:
        after = _sentence_end(text, end, after)
    return before, after


def _sentence_end(text: str, start: int, limit: int) -> int:
    limit = min(limit, start + LONGEST_MARGIN)
    stop = _SENTENCE_END.search(text, start, limit)
    return stop.end() if stop else limit
