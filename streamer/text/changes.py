"""The words that differ between a copy and its source, since one added "not" matters."""

from difflib import SequenceMatcher

from msgspec import Struct

from streamer.compiled import Ints
from streamer.text.scan import ACCENTS, END, SPELLING, START
from streamer.text.words import split_words


class Change(Struct):
    """Words added, removed or replaced. The side that has none has an empty range where they would stand."""

    removed: str
    added: str
    start: int
    end: int
    source_start: int
    source_end: int


def changed_words(text: str, source: str) -> list[Change]:
    """What was done to `source` to make `text`. Case, punctuation, links and look-alike letters are no change."""
    words = split_words([text, source])
    ours, theirs = words.of(0), words.of(1)
    spellings = [(side[:, SPELLING] + side[:, ACCENTS]).tolist() for side in (ours, theirs)]
    changes = []
    for tag, first, last, source_first, source_last in SequenceMatcher(None, *spellings).get_opcodes():
        if tag != "equal":
            start, end = _span(ours, first, last)
            source_start, source_end = _span(theirs, source_first, source_last)
            changes.append(
                Change(source[source_start:source_end], text[start:end], start, end, source_start, source_end)
            )
    return changes


def _span(words: Ints, first: int, last: int) -> tuple[int, int]:
    end = int(words[last - 1, END]) if last else 0
    return (int(words[first, START]) if last > first else end), end
