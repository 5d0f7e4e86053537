"""Splits a run of text into words as people wrote them, and folds each to the term that it stands for."""

import html
import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import pairwise

import regex
import Stemmer

from streamer.text.alphabet import latin_twin
from streamer.topics.method.stopwords import languages_by_word

SENTENCE_END = "."
MAX_WORD_CHARACTERS = 40

_SYLLABIC = r"\p{Han}\p{Hangul}"
_ALPHABETIC = r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[[\p{{L}}\p{{M}}\p{{Nd}}]--[{_SYLLABIC}{_ALPHABETIC}\p{{Hiragana}}\p{{Katakana}}ー\ufe0f]]"
_PIECE = regex.compile(
    rf"""(?P<address>(?i:https?:|www\.)[!-~]*|@\w{{1,30}})
        |(?P<word>\#?{_LETTER}+(?:'{_LETTER}+)*|[\p{{Katakana}}ー]{{2,}})
        |(?P<syllabic>[{_SYLLABIC}]+)
        |(?P<alphabetic>[[{_ALPHABETIC}]&&[\p{{L}}\p{{M}}]]+)
        |(?P<end>\p{{Sentence_Terminal}}+(?![\p{{Latin}}\d]))""",
    regex.VERBOSE | regex.VERSION1,
)
_PLAIN_WORD = re.compile(r"""["'«(“]?([A-Za-z]+|[А-я]+)["'»)”,:;]*([.!?]*)""")  # most tokens, and quick to match
_HASHTAG_PART = regex.compile(r"\p{Lu}+(?!\p{Ll})|\p{Lu}?\p{Ll}+|\d+")
_INVISIBLE = regex.compile(r"\p{Default_Ignorable_Code_Point}")
_ACCENT = re.compile(r"[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]")
_LATIN = re.compile("[A-Za-z]")
_OTHER_ALPHABET = regex.compile(r"(?!\p{Latin})[\p{Lu}\p{Ll}]")
_GRAPHEME = regex.compile(r"\X")
_UNSPACED = regex.compile(rf"[{_SYLLABIC}{_ALPHABETIC}]")
_PARTICLES = "的了是我你他她在也都就吗呢吧啊"  # other listed characters are often half of a word
_STEMMERS = {"CYRILLIC": "russian", "GREEK": "greek", "ARABIC": "arabic", "DEVANAGARI": "hindi", "TAMIL": "tamil"}


def split_words(token: str) -> Sequence[str]:
    """The words and sentence ends of a token without spaces. Links and mentions give nothing."""
    if plain := _PLAIN_WORD.fullmatch(token):
        return (plain[1], SENTENCE_END) if plain[2] else (plain[1],)
    return tuple(_split(token))


def _split(token: str) -> Iterator[str]:
    if "&" in token:
        token = html.unescape(token)
    if not token.isascii():
        token = _INVISIBLE.sub("", unicodedata.normalize("NFKC", token.replace("…", " "))).replace("’", "'")
        token = _undisguised(token)
    for piece in _PIECE.finditer(token):
        match piece.lastgroup:
            case "word":
                yield from _with_hashtag_parts(piece[0].removesuffix("'s"))
            case "syllabic":
                yield from _syllable_pairs(piece[0])
            case "alphabetic":
                run = _GRAPHEME.findall(piece[0])
                yield from map("".join, zip(run, run[1:], run[2:], strict=False))
            case "end":
                yield SENTENCE_END


def _undisguised(token: str) -> str:
    """A Latin word with look-alike letters from another script, in Latin letters."""
    if not (_LATIN.search(token) and (strangers := _OTHER_ALPHABET.findall(token))):
        return token
    twins = {letter: latin_twin(letter) for letter in strangers}
    return token.translate(str.maketrans(twins)) if all(twins.values()) else token


def fold(word: str) -> str:
    """The same for all cases, accents and inflections of a word."""
    word = word.casefold()
    if word.isascii():
        return str(_stemmer("english").stemWord(word))
    if stemmer := _stemmer_of_script(word[0]):
        return _without_accents(stemmer.stemWord(word))
    return str(_stemmer("english").stemWord(_without_accents(word)))


def is_fragment(word: str) -> bool:
    """Scripts without spaces are cut into overlapping pieces, which need joining to be read."""
    return _UNSPACED.match(word) is not None


def continues(fragment: str, following: str) -> bool:
    """Whether two fragments overlap in all but one letter of each."""
    return is_fragment(fragment) and is_fragment(following) and letters(fragment)[1:] == letters(following)[:-1]


def join_fragments(fragments: Sequence[str]) -> str:
    """Each must continue the one before."""
    return fragments[0] + "".join(letters(fragment)[-1] for fragment in fragments[1:])


@lru_cache(maxsize=10_000)
def letters(text: str) -> tuple[str, ...]:
    """Each with its marks."""
    return tuple(_GRAPHEME.findall(text))


def _with_hashtag_parts(word: str) -> list[str]:
    if not word.startswith("#"):
        return [word]
    parts = _HASHTAG_PART.findall(word)
    return [word[1:], *parts] if len(parts) > 1 else [word[1:]]


def _syllable_pairs(run: str) -> Iterator[str]:
    stop = languages_by_word()
    for first, second in pairwise(run):
        if (first not in stop or second not in stop) and first not in _PARTICLES and second not in _PARTICLES:
            yield first + second


def _without_accents(word: str) -> str:
    return _ACCENT.sub("", unicodedata.normalize("NFD", word))


@cache
def _stemmer_of_script(letter: str) -> Stemmer.Stemmer | None:
    language = _STEMMERS.get(unicodedata.name(letter, "").partition(" ")[0])
    return _stemmer(language) if language else None


@cache
def _stemmer(language: str) -> Stemmer.Stemmer:
    return Stemmer.Stemmer(language, maxCacheSize=0)
