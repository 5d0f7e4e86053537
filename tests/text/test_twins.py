"""Run as a module, this writes twins.txt again. That changes what is stored, so it needs a new stored format."""

import unicodedata
from collections import defaultdict

from confusable_homoglyphs.confusables import confusables_data

from streamer.text.alphabet import TWINS_FILE

HEADING = """\
# The letters that look like each of a to z, from the confusables of Unicode's UTS #39.
# Copyright Unicode, Inc., under the Unicode licence. Written by tests/text/test_twins.py.
"""


def from_unicode():
    twins = defaultdict(set)
    for written, glyphs in confusables_data.items():
        letter = written.strip("\N{LEFT-TO-RIGHT MARK}")
        bare = glyphs[0]["c"].replace("rn", "m")
        if letter.islower():  # such as the Greek eta, an n with a tail
            bare = "".join(part for part in bare if not unicodedata.combining(part))
        if len(letter) == len(bare) == 1 and bare.isascii() and bare.isalpha() and letter.isalpha():
            twins[bare.lower()].add(letter)
    return HEADING + "".join(f"{latin} {''.join(sorted(twins[latin]))}\n" for latin in sorted(twins))


def test_the_look_alike_letters_are_those_of_unicode():
    assert TWINS_FILE.read_text(encoding="utf-8") == from_unicode()


if __name__ == "__main__":
    TWINS_FILE.write_text(from_unicode(), encoding="utf-8")
