import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamer.copies.matching.texts import TextReader
from streamer.text.changes import changed_words
from streamer.text.folding import END, FIRST_LETTER, SHAPE, SPELLING, START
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
        "\u202e" + PLAIN[::-1],
        "the \u202edetset reven saw eniccav\u202c on people",
        " ".join("\u200b".join(chr(ord("🇦") + ord(c) - ord("a")) for c in word) for word in PLAIN.split()),
        "theeee vacccccine wassss neverrrr teeeested onnn peoplllle",
        "the v&aacute;cc&#105;ne &lt;was&gt; &amp;quot;never&amp;quot; &amp; tested on&nbsp;peopl&#x65;",
        "the vaccine https://example.org/?a=b&amp;cat=dog was never tested on people",
        "RT @someone: the vaccine https://example.org/a?b=c was &quot;never&quot; tested on #people bit.ly/x1",
    ],
)
def test_a_disguise_leaves_the_words_as_they_were(disguised):
    assert shapes(disguised) == shapes(PLAIN)


def test_latin_letters_in_russian_words_are_a_disguise_too():
    assert shapes("Bыбopы были cфaльcифициpoвaны") == shapes("выборы были сфальсифицированы")


@pytest.mark.parametrize(
    "spellings",
    [
        [
            "这个县的水已经被污染了，为什么还在里面",
            "這個縣的水已經被污染了，為什麼還在裡面",
            "這個縣的水已經被污染了，爲什麽還在裏面",
        ],
        ["あしたからでんしゃがとまります", "アシタカラデンシャガトマリマス", "ｱｼﾀｶﾗﾃﾞﾝｼｬｶﾞﾄﾏﾘﾏｽ"],
        ["کتاب\u200cها نمی\u200cرسند", "كتاب ها نمي رسند", "کتابها نمیرسند"],
        ["רכבת לא תצא היום", "\u202eרכבת לא תצא היום", "\u202d" + "רכבת לא תצא היום"[::-1]],
        [
            "they're down -1.5% at $3",
            "they&#39;re down \u2212１．５％ at $\u200b3",
            "THEY’RE down -1\u200b.\u200b5% at $3!",
        ],
    ],
)
def test_other_ways_to_write_the_same_words_make_no_change(spellings):
    assert [changed_words(spelling, spellings[0]) for spelling in spellings] == [[]] * len(spellings)


def test_a_number_is_one_word_with_its_sign_and_unit_and_differs_by_them():
    numbers = [
        "15",
        "1.5",
        "1,5",
        "1:5",
        "1-5",
        "-15",
        "+15",
        "15%",
        "-15%",
        "$15",
        "€15",
        "-$15",
        "<15",
        "150",
        "1500",
    ]
    text = "so " + " or ".join(numbers) + "."
    assert written(text)[1::2] == numbers
    assert len(set(split_words([text]).rows[1::2, SPELLING].tolist())) == len(numbers)
    assert written("up -- 15, covid-19 and 2--3") == ["up", "15", "covid-19", "and", "2", "3"]


def test_words_that_are_stored_backwards_span_their_whole_run():
    assert written("one \u202eeerht owt\u202c four") == ["one", "eerht owt", "eerht owt\u202c", "four"]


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


AWKWARD = [
    "\u202e",
    "\u202c",
    "\u200b",
    "\u200c",
    "&amp;",
    "&#49;",
    "&nvlt;",
    "🇺",
    "\0",
    "می",
    "ها",
    "ab",
    *"-$%.#@ 15字",
]


@given(st.lists(st.lists(st.sampled_from(AWKWARD) | st.text(max_size=3), max_size=14).map("".join), max_size=4))
def test_offsets_are_in_order_within_each_text_whatever_its_neighbours(texts):
    together = split_words(texts)
    for number, text in enumerate(texts):
        starts, ends = together.of(number)[:, [START, END]].T.tolist()
        assert (starts, ends) == (sorted(starts), sorted(ends))
        assert all(0 <= start < end <= len(text) for start, end in zip(starts, ends, strict=True))
        assert "\u202e" in text or all(end <= start for end, start in zip(ends, starts[1:], strict=False))
        alone, place = split_words([text]).rows, FIRST_LETTER
        assert np.delete(together.of(number), place, 1).tolist() == np.delete(alone, place, 1).tolist()
