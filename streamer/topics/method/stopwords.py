"""Words that say nothing about a subject, and the languages in which that is so."""

from functools import cache

import numpy as np
import stopwordsiso
from numpy.typing import NDArray

from streamer.arrays import Flags
from streamer.topics.arrays import Ints

ENGLISH = 1
"""The bit of English in a set of languages."""

_CHAT = "aint amp bc gonna gotta haha hahaha hey idk im lmao lmfao lol mt omg pls ppl rt smh tho ur wanna wow wtf yeah"
_NEWSWORTHY = "ai bill computer fire microsoft research test uk"  # in the English list, though stories turn on them
_MIN_CLUES = 2


@cache
def languages_by_word() -> dict[str, int]:
    """For each stop word, a bit for every language that lists it."""
    english = stopwordsiso.stopwords("en") - set(_NEWSWORTHY.split()) | set(_CHAT.split())
    table = dict.fromkeys(english, ENGLISH)
    for bit, language in enumerate(sorted(stopwordsiso.langs() - {"en"}), start=1):
        for word in stopwordsiso.stopwords(language):
            table[word] = table.get(word, 0) | 1 << bit
    return table


def in_own_language(languages: NDArray[np.uint64], posts: Ints) -> Flags:
    """Which listed words are stop words in the language of their post: "war" is one in German, but not in English.

    A post's language is the one that lists most of its words. `posts` numbers each word's post, in ascending order.
    """
    listed = np.unpackbits(languages.astype("<u8").view(np.uint8).reshape(-1, 8), axis=1, bitorder="little")
    _, starts, post = np.unique(posts, return_index=True, return_inverse=True)
    clues = np.add.reduceat(listed, starts, dtype=np.uint16)
    likeliest = clues >= np.maximum(clues.max(axis=1, keepdims=True), _MIN_CLUES)
    own = np.packbits(likeliest, axis=1, bitorder="little").view("<u8").ravel()
    return np.asarray(own[post] & languages != 0)
