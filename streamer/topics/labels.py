"""Names a topic in words that people wrote."""

from collections.abc import Iterable

from streamer.topics.words import is_fragment

MAX_LABELS = 10
_SAME_POSTS = 0.7
"""Two words are taken to come from the same posts when the rarer is in this share of the other's number."""


def readable(words: Iterable[tuple[str, float]]) -> list[str]:
    """From words and their frequencies, the strongest first: without the pieces that only ever come together."""
    labels: list[tuple[str, float]] = []
    for word, frequency in words:
        place = None
        for position in reversed(range(len(labels))):
            other, count = labels[position]
            if min(count, frequency) >= _SAME_POSTS * max(count, frequency) and (whole := _joined(word, other)):
                word, place = whole, position
                del labels[position]
        if place is not None:
            labels.insert(place, (word, frequency))
        elif not any(_overlap(word, other) for other, _ in labels):
            labels.append((word, frequency))
    return list(dict.fromkeys(word for word, _ in labels))[:MAX_LABELS]


def _joined(first: str, second: str) -> str | None:
    """The word that both are part of: a hashtag and a piece of it, or fragments that overlap."""
    short, long = sorted((first, second), key=len)
    if short.casefold() in long.casefold() and (is_fragment(short) or not long.islower() or len(short) > 3):
        return long
    return _overlap(first, second)


def _overlap(first: str, second: str) -> str | None:
    """Two fragments as one, if they overlap. Unless they always come together, the weaker straddles two words."""
    if is_fragment(first) and is_fragment(second):
        short = min(first, second, key=len)
        for length in range(len(short) - 1, (min(len(short), 3) - 1) // 2, -1):
            if first.endswith(second[:length]):
                return first + second[length:]
            if second.endswith(first[:length]):
                return second + first[length:]
    return None
