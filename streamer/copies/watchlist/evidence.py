"""The words that a hit shares with its entry. They depend on the two texts alone, so they are not stored."""

from collections.abc import Sequence

from streamer.copies.watchlist.terms import term_ends, terms_of, weights_of
from streamer.text.folding import START
from streamer.text.words import split_words

Span = tuple[int, int]

_LEAST_WEIGHT = 1.0  # below this are words such as "people" and "would"


def shared_words(pairs: Sequence[tuple[str, str]]) -> list[list[Span]]:
    """For each passage and entry: where the passage has the entry's telling words."""
    entries = list(dict.fromkeys(entry for _, entry in pairs))
    known, words = split_words(entries), split_words([passage for passage, _ in pairs])
    known_terms = terms_of(known)
    telling = weights_of(entries, known, known_terms) >= _LEAST_WEIGHT
    wanted = {
        entry: set(known_terms[first:after][telling[first:after]].tolist())
        for entry, first, after in zip(entries, known.firsts[:-1], known.firsts[1:], strict=True)
    }
    terms, starts, ends = terms_of(words).tolist(), words.rows[:, START].tolist(), term_ends(words).tolist()
    found = []
    for (_, entry), first, after in zip(pairs, words.firsts[:-1], words.firsts[1:], strict=True):
        spans: list[Span] = []
        for at in range(first, after):
            if terms[at] in wanted[entry]:
                start = spans.pop()[0] if spans and starts[at] <= spans[-1][1] else starts[at]
                spans.append((start, ends[at]))
        found.append(spans)
    return found
