"""The loop that cuts texts into words and folds each word. It runs over code points, so offsets come for free."""

import numpy as np
from numpy.typing import NDArray

from streamer.compiled import Ints, kernel, mix, step
from streamer.text.alphabet import (
    ACCENT,
    DIGIT,
    FOLDED,
    FOREIGN,
    INVISIBLE,
    KIND,
    LATIN,
    LOOKS,
    SEPARATOR,
    SPACE,
    SYLLABLE,
    SYMBOL,
    TRAILER,
    UNSPACED,
    Codes,
    Table,
)

Letters = NDArray[np.int32]

# Columns of a word.
(
    START,  # offsets in its text
    END,
    SHAPE,  # hash of its letters with every disguise undone: what matching compares
    SPELLING,  # hash that still tells "mail" from "mall"
    ACCENTS,  # hash of its accents, which tell Vietnamese words apart
    FIRST_LETTER,  # its letters, as a range in the array of letters
    LENGTH,
    WEIGHT,  # in tenths of a word
    SUBSTANCE,  # how much it says, in letters
) = range(9)
COLUMNS = 9

WHOLE_WORD = 10
_SYLLABLE_WEIGHT, _SYLLABLE_SUBSTANCE = 5, 3
_PIECE_WEIGHT, _LONGEST_PIECE = 6, 7
_MOST_SUBSTANCE = 8
_LONGEST_NAME = 64
_LONGEST_TAG = 24
_MOST_SYMBOLS = 2
_LONGEST_WORD = 26
_APOSTROPHES = ord("'"), ord("’")

_DASH, _BANG = b"-!"
_AT, _HASH, _AMPERSAND, _DOLLAR, _DOT, _SLASH, _SEMICOLON, _BLANK, _ZERO = b"@#&$./; 0"
_A, _H, _I, _L, _P, _R, _S, _T, _U, _W = b"ahilprstuw"
_DIGIT_LETTERS = np.array(list(b"oi2eas6tbg"))


@step
def _ascii_end(codes: Codes, at: int, stop: int) -> int:
    while at < stop and _BLANK < codes[at] < 127:
        at += 1
    return at


@step
def _begins_link(codes: Codes, at: int, stop: int) -> bool:
    if at + 4 > stop:
        return False
    first, second, third, fourth = codes[at] | 32, codes[at + 1] | 32, codes[at + 2] | 32, codes[at + 3] | 32
    if first == _W and second == _W and third == _W and fourth == _DOT:
        return True
    return bool(first == _H and second == _T and third == _T and fourth == _P)


@step
def _mention_end(codes: Codes, table: Table, at: int, stop: int) -> int:
    end = at + 1
    plain = end < stop and codes[end] < 127
    while end < min(stop, at + _LONGEST_NAME) and table[codes[end], KIND] > SEPARATOR:
        if plain and table[codes[end], KIND] >= SYLLABLE:
            break
        end += 1
    return end


@step
def _entity_end(codes: Codes, table: Table, at: int, stop: int) -> int:
    """Exports often leave &amp; and its like in the text."""
    for end in range(at + 2, min(stop, at + 8)):
        if codes[end] == _SEMICOLON:
            return end + 1
        if table[codes[end], KIND] < DIGIT:
            break
    return at + 1


@step
def _stands_alone(codes: Codes, table: Table, at: int, stop: int) -> bool:
    if at >= stop or not DIGIT <= table[codes[at], KIND] <= FOREIGN:
        return False
    return bool(at + 1 == stop or table[codes[at + 1], KIND] <= SYMBOL)


@step
def _spelt_out_end(codes: Codes, table: Table, at: int, stop: int, going_on: bool) -> int:
    """The end of a word written as v a c c i n e or v/a/c/c/i/n/e. After one such word, short ones count too."""
    end = at
    while _stands_alone(codes, table, end, stop) and (end == at or codes[end - 1] == codes[at + 1]):
        end += 2
    return end - 1 if end - at >= (2 if going_on else 8) else at


@step
def _word_end(codes: Codes, table: Table, at: int, stop: int, joining: bool) -> int:
    end = position = at + 1
    symbols = 0
    while position < stop:
        kind = table[codes[position], KIND]
        if TRAILER <= kind <= FOREIGN or codes[position] == _DOLLAR:
            if codes[position] | 32 == _H and _begins_link(codes, position, stop):
                break
            end, symbols = position + 1, 0
        elif not joining and not table[codes[position], ACCENT] and codes[position] not in _APOSTROPHES:
            break
        elif kind == INVISIBLE:
            end += end == position
        elif kind == SYMBOL and symbols < _MOST_SYMBOLS:
            # One dot or dash may be pushed into a word, but a row of them is a pause between two.
            symbols += _MOST_SYMBOLS if codes[position] in (_DOT, _DASH, _BANG) else 1
        else:
            break
        position += 1
    return end


@step
def _is_many_words(codes: Codes, table: Table, at: int, end: int) -> bool:
    """Too long for one word: its👏symbols👏stand👏for👏spaces."""
    letters = 0
    for position in range(at, end if end - at > _LONGEST_WORD else at):
        letters += table[codes[position], KIND] >= DIGIT
    return letters > _LONGEST_WORD


@step
def _piece_end(codes: Codes, table: Table, at: int, stop: int) -> int:
    """The end of a syllable, or of a piece of a script without spaces.

    Pieces are cut where two neighbouring letters say so, never by position, so an edit disturbs only its own piece.
    """
    joins = table[codes[at], KIND] == UNSPACED
    end, last, length = at + 1, table[codes[at], FOLDED], 1
    for position in range(at + 1, stop):
        kind, letter = table[codes[position], KIND], table[codes[position], FOLDED]
        if kind == UNSPACED and joins and length < _LONGEST_PIECE and mix(mix(0, last), letter) % 3:
            last, length = letter, length + 1
        elif kind in (SYMBOL, INVISIBLE):
            continue
        elif kind != TRAILER:
            break
        end = position + 1
    return end


@step
def _tag_end(codes: Codes, table: Table, at: int, stop: int) -> int:
    """Where a hashtag in a script without spaces ends: on Weibo at a second #, elsewhere at a space."""
    for end in range(at, min(stop, at + _LONGEST_TAG)):
        if codes[end] == _HASH or table[codes[end], KIND] == SPACE:
            return end
    return stop if stop - at <= _LONGEST_TAG else -1


@step
def _is_bare_link(codes: Codes, at: int, end: int, stop: int) -> bool:
    """Such as bit.ly/x, where the word is the host."""
    if end + 1 >= stop or codes[end] != _SLASH or end - at < 4:
        return False
    return bool(codes[end - 3] == _DOT or codes[end - 4] == _DOT or (end - at > 5 and codes[end - 5] == _DOT))


@step
def _looks_latin(codes: Codes, table: Table, at: int, end: int) -> bool:
    for position in range(at, end):
        if table[codes[position], KIND] == FOREIGN and not table[codes[position], LOOKS]:
            return False
    return True


@step
def _fold(codes: Codes, table: Table, at: int, end: int, latin_text: bool, word: Ints, letters: Letters) -> None:
    """Fills in a word's hashes and letters."""
    has_letters = has_latin = has_foreign = False
    for position in range(at, end):
        kind = table[codes[position], KIND]
        has_letters |= kind > DIGIT
        has_latin |= kind == LATIN
        has_foreign |= kind == FOREIGN
    # Honest text in another alphabet soon has a letter with no Latin twin.
    posing = has_foreign and (latin_text or (has_latin and _looks_latin(codes, table, at, end)))
    shape = spelling = accents = np.int64(0)
    first = count = word[FIRST_LETTER]
    for position in range(at, end):
        code = codes[position]
        for column in range(FOLDED, table.shape[1]):
            letter = np.int64(table[code, column])
            if column == FOLDED and posing and table[code, LOOKS]:
                letter = np.int64(table[code, LOOKS])
            elif column == FOLDED and has_letters and code in (_AT, _DOLLAR):
                letter = np.int64(_A if code == _AT else _S)
            if not letter:
                break
            plain = _DIGIT_LETTERS[letter - _ZERO] if _ZERO <= letter < _ZERO + 10 else letter
            letters[count] = _I if plain == _L else plain
            shape = mix(shape, letters[count])
            spelling = mix(spelling, plain if has_letters else letter)
            count += 1
        accents += table[code, ACCENT] * (count - first)
    word[SHAPE], word[SPELLING], word[ACCENTS], word[LENGTH] = shape, spelling, accents, count - first


@step
def _weigh(word: Ints, kind: int, tagged: bool) -> None:
    if kind == SYLLABLE:
        word[WEIGHT], word[SUBSTANCE] = _SYLLABLE_WEIGHT, _SYLLABLE_SUBSTANCE
    else:
        word[WEIGHT] = _PIECE_WEIGHT if kind == UNSPACED else WHOLE_WORD
        word[SUBSTANCE] = min(word[LENGTH], _MOST_SUBSTANCE)
    if tagged:  # strangers share whole rows of hashtags
        word[WEIGHT] //= 2
        word[SUBSTANCE] //= 2


@step
def _noise_end(codes: Codes, table: Table, at: int, stop: int) -> int:
    """Past the link, mention, entity or punctuation here; `at` itself where a word begins."""
    code = codes[at]
    if code == _AT:
        return _mention_end(codes, table, at, stop)
    if code == _U and at + 1 < stop and codes[at + 1] == _SLASH:  # Reddit's mention
        return _mention_end(codes, table, at + 1, stop)
    if code == _AMPERSAND:
        return _entity_end(codes, table, at, stop)
    if _begins_link(codes, at, stop):
        return _ascii_end(codes, at, stop)
    if code == _DOLLAR and at + 1 < stop and table[codes[at + 1], KIND] == LATIN:
        return at
    return at + 1 if table[code, KIND] < DIGIT else at


@kernel
def scan(codes: Codes, bounds: Ints, table: Table, words: Ints, letters: Letters, firsts: Ints) -> None:
    """Text t is codes[bounds[t]:bounds[t + 1]], and its words become the rows firsts[t]:firsts[t + 1]."""
    count = letter_count = 0
    for text in range(len(bounds) - 1):
        at, stop, tag_end = bounds[text], bounds[text + 1], -1
        latin_text, apart_until, spelling_out = _looks_latin(codes, table, at, stop), at, False
        while at < stop:
            end = _noise_end(codes, table, at, stop)
            if end > at:
                at = end
                continue
            kind = table[codes[at], KIND]
            end = (
                _piece_end(codes, table, at, stop)
                if kind >= SYLLABLE
                else _spelt_out_end(codes, table, at, stop, spelling_out)
            )
            spelling_out = end > at and kind < SYLLABLE
            if end == at:
                end = _word_end(codes, table, at, stop, at >= apart_until)
                if (
                    at >= apart_until
                    and _is_many_words(codes, table, at, end)
                    and not _is_bare_link(codes, at, end, stop)
                ):
                    apart_until, end = end, _word_end(codes, table, at, stop, False)
            if _is_bare_link(codes, at, end, stop):
                end = _ascii_end(codes, end, stop)
            elif not (end - at == 2 and codes[at] | 32 == _R and codes[at + 1] | 32 == _T):
                word = words[count]
                marked = at > bounds[text] and codes[at - 1] == _HASH and at - 1 != tag_end
                tag_end = _tag_end(codes, table, at, stop) if marked and kind >= SYLLABLE else tag_end
                word[START], word[END], word[FIRST_LETTER] = (
                    at - marked - bounds[text],
                    end - bounds[text],
                    letter_count,
                )
                _fold(codes, table, at, end, latin_text, word, letters)
                _weigh(word, kind, marked or at < tag_end)
                letter_count += word[LENGTH]
                count += 1
            at = end
        firsts[text + 1] = count
