"""What each character is, and which plain letters it stands for, from Unicode's own data.

The table has a row for every code point, filled when the character is first seen.
"""

import unicodedata
from functools import cache

import numpy as np
import regex
from numpy.typing import NDArray

Table = NDArray[np.int32]
Codes = NDArray[np.uint32]

# Columns. A character folds to at most four letters, as the ligature ffi and the Korean syllables do.
KIND, ACCENT, LOOKS, FOLDED = 0, 1, 2, 3
MOST_LETTERS = 4

# Kinds. Those from DIGIT on can begin a word.
(
    UNSEEN,
    SPACE,
    SEPARATOR,  # punctuation that parts words even with no space beside it
    SYMBOL,  # anything else that is no letter: pushed into a word, it is stepped over
    INVISIBLE,  # also the marks that a word is still itself without
    TRAILER,  # a vowel sign or the like, which spells something and belongs to the letter before it
    DIGIT,
    LATIN,
    FOREIGN,  # any other script that is written with spaces
    SYLLABLE,  # Chinese characters and Korean syllables: a word each
    UNSPACED,  # Thai, Lao, Khmer, Burmese and kana: cut into short pieces
) = range(11)

_KINDS = [
    (kind, regex.compile(pattern))
    for kind, pattern in (
        (INVISIBLE, r"[\p{Default_Ignorable_Code_Point}\p{Cf}\N{ARABIC TATWEEL}]"),
        (SPACE, r"[\s\p{Cc}\N{BRAILLE PATTERN BLANK}]"),
        (INVISIBLE, r"(?=\p{M})[\p{Inherited}\p{Common}\p{Arabic}\p{Hebrew}\p{Cyrillic}\p{Syriac}]"),
        (TRAILER, r"[\p{M}\p{Hangul_Syllable_Type=V}\p{Hangul_Syllable_Type=T}]"),
        (DIGIT, r"\p{Nd}"),
        (SYLLABLE, r"(?=[\p{L}\p{Nl}])[\p{Han}\p{Hangul}\p{Yi}]"),
        (UNSPACED, r"(?=\p{L})[\p{Line_Break=SA}\p{scx=Hiragana}\p{scx=Katakana}]"),
        (SYMBOL, r"\p{Lm}"),  # mostly apostrophes
        (LATIN, r"(?=\p{L})\p{Latin}"),
        (FOREIGN, r"\p{L}"),
        (SEPARATOR, r'[,;:/\\"#&+=<>—–«»“”\p{Ps}\p{Pe}]|(?![.!])\p{Terminal_Punctuation}'),
    )
]
# Boxed, small-capital and stroked letters have no decomposition, but their names say what they are.
_STYLED_NAME = regex.compile(r"LATIN (?:\w+ )*?(?:LETTER|CAPITAL)(?: SMALL| CAPITAL| DOTLESS)* ([A-Z])(?: WITH .*)?$")

# Letters in everyday use, which come before the archaic ones of their script.
_SCRIPT_CODE_PAGES = {"GREEK": "iso8859-7", "CYRILLIC": "cp1251"}

_table: Table = np.zeros((0x110000, FOLDED + MOST_LETTERS + 1), np.int32)


def table_for(codes: Codes) -> Table:
    """The table, with a row for each of these code points."""
    rare = codes[codes > 127]
    for code in set(rare[_table[rare, KIND] == UNSEEN].tolist()):
        _fill(code)
    return _table


def _fill(code: int) -> None:
    character = chr(code)
    plain = _unstyled(character)
    letters = [part for part in plain if _kind(part) >= TRAILER][:MOST_LETTERS]
    if unicodedata.category(character) == "So" and len(plain) > 1 and len(letters) > 1:
        plain, letters = character, []  # the trade mark sign and its like are not part of the word before them
    row = _table[code]
    row[FOLDED : FOLDED + len(letters)] = [ord(_folded(letter)) for letter in letters]
    row[ACCENT] = sum(ord(part) for part in plain if unicodedata.combining(part) and _kind(part) == INVISIBLE)
    row[LOOKS] = ord(latin_twin(unicodedata.normalize("NFKD", character)[0]) or "\0") if code > 127 else 0
    # Last, because another thread takes a row with a kind to be complete.
    row[KIND] = _kind(letters[0]) if letters else SEPARATOR if len(plain) > 1 else _kind(plain)


def _unstyled(character: str) -> str:
    plain = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold())
    named = _STYLED_NAME.search(unicodedata.name(plain[0], "")) if _kind(plain[0]) != INVISIBLE else None
    return named[1].lower() + plain[1:] if named else plain


@cache
def _kind(character: str) -> int:
    return next((kind for kind, pattern in _KINDS if pattern.match(character)), SYMBOL)


def _folded(letter: str) -> str:
    """A lower-case letter, or the Latin one that it passes for where no other letter of its script does too.

    Being one to one, this keeps honest Russian or Greek words apart, and still undoes a swap in either direction.
    """
    if letter.isdecimal():
        return str(int(letter))
    if letter.isascii() or _kind(letter) not in (LATIN, FOREIGN):
        return letter
    twin = _cased_twin(letter)
    if twin and _kind(letter) == FOREIGN and _best_twins(_script(letter))[twin] != letter:
        return letter
    return twin or letter


def _cased_twin(letter: str) -> str | None:
    twin = latin_twin(letter.upper()[0]) or latin_twin(letter)
    # Unicode files everything that looks like a capital I under l.
    return "i" if twin == "l" and latin_twin(letter) == "i" else twin


@cache
def _best_twins(script: str) -> dict[str | None, str]:
    """For each Latin letter, the letter of this script with the best claim to pass for it."""
    letters = {letter.casefold()[0] for letter in _latin_twins() if _script(letter) == script}

    def claim(letter: str) -> tuple[bool, bool, int]:
        everyday = letter.encode(_SCRIPT_CODE_PAGES.get(script, "utf-8"), "ignore")
        return bool(everyday), letter.upper() != letter and bool(latin_twin(letter.upper()[0])), -ord(letter)

    return {_cased_twin(letter): letter for letter in sorted(letters, key=claim)}


def _script(letter: str) -> str:
    return unicodedata.name(letter, "").partition(" ")[0]


def latin_twin(letter: str) -> str | None:
    return _latin_twins().get(letter) if letter.isalpha() and not letter.isascii() else None


@cache
def _latin_twins() -> dict[str, str]:
    """Unicode's confusable letters (UTS #39) that look like one of a to z."""
    from confusable_homoglyphs.confusables import confusables_data

    twins = {}
    for written, glyphs in confusables_data.items():
        letter = written.strip("\N{LEFT-TO-RIGHT MARK}")
        bare = glyphs[0]["c"].replace("rn", "m")
        if letter.islower():  # such as the Greek eta, an n with a tail
            bare = "".join(part for part in bare if not unicodedata.combining(part))
        if len(letter) == len(bare) == 1 and bare.isascii() and bare.isalpha():
            twins[letter] = bare.lower()
    return twins


for _code in range(128):
    _fill(_code)
