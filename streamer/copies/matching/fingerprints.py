"""From a text's words: the id of its wording, and the keys under which its windows are indexed."""

import numpy as np

from streamer.compiled import Ints, kernel, mix, step
from streamer.text.folding import ACCENTS, FIRST_LETTER, LENGTH, SHAPE, SPELLING, SUBSTANCE, WEIGHT, WHOLE_WORD, Letters

# Less than this is a greeting or a stock reply, however many people write it.
FEWEST_WORDS = 4
LEAST_SUBSTANCE = 20

_KEY_SPAN = 5
_VOWELS = sum(1 << letter % 63 for letter in b"aeiouy")
_HASH_BITS = 56


@step
def _says_enough(words: Ints) -> bool:
    distinct = weight = substance = 0
    for at in range(len(words)):
        repeated = False
        for earlier in range(max(0, at - 40), at):
            repeated |= words[earlier, SHAPE] == words[at, SHAPE]
        if not repeated:
            distinct += 1
            weight += words[at, WEIGHT]
            substance += words[at, SUBSTANCE]
            if distinct >= FEWEST_WORDS and weight >= FEWEST_WORDS * WHOLE_WORD and substance >= LEAST_SUBSTANCE:
                return True
    return False


@step
def _priority(word: Ints, letters: Letters) -> int:
    """Long words first, then by a hash of the first letter and the set of consonants, which most typos leave alone."""
    if word[LENGTH] <= 3:
        return int(word[SHAPE] & ((1 << _HASH_BITS) - 1))
    consonants, count = np.int64(0), 0
    for letter in letters[word[FIRST_LETTER] : word[FIRST_LETTER] + word[LENGTH]]:
        bit = (np.int64(1) << np.int64(letter % 63)) & ~_VOWELS
        count += bit != 0 and not consonants & bit
        consonants |= bit
    return int(
        min(count, 3) << _HASH_BITS | mix(mix(0, letters[word[FIRST_LETTER]]), consonants) & ((1 << _HASH_BITS) - 1)
    )


@step
def _window_key(priorities: Ints) -> int:
    """Hashes the three distinct words that rank first, in whatever order they stand. 0 if there are not three."""
    first = second = third = np.int64(-1)
    for priority in priorities:
        if priority > first:
            first, second, third = priority, first, second
        elif first > priority > second:
            second, third = priority, second
        elif second > priority > third:
            third = priority
    return 0 if third < 0 else int(mix(mix(mix(0, first), second), third))


@kernel
def fingerprint(rows: Ints, letters: Letters, firsts: Ints, wordings: Ints, keys: Ints) -> None:
    """Fills `wordings` for each text and `keys` for the window at each word, with 0 where there is none."""
    for text in range(len(wordings)):
        words, own = rows[firsts[text] : firsts[text + 1]], keys[firsts[text] : firsts[text + 1]]
        if not _says_enough(words):
            continue
        for at in range(len(words)):
            wordings[text] = mix(wordings[text], words[at, SPELLING] + words[at, ACCENTS])
            own[at] = _priority(words[at], letters)
        previous = 0
        for at in range(len(words)):
            key = _window_key(own[at : at + _KEY_SPAN]) if at == 0 or at + _KEY_SPAN <= len(words) else 0
            own[at], previous = 0 if key == previous else key, key
