import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamer.copies.matching.texts import TextReader
from streamer.text.scan import END, SHAPE, START
from streamer.text.words import split_words

PLAIN = "the vaccine was never tested on people"


def shapes(text):
    return split_words([text]).rows[:, SHAPE].tolist()


def written(text):
    return [text[start:end] for start, end in split_words([text]).rows[:, [START, END]].tolist()]


def styled(style):
    return "".join(unicodedata.lookup(style.format(c.upper())) if c.isalpha() else c for c in PLAIN)


@pytest.mark.parametrize(
    "disguised",
    [
        PLAIN.upper(),
        "thе vассinе wаs nеvеr tеstеd оn реорlе",
        "ТНЕ VАССІNЕ WАЅ NЕVЕR ТЕЅТЕD ОN РЕОРLЕ",
        "the ναccine wαs neνer tested οn peοple",
        "ΤΗΕ VΑCCΙΝΕ WΑS ΝΕVΕR ΤΕSΤΕD ΟΝ ΡΕΟΡLΕ",
        "ᎢᎻᎬ ᏙᎪᏟᏟiNᎬ ᎳᎪᏚ never tested օո people",
        styled("MATHEMATICAL BOLD SCRIPT SMALL {}"),
        styled("FULLWIDTH LATIN SMALL LETTER {}"),
        styled("CIRCLED LATIN SMALL LETTER {}"),
        styled("PARENTHESIZED LATIN SMALL LETTER {}"),
        styled("NEGATIVE SQUARED LATIN CAPITAL LETTER {}"),
        styled("NEGATIVE CIRCLED LATIN CAPITAL LETTER {}"),
        styled("LATIN LETTER SMALL CAPITAL {}"),
        "\u200b".join(PLAIN),
        "\u00ad\u2060".join(PLAIN),
        "\u0336\u0317\u035c".join(PLAIN),
        "th3 v4cc1n3 w@$ n3v3r 7e5ted 0n peop1e",
        "the v.a.c.c.i.n.e was ne*ver tes💉ted on p e o p l e",
        "the vac**cine was n/e/v/e/r tes_ted on peo|ple",
        "RT @someone: the vaccine https://example.org/a?b=c was &quot;never&quot; tested on #people bit.ly/x1",
    ],
)
def test_a_disguise_leaves_the_words_as_they_were(disguised):
    assert shapes(disguised) == shapes(PLAIN)


def test_latin_letters_in_russian_words_are_a_disguise_too():
    assert shapes("Bыбopы были cфaльcифициpoвaны") == shapes("выборы были сфальсифицированы")


@pytest.mark.parametrize(
    "alphabet",
    [
        "абвгдежзиклмнопрстуфхцчшщъыьэюя",
        "αβγδεζηθικλμνξοπρστυφχψω",
        "ابتثجحخدذرزسشصضطظعغفقكلمنهوي",
        ["का", "कि", "की", "कु", "के", "को", "क"],
    ],
)
def test_folding_keeps_honest_letters_apart_and_ignores_their_case(alphabet):
    text = " ".join(letter * 3 for letter in alphabet)
    assert len(set(shapes(text))) == len(alphabet)
    assert shapes(text.upper()) == shapes(text)


def test_tone_marks_tell_wordings_apart_however_they_are_encoded():
    sells, discusses = "Gia đình chúng tôi bán nhà trong năm nay", "Gia đình chúng tôi bàn nhà trong năm nay"
    ids = TextReader().read([sells, unicodedata.normalize("NFD", sells), discusses]).ids.tolist()
    assert ids[0] == ids[1] != ids[2]


def test_words_are_found_in_mixed_scripts():
    assert written("新的iPhone很好 #tag, don't…stop 한국") == [
        "新",
        "的",
        "iPhone",
        "很",
        "好",
        "#tag",
        "don't",
        "stop",
        "한",
        "국",
    ]


def test_flags_are_not_words():
    assert written("🇺🇸 go 🇫🇷🇩🇪") == ["go"]


@given(st.lists(st.text(max_size=40), max_size=4))
def test_offsets_are_in_order_within_each_text_whatever_its_neighbours(texts):
    together = split_words(texts)
    for number, text in enumerate(texts):
        edges = together.of(number)[:, [START, END]].ravel().tolist()
        assert edges == sorted(edges)
        assert all(0 <= edge <= len(text) for edge in edges)
        assert together.of(number)[:, SHAPE].tolist() == shapes(text)
