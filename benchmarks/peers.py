"""MinHash peers, used as their manuals show: one post at a time, 128 permutations, and an exact check of candidates."""

import re
import unicodedata
import uuid

PERMUTATIONS = 128
_NOT_WORDS = re.compile(r"https?://\S+|@\w+|\bRT\b")
_WORD = re.compile(r"\w+")


def _words(text):
    return _WORD.findall(unicodedata.normalize("NFKC", _NOT_WORDS.sub(" ", text)).lower())


def character_grams(text):
    joined = " ".join(_words(text))
    return {joined[start : start + 5] for start in range(len(joined) - 4)}


def word_grams(text):
    words = _words(text)
    return set(map(" ".join, zip(words, words[1:], words[2:], strict=False)))


class Rensa:
    def __init__(self, threshold, bands):
        import rensa

        self._new_sketch = rensa.RMinHash
        self._index = rensa.RMinHashLSH(threshold, PERMUTATIONS, bands)

    def query_then_add(self, number, grams):
        sketch = self._new_sketch(PERMUTATIONS, 1)
        sketch.update(list(grams))
        similar = self._index.query(sketch)
        self._index.insert(number, sketch)
        return similar


class Datasketch:
    def __init__(self, threshold, redis_port):
        import datasketch

        storage = {
            "type": "redis",
            "basename": uuid.uuid4().hex[:8].encode(),
            "redis": {"host": "127.0.0.1", "port": redis_port},
        }
        self._blank = datasketch.MinHash(PERMUTATIONS)
        self._index = datasketch.MinHashLSH(threshold, PERMUTATIONS, storage_config=storage if redis_port else None)

    def query_then_add(self, number, grams):
        sketch = self._blank.copy()
        sketch.update_batch([gram.encode() for gram in grams])
        similar = self._index.query(sketch)
        self._index.insert(number, sketch, check_duplication=False)
        return similar


def closest_earlier(posts, shingle, index):
    """Each post's id, its most similar earlier candidate's, and their Jaccard similarity."""
    held, found = [], []
    for number, post in enumerate(posts):
        held.append(grams := shingle(post["text"]))
        best, best_similarity = None, 0
        for other in index.query_then_add(number, grams) if grams else ():
            shared = len(grams & held[other])
            if (similarity := shared / (len(grams) + len(held[other]) - shared)) > best_similarity:
                best, best_similarity = other, similarity
        if best is not None:
            found.append((post["id"], posts[best]["id"], best_similarity))
    return found
