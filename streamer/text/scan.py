"""The loop that cuts texts into words and folds each word. It runs over code points, so offsets come for free."""

import numpy as np
from numpy.typing import NDArray

from streamer.compiled import Ints, kernel, mix, step
from streamer.text.alphabet import (
    ACCENT,
    AFTER_NUMBER,
    ARABIC,
    BEFORE_NUMBER,
    DIGIT,
    FLAGS,
    FOLDED,
    FOREIGN,
    INSIDE_NUMBER,
    INVISIBLE,
    KIND,
    LATIN,
    SEPARATOR,
    SIGN,
    SPACE,
    SYLLABLE,
    SYMBOL,
    TRAILER,
    UNSPACED,
    Codes,
    Table,
)
from streamer.text.folding import ASKS, CLOSES, END, FIRST_LETTER, LENGTH, START, TRAITS, Letters, fold, weigh
from streamer.text.masks import FILLER

_LONGEST_PIECE = 7
_LONGEST_NAME = 64
_LONGEST_TAG = 24
_MOST_SYMBOLS = 2
_LONGEST_WORD = 26
_APOSTROPHES = ord("'"), ord("’")

_FILLER = ord(FILLER)
_DASH, _BANG, _QUERY, _NEW_LINE = b"-!?\n"
_AT, _HASH, _DOLLAR, _DOT, _SLASH, _BLANK = b"@#$./ "
_H, _R, _T, _U = b"hrtu"
_HTTP, _WWW, _LOWER_CASE = map(int.from_bytes, (b"http", b"www.", b"    "))
_MEEM, _NOON, _YEH, _HEH, _ALEF = ord("م"), ord("ن"), ord("ي"), ord("o"), ord("l")  # as they are folded


@step
def _ascii_end(codes: Codes, at: int, stop: int) -> int:
    while at < stop and (_BLANK < codes[at] < 127 or codes[at] == _FILLER):
        at += 1
    return at


@step
def _four_letters(codes: Codes, at: int, stop: int) -> int:
    """In lower case and as one number."""
    if at + 4 > stop:
        return 0
    first, second, third, fourth = int(codes[at]), int(codes[at + 1]), int(codes[at + 2]), int(codes[at + 3])
    plain = first | second | third | fourth < 128
    return (first << 24 | second << 16 | third << 8 | fourth | _LOWER_CASE) * plain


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
def _shown(codes: Codes, table: Table, at: int, direction: int, limit: int) -> int:
    """The next position from `at` on that holds nothing invisible, or else `limit`."""
    while at != limit and table[codes[at], KIND] == INVISIBLE:
        at += direction
    return at


@step
def _is_inside_number(codes: Codes, table: Table, at: int, end_so_far: int, stop: int) -> bool:
    if not table[codes[at], FLAGS] & INSIDE_NUMBER or end_so_far != at:
        return False
    after = _shown(codes, table, at + 1, 1, stop)
    digit_before = table[codes[_shown(codes, table, at - 1, -1, 0)], KIND] == DIGIT
    return bool(digit_before and after < stop and table[codes[after], KIND] == DIGIT)


@step
def _number_start(codes: Codes, table: Table, at: int, free: int) -> int:
    """Takes in the sign and the currency of -$5, but not the dash of "covid -- 19". Before `free` is another word."""
    start = at
    for _ in range(2):
        before = _shown(codes, table, start - 1, -1, free - 1)
        if before < free or not table[codes[before], FLAGS] & BEFORE_NUMBER:
            break
        if before > free and table[codes[before], SIGN] == table[codes[before - 1], SIGN]:
            break
        start = before
    return start


@step
def _number_end(codes: Codes, table: Table, end: int, stop: int) -> int:
    return end + 1 if end < stop and table[codes[end], FLAGS] & AFTER_NUMBER else end


@step
def _affix_end(codes: Codes, table: Table, at: int, end: int) -> int:
    """Persian types its commonest prefix and its plural after a space, a half-space or nothing. All three part here."""
    stem = at + 1 if table[codes[at], FOLDED] == _NOON else at
    if end - stem >= 5 and table[codes[stem], FOLDED] == _MEEM and table[codes[stem + 1], FOLDED] == _YEH:
        return stem + 2
    plural = end - 2
    while plural > max(at, end - 4) and table[codes[plural + 1], FOLDED] == _YEH:
        plural -= 1
    if plural - at >= 3 and table[codes[plural], FOLDED] == _HEH and table[codes[plural + 1], FOLDED] == _ALEF:
        return plural
    return end


@step
def _word_end(codes: Codes, table: Table, at: int, stop: int, joining: bool) -> int:
    end = position = at + 1
    symbols = 0
    while position < stop:
        kind = table[codes[position], KIND]
        if TRAILER <= kind <= FOREIGN or codes[position] == _DOLLAR:
            if codes[position] | 32 == _H and _four_letters(codes, position, stop) == _HTTP:
                break
            end, symbols = position + 1, 0
        elif _is_inside_number(codes, table, position, end, stop):
            pass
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
def _noise_end(codes: Codes, table: Table, at: int, stop: int) -> int:
    """Past the link, mention or punctuation here; `at` itself where a word begins."""
    code = codes[at]
    if code == _AT:
        return _mention_end(codes, table, at, stop)
    if code == _U and at + 1 < stop and codes[at + 1] == _SLASH:  # Reddit's mention
        return _mention_end(codes, table, at + 1, stop)
    if _four_letters(codes, at, stop) in (_HTTP, _WWW):
        return _ascii_end(codes, at, stop)
    if code == _DOLLAR and at + 1 < stop and table[codes[at + 1], KIND] == LATIN:
        return at
    return at + 1 if table[code, KIND] < DIGIT else at


@step
def _pause(codes: Codes, table: Table, at: int) -> int:
    """What the noise here does to the word before it."""
    code = codes[at]
    if table[code, SIGN] == _QUERY:
        return CLOSES | ASKS
    return CLOSES if code == _NEW_LINE or table[code, KIND] not in (SPACE, INVISIBLE) else 0


@kernel
def survey(codes: Codes, bounds: Ints, table: Table, flags: Ints, met: NDArray[np.bool]) -> int:
    """Gathers the flags of each text's characters. Marks those that have no row yet, and returns how many there are."""
    count = 0
    for text in range(len(flags)):
        gathered = 0
        for code in codes[bounds[text] : bounds[text + 1]]:
            own = table[code, FLAGS]
            gathered |= own
            if not own:
                met[code] = True
                count += 1
        flags[text] = gathered
    return count


@kernel
def scan(codes: Codes, bounds: Ints, flags: Ints, table: Table, words: Ints, letters: Letters, firsts: Ints) -> None:
    """Text t is codes[bounds[t]:bounds[t + 1]], and its words become the rows firsts[t]:firsts[t + 1]."""
    count = letter_count = 0
    for text in range(len(flags)):
        origin, stop = bounds[text], bounds[text + 1]
        at = free = apart_until = origin
        tag_end, spelling_out = -1, False
        while at < stop:
            end = at + 1 if codes[at] == _BLANK else _noise_end(codes, table, at, stop)
            if end > at:
                if codes[at] != _BLANK and count > firsts[text]:
                    words[count - 1, TRAITS] |= _pause(codes, table, at)
                at, free = end, end if end > at + 1 else free
                continue
            kind = table[codes[at], KIND]
            if kind >= SYLLABLE:
                end = _piece_end(codes, table, at, stop)
            else:
                end = _spelt_out_end(codes, table, at, stop, spelling_out)
            spelling_out = end > at and kind < SYLLABLE
            if end == at:
                end = _word_end(codes, table, at, stop, at >= apart_until)
                if (
                    at >= apart_until
                    and _is_many_words(codes, table, at, end)
                    and not _is_bare_link(codes, at, end, stop)
                ):
                    apart_until, end = end, _word_end(codes, table, at, stop, False)
                if table[codes[at], FLAGS] & ARABIC:
                    end = _affix_end(codes, table, at, end)
            if _is_bare_link(codes, at, end, stop):
                end = _ascii_end(codes, end, stop)
            elif not (end - at == 2 and codes[at] | 32 == _R and codes[at + 1] | 32 == _T):
                word = words[count]
                marked = at > origin and codes[at - 1] == _HASH and at - 1 != tag_end
                tag_end = _tag_end(codes, table, at, stop) if marked and kind >= SYLLABLE else tag_end
                if kind == DIGIT:
                    at, end = _number_start(codes, table, at, free), _number_end(codes, table, end, stop)
                word[START], word[END], word[FIRST_LETTER] = at - marked - origin, end - origin, letter_count
                fold(codes, table, at, end, flags[text], word, letters)
                weigh(word, kind, marked or at < tag_end)
                letter_count += word[LENGTH]
                count += 1
            at = free = end
        if count > firsts[text]:
            words[count - 1, TRAITS] |= CLOSES
        firsts[text + 1] = count
