"""Disguises that take more than one character to see through. Undone, a text keeps its length and its offsets."""

import html
import re
from collections.abc import Iterator
from functools import lru_cache

import regex

FILLER = "\N{WORD JOINER}"
FORCE_LEFTWARD, FORCE_RIGHTWARD = "\N{RIGHT-TO-LEFT OVERRIDE}", "\N{LEFT-TO-RIGHT OVERRIDE}"
HALF_SPACE = "\N{ZERO WIDTH NON-JOINER}"
_FLAG_A, _FLAG_Z = "\N{REGIONAL INDICATOR SYMBOL LETTER A}", "\N{REGIONAL INDICATOR SYMBOL LETTER Z}"
_FLAG_LETTER = f"[{_FLAG_A}-{_FLAG_Z}]"

TELLTALES = re.compile(f"[{FORCE_LEFTWARD}{FORCE_RIGHTWARD}{HALF_SPACE}{_FLAG_A}-{_FLAG_Z}]")

_ENTITY = re.compile(r"&(?:amp;)*(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,30});")
_LONE_FLAG_LETTER = re.compile(f"{_FLAG_LETTER}(?<!{_FLAG_LETTER}.)(?!{_FLAG_LETTER})")
_PERSIAN_HALF_SPACE = re.compile(f"(?<=[\u0620-\u06ff]){HALF_SPACE}+")
_FORCED = re.compile(f"([{FORCE_LEFTWARD}{FORCE_RIGHTWARD}])([^\u202c-\u202e\n\r\u2029]+)")


def decoded(text: str) -> str:
    """Exports leave &amp; and its like in the text, at times escaped twice."""
    return _ENTITY.sub(lambda entity: _character(entity[0]), text)


@lru_cache(1024)
def _character(entity: str) -> str:
    once_escaped = entity.replace("amp;", "")
    character = html.unescape(once_escaped)
    if character == once_escaped:  # a bare ampersand, as in "Q&amp;A;"
        return entity.replace("amp;", FILLER * 4)
    return character.ljust(len(entity), FILLER)


def unmasked(text: str) -> str:
    """A text that has `TELLTALES`, as a reader sees it."""
    text = _LONE_FLAG_LETTER.sub(lambda letter: chr(ord("a") + ord(letter[0]) - ord(_FLAG_A)), decoded(text))
    if HALF_SPACE in text:
        text = _PERSIAN_HALF_SPACE.sub(lambda found: " " * len(found[0]), text)
    pieces: list[str] = []
    done = 0
    for start, end in backward_runs(text):
        pieces += text[done:start], *reversed(regex.findall(r"\X", text[start:end]))
        done = end
    return "".join([*pieces, text[done:]])


def backward_runs(text: str) -> Iterator[tuple[int, int]]:
    """Where an override shows letters against the direction of their script, so that they are stored backwards."""
    for run in _FORCED.finditer(text) if FORCE_LEFTWARD in text or FORCE_RIGHTWARD in text else ():
        runs_leftward = regex.search(r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}](?<=\p{L})", run[2]) is not None
        if runs_leftward == (run[1] == FORCE_RIGHTWARD):
            yield run.span(2)
