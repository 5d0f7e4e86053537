"""Posts by their words, hashtags, mentions and links. It goes through all the texts, so Redis needs no index."""

import re
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex

from streamer.arrays import NONE, Flags
from streamer.errors import UsageError
from streamer.store.rows import PostRow
from streamer.study.columns import folded_names
from streamer.study.posts import Posts, texts

MOST_TERMS = 32

_SEARCHED = "searched"
_POSTS_AT_ONCE = 250_000
_TERM = re.compile(r'["“”„«]([^"“”«»]+)["“”»]|(\S+)')
_LINK_OPENING = re.compile(r"^(https?://)?(www\.)?")
_AROUND_A_WORD = regex.compile(r"^[^\w#@$\p{S}]+|[^\w+\p{S}]+$")
# In these scripts a word touches its neighbours, or its particles.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"
_SPACED_LETTER = regex.compile(rf"(?![{_UNSPACED}])[\p{{L}}\p{{N}}\p{{M}}_]")
_BOUNDARY = rf"[^\pL\pN\pM_]|[{_UNSPACED}\x{{fe0f}}]"


def searchable(posts: list[PostRow]) -> dict[str, pa.Array]:
    """The details that `matching` needs."""
    return {_SEARCHED: texts([_folded(" ".join((post.text, *post.links))) for post in posts])}


def matching(posts: Posts, query: str, chosen: Flags) -> Flags:
    """Those of the chosen posts that have every term, as a whole word. `@name` also finds that account's posts."""
    terms = _terms(query)
    if len(terms) > MOST_TERMS:
        raise UsageError(f"a word search takes up to {MOST_TERMS} words: to find a whole text, use /api/search")
    for term in terms:
        found = _having(posts.table[_SEARCHED], term, chosen)
        if term.startswith("@") and (code := account_named(posts, term)) != NONE:
            found |= chosen & (posts.authors.codes == code)
        chosen = found
    return chosen


def account_named(posts: Posts, name: str) -> int:
    """As it is written, or else in any letter case and with or without an @."""
    if (code := posts.authors.code(name)) != NONE:
        return code
    return int(pc.index(posts.authors.folded, folded_names(texts([name]))[0]).as_py())


def _folded(text: str) -> str:
    return text.lower() if text.isascii() else normalize("NFKC", text).casefold().replace("’", "'").replace("i̇", "i")


def _terms(query: str) -> list[str]:
    """The longest first, as it is likely to be the rarest."""
    written = [" ".join(phrase.split()) or word for phrase, word in _TERM.findall(_folded(query))]
    terms = {_AROUND_A_WORD.sub("", _LINK_OPENING.sub("", term)) or term for term in written}
    return sorted(terms - {""}, key=len, reverse=True)


def _having(column: pa.ChunkedArray, term: str, chosen: Flags) -> Flags:
    words = ["".join(f"\\x{{{ord(character):x}}}" for character in word) for word in term.split()]
    before = f"(^|{_BOUNDARY})" if _SPACED_LETTER.match(term[0]) else ""
    after = f"($|{_BOUNDARY})" if _SPACED_LETTER.match(term[-1]) else ""
    # A plain string is looked for many times as fast as a pattern, so that comes first.
    patterns = max(words, key=len), before + r"\s+".join(words) + after
    found = np.zeros(len(chosen), bool)
    for start in range(0, len(chosen), _POSTS_AT_ONCE):
        hits, part = chosen[start : start + _POSTS_AT_ONCE].copy(), column.slice(start, _POSTS_AT_ONCE)
        for pattern in patterns:
            if hits.any():
                hits[hits] = pc.match_substring_regex(part if hits.all() else part.filter(hits), pattern).to_numpy()
        found[start : start + _POSTS_AT_ONCE] = hits
    return found
