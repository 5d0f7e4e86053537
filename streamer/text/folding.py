"""A word as a row of numbers, with its disguises undone."""

import numpy as np
from numpy.typing import NDArray

from streamer.compiled import Ints, mix, step
from streamer.text.alphabet import (
    ACCENT,
    AFTER_NUMBER,
    BEFORE_NUMBER,
    DIGIT,
    FLAGS,
    FOLDED,
    FOREIGN,
    INSIDE_NUMBER,
    INVISIBLE,
    KIND,
    LATIN,
    LOOKS,
    MOST_LETTERS,
    NOT_LATIN,
    SIGN,
    SYLLABLE,
    UNLIKE_LATIN,
    UNSPACED,
    UPPER_CASE,
    Codes,
    Table,
)

Letters = NDArray[np.int32]

# Columns of a word.
(
    START,  # offsets in its text
    END,
    SHAPE,  # hash of its letters with every disguise undone: what matching compares
    SPELLING,  # hash that still tells "mail" from "mall", "of" from "off" and 1.5 from 15
    ACCENTS,  # hash of its accents, which tell Vietnamese words apart
    FIRST_LETTER,  # its letters, as a range in the array of letters
    LENGTH,
    WEIGHT,  # in tenths of a word
    SUBSTANCE,  # how much it says, in letters
    TRAITS,
) = range(10)
COLUMNS = 10

# Traits. They are no part of a wording.
(
    NUMERAL,  # it begins with a digit
    CAPITALISED,
    TAGGED,  # in a hashtag
    PIECE,  # of a script without spaces, so that a real word may begin or end inside it
    OTHER_SCRIPT,  # honestly so: the Russian "не" has the letters of "he"
    CLOSES,  # a clause: punctuation, a link or the text's end follows
    ASKS,  # a question mark follows
) = (1 << bit for bit in range(7))

WHOLE_WORD = 10
_SYLLABLE_WEIGHT, _SYLLABLE_SUBSTANCE = 5, 3
_PIECE_WEIGHT = 6
_MOST_SUBSTANCE = 8

_AT, _DOLLAR, _ZERO, _A, _I, _L, _S = b"@$0ails"
_DIGIT_LETTERS = np.array(list(b"oi2eas6tbg"))


@step
def fold(codes: Codes, table: Table, at: int, end: int, text_flags: int, word: Ints, letters: Letters) -> None:
    """Fills in a word's hashes, letters and traits. A letter is kept once, howevvver it is stretched."""
    kinds, flags = 1 << table[codes[at], KIND], 0
    for position in range(at, end if text_flags & NOT_LATIN or kinds != 1 << LATIN else at):
        kinds |= 1 << table[codes[position], KIND]
        flags |= table[codes[position], FLAGS]
    has_letters, latin_text = kinds >= 1 << LATIN, not text_flags & UNLIKE_LATIN
    # Honest text in another alphabet soon has a letter with no Latin twin.
    posing = kinds & 1 << FOREIGN != 0 and (latin_text or (kinds & 1 << LATIN != 0 and not flags & UNLIKE_LATIN))
    shape = spelling = accents = last = before_last = np.int64(0)
    count, written, stretched = word[FIRST_LETTER], 0, 0
    for position in range(at, end):
        code = codes[position]
        letter = np.int64(table[code, LOOKS if posing and table[code, LOOKS] else FOLDED])
        if not letter and _is_part_of_number(codes, table, position, at, end):
            spelling = mix(spelling, table[code, SIGN])
        elif not letter and has_letters and code in (_AT, _DOLLAR):
            letter = np.int64(_A if code == _AT else _S)
        column = FOLDED
        while letter:
            plain = np.int64(_DIGIT_LETTERS[letter - _ZERO]) if _ZERO <= letter < _ZERO + 10 else letter
            spelling = mix(spelling, plain if has_letters else letter)
            plain = np.int64(_I) if plain == _L else plain
            new = (plain != last) | (not has_letters)
            letters[count], shape = plain, mix(shape, plain) if new else shape
            count, written, stretched = count + new, written + 1, stretched + ((not new) & (plain == before_last))
            last, before_last, column = plain, last, column + 1
            letter = np.int64(table[code, column] if column < FOLDED + MOST_LETTERS else 0)
        accents += table[code, ACCENT] * written
    word[SHAPE], word[SPELLING], word[ACCENTS], word[LENGTH] = shape, spelling, accents, count - word[FIRST_LETTER]
    word[SUBSTANCE] = min(written - stretched, _MOST_SUBSTANCE)
    word[TRAITS] = CAPITALISED if table[codes[at], FLAGS] & UPPER_CASE else 0
    word[TRAITS] |= OTHER_SCRIPT if flags & NOT_LATIN and not posing else 0


@step
def _is_part_of_number(codes: Codes, table: Table, position: int, at: int, end: int) -> bool:
    """Such as the marks of -$1.5 and 10%, but not those of w@$ and v.4.c."""
    flags = table[codes[position], FLAGS]
    if not flags & (BEFORE_NUMBER | INSIDE_NUMBER | AFTER_NUMBER):
        return False
    before, after = position - 1, position + 1
    while before >= at and table[codes[before], KIND] == INVISIBLE:
        before -= 1
    while after < end and table[codes[after], KIND] == INVISIBLE:
        after += 1
    if before < at or table[codes[before], FLAGS] & BEFORE_NUMBER:
        return bool(flags & BEFORE_NUMBER and after < end and table[codes[after], KIND] <= DIGIT)
    if table[codes[before], KIND] != DIGIT:
        return False
    if after == end:
        return bool(flags & AFTER_NUMBER and table[codes[at], KIND] <= DIGIT)
    return bool(flags & INSIDE_NUMBER and table[codes[after], KIND] == DIGIT)


@step
def weigh(word: Ints, kind: int, tagged: bool) -> None:
    """`kind` is that of its first letter."""
    word[WEIGHT] = _SYLLABLE_WEIGHT if kind == SYLLABLE else _PIECE_WEIGHT if kind == UNSPACED else WHOLE_WORD
    if kind == SYLLABLE:
        word[SUBSTANCE] = _SYLLABLE_SUBSTANCE
    if kind == UNSPACED:
        word[TRAITS] |= PIECE
    if kind == DIGIT:
        word[TRAITS] |= NUMERAL
    if tagged:  # strangers share whole rows of hashtags
        word[WEIGHT] //= 2
        word[SUBSTANCE] //= 2
        word[TRAITS] |= TAGGED
