import numpy as np
import pytest

from streamer.copies.matching.attribution import MARKS, Method, attribute
from streamer.copies.matching.disputes import quotes_dispute
from streamer.copies.matching.templates import is_template
from streamer.copies.matching.texts import TextReader
from streamer.store.rows import DISPUTES, FILLS_IN, KEEPS_DENIAL, CascadeRow
from tests.support.posts import DAM, VOTE

ARREST = "An arrest has been made in the warehouse fire investigation, police sources say"
RUSSIAN = "Мост через реку закроют на всю неделю из-за глубоких трещин в опорах"
CHINESE = "北部大坝今晚出现裂缝，河流管理局要求下游三个村庄的居民立即撤离到高处"
JAPANESE = "河川管理局は今夜、北部のダムに亀裂が入り、三つの村の住民は直ちに避難する必要があると発表しました"
GERMAN = "Die Stadtverwaltung schließt die alte Hafenbrücke wegen tiefer Risse"


def marks(text, *sources):
    words = TextReader().words([text, *sources])
    others = np.arange(len(sources)) + 1
    return attribute(words, others * 0, others, Method(0, 7))[:, MARKS].tolist()


@pytest.mark.parametrize(
    ("source", "text"),
    [
        *(
            (ARREST, frame.format(ARREST))
            for frame in (
                *("False. {}", "FAKE {}", "{} FALSE", "Lies! {}", "This is not true: {}", "{} #hoax", "f@ke: {}"),
                *("“{}” has been debunked", "Es falso: {}", "C'est faux ! {}", "Stimmt nicht: {}", "Yalan haber! {}"),
                *("غير صحيح: {}", "फर्जी खबर: {}", "가짜뉴스입니다 {}", "ข่าวปลอม {}", "Wrong RT @someone: {}"),
            )
        ),
        (ARREST, ARREST.replace("An", "No")),
        (ARREST, ARREST.replace("has", "has not")),
        (ARREST, ARREST.replace("has", "hasn’t")),
        (DAM, DAM.replace("confirmed", "did not confirm")),
        (f"{DAM}, so it is safe", f"{DAM}, so it is not safe"),
        (RUSSIAN, RUSSIAN.replace("закроют", "не закроют")),
        (RUSSIAN, f"Это фейк! {RUSSIAN}"),
        (GERMAN, f"{GERMAN} nicht."),
        (CHINESE, f"闢謠：{CHINESE}"),
        (CHINESE, CHINESE.replace("出现", "没有出现")),
        (JAPANESE, f"これはデマです。{JAPANESE}"),
        (f"{ARREST}, and the alibi is a hoax", f"False: {ARREST}, and the alibi is a hoax"),
    ],
)
def test_own_words_that_deny_or_negate_dispute_the_passage(source, text):
    assert [mark & DISPUTES for mark in marks(text, source)] == [DISPUTES]


@pytest.mark.parametrize(
    ("source", "text"),
    [
        *(
            (ARREST, frame.format(ARREST))
            for frame in (
                *("Wow, not a moment too soon. {}", "{}. No words.", "Is this fake news? {}", "Not a hoax: {}"),
                *("I hope this is false. {}", "{} #FakeNews won't tell you", "Lees: {}", "{} like I said", "{} no…"),
                *("I can't believe it: {}", "Something is wrong here. {}", "Oh no! {}"),
            )
        ),
        (ARREST.replace("has", "has not"), ARREST),
        (DAM, DAM.replace("has cracked", "has not only cracked")),
        (f"Hoax call: {ARREST}", f"Hoax call: {ARREST}. Debunked at last"),
        (CHINESE, f"真的假的 {CHINESE}"),
        (CHINESE, f"这不是谣言！{CHINESE}"),
        (RUSSIAN, f"{RUSSIAN}. Не знаю, как ехать"),
    ],
)
def test_other_remarks_dispute_nothing(source, text):
    assert [mark & DISPUTES for mark in marks(text, source)] == [0]


def test_a_denial_belongs_to_the_passage_beside_it():
    assert sorted(marks(f"{VOTE}. {DAM}. Not true!", VOTE, DAM)) == [0, DISPUTES]


@pytest.mark.parametrize("denial", [f"False. {ARREST}", ARREST.replace("has", "has not")])
def test_a_copy_of_a_denial_keeps_it_unless_it_is_cut_out(denial):
    assert marks(f"{denial} tonight", denial) == [KEEPS_DENIAL]
    assert marks(f"{ARREST} tonight", denial) == [0]


def test_a_quoting_post_disputes_by_its_comment_alone():
    posts = {
        ("This is fake, stop sharing it", ARREST): True,
        (f"Not true RT @someone: {ARREST}", ""): True,
        (f"假的！//@某人:{CHINESE}", ""): True,
        (f"RT @someone: Not true: {ARREST}", ""): False,
        ("Yes, a hoax RT @someone: the bomb threat was a hoax", ""): False,
        ("Finally!", ARREST): False,
        ("", ""): False,
    }
    assert quotes_dispute(list(posts)) == list(posts.values())
    assert quotes_dispute([]) == []


@pytest.mark.parametrize(
    ("form", "one", "other", "is_form"),
    [
        ("I just scored {} points in Turbo Penguin Racer, can you beat me on the glacier track", [420], [1337], True),
        ("I unlocked the {} badge on Pathfinder and earned a free month of premium maps", ["Owl"], ["Otter"], True),
        ("Harbour station reading at {}: tide {} metres, swell easing from the southwest", [6, 1.2], [9, 2.4], True),
        ("The ministry admitted today that {} million doses were thrown away last winter", [1.5], [15], False),
        ("I urge Senator {} to vote against bill 1234 and protect our public libraries", ["Oak"], ["Elm"], False),
        (f"{VOTE} {{}} {{}}", [81, 4432], [17, 905], False),
        ("Refinery explosion leaves {} dead and {} injured near the northern harbour town", [3, 20], [8, 41], False),
    ],
)
def test_which_differences_fill_in_a_form(form, one, other, is_form):
    assert marks(form.format(*one), form.format(*other)) == [FILLS_IN if is_form else 0]


def test_a_template_is_mostly_fillings_or_a_known_form():
    assert is_template(CascadeRow(b"", wordings=5, filled=3), DAM)
    assert not is_template(CascadeRow(b"", wordings=12, filled=3), DAM)
    assert not is_template(CascadeRow(b"", wordings=2, filled=1), DAM)
    assert is_template(CascadeRow(b"", wordings=1), "I'm at Harbour Lights Cafe (Portsend, ZZ) https://example.org/1")
    assert not is_template(CascadeRow(b"", wordings=1), "I'm at the dam (it has cracked) https://example.org/1")
