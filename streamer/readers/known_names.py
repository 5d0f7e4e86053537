"""Find the names of known accounts in a text, however many there are."""

import re
from collections import defaultdict
from collections.abc import Iterator

MAX_NAMES = 1_000_000

_SHORTEST = 3
_SHORTEST_INSIDE = 5  # shorter names are inside too many other words; numbers are names only from 6 digits

_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"  # or with glued endings
_LETTER = re.compile(rf"[^\W_{_UNSPACED}]")
_WORD = re.compile(rf"{_LETTER.pattern}+")
_UNSPACED_RUN = re.compile(rf"[{_UNSPACED}]\w*")
# Hashtags, and whatever has a dot or a slash between letters, but for X's short links.
_COMPOUND = re.compile(r" (?!https?://t\.co/\w+(?: |$))([^ #./]*+(?:#|[./]+\w)[^ ]*)")

Span = tuple[int, int, str]
"""A name's start and end, and what replaces it."""


class KnownNames:
    def __init__(self) -> None:
        self._replacements: dict[str, str] = {}
        self._by_first_word: defaultdict[str, set[tuple[int, int]]] = defaultdict(set)
        """How far into a name the word starts, and the name's length."""
        self._lengths_by_start: defaultdict[str, set[int]] = defaultdict(set)

    def __len__(self) -> int:
        return len(self._replacements)

    def add(self, name: str, replacement: str) -> None:
        name = _folded(name.removeprefix("@"))
        if name in self._replacements or len(name) < (2 * _SHORTEST if name.isdecimal() else _SHORTEST):
            return
        self._replacements[name] = replacement
        if word := _WORD.search(name):
            self._by_first_word[word[0]].add((word.start(), len(name)))
        if (len(name) >= _SHORTEST_INSIDE and not name.isdecimal()) or _UNSPACED_RUN.match(name):
            self._lengths_by_start[name[:_SHORTEST]].add(len(name))

    def replace(self, text: str) -> str:
        """A name counts as a word of its own, and also inside a hashtag, a link or a script without spaces."""
        folded = _folded(text)
        spans = [*self._as_words(folded), *self._inside_words(folded)]
        pieces, done = [], 0
        for start, end, replacement in sorted(spans, key=lambda span: (span[0], -span[1])):
            if start >= done:
                pieces += [text[done:start], replacement]
                done = end
        return "".join([*pieces, text[done:]])

    def _as_words(self, text: str) -> Iterator[Span]:
        if self._by_first_word.keys().isdisjoint(_WORD.findall(text)):
            return
        for word in _WORD.finditer(text):
            for offset, length in self._by_first_word.get(word[0], ()):
                start = word.start() - offset
                end = start + length
                replacement = self._replacements.get(text[start:end]) if start >= 0 else None
                if replacement and end <= len(text) and not _LETTER.match(text, end):
                    yield start, end, replacement

    def _inside_words(self, text: str) -> Iterator[Span]:
        words = [(word.start(1) - 1, word.end() - 1) for word in _COMPOUND.finditer(f" {text}")]
        if not text.isascii():
            words += [run.span() for run in _UNSPACED_RUN.finditer(text)]
        starts = self._lengths_by_start
        for start in [at for span in words for at in range(*span) if text[at : at + _SHORTEST] in starts]:
            for length in starts[text[start : start + _SHORTEST]]:
                if (replacement := self._replacements.get(text[start : start + length])) and start + length <= len(
                    text
                ):
                    yield start, start + length, replacement


def _folded(text: str) -> str:
    """Lower case with every character in its place: only İ would become two."""
    return text.replace("İ", "i").lower()
