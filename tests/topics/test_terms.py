import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamer.topics.method.labels import Label, readable
from streamer.topics.method.terms import Vocabulary


def words(text):
    vocabulary = Vocabulary()
    read = vocabulary.read([text])
    return [vocabulary.spellings[word] for word in read.words[~read.is_filler]]


def terms(text):
    return Vocabulary().read([text]).terms.tolist()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("RT @ana_b: The dam is on fire!! https://t.co/x1 www.example.org", ["dam", "fire"]),
        ("#BostonMarathon", ["BostonMarathon", "Boston", "Marathon"]),
        ("Sandy’s wind &amp; rain…", ["Sandy", "wind", "rain"]),
        ("war looms as the talks fail", ["war", "looms", "talks", "fail"]),
        ("Das war eine Explosion und ein Brand", ["Explosion", "Brand"]),
        ("Это был взрыв в метро", ["взрыв", "метро"]),
        ("地震的消息", ["地震", "消息"]),
        ("東京でミサイル", ["東京", "ミサイル"]),
        ("🔥🔥 @ana \0 12", []),
    ],
)
def test_words_are_kept_as_written_without_stop_words_links_or_mentions(text, expected):
    assert words(text) == expected


@pytest.mark.parametrize(
    "forms", ["flood FLOODS flooding ｆｌｏｏｄ flo\u200bod", "explosión Explosion", "взрыв взрыва Взрывы"]
)
def test_forms_of_a_word_are_one_term(forms):
    assert len(terms(forms)) == len(forms.split())
    assert len(set(terms(forms))) == 1


def test_sentences_end_at_punctuation_and_line_breaks():
    read = Vocabulary().read(["dam breach. Valley flooded\nsirens", "river"])
    assert read.opens_sentence.tolist() == [True, False, True, False, True, True]


@given(st.lists(st.text(max_size=40) | st.sampled_from(["der Damm und die Flut", "dam.", "@", "http:"]), max_size=8))
def test_a_texts_terms_do_not_depend_on_its_neighbours(texts):
    together = Vocabulary().read(texts)
    assert len(together) == len(texts)
    for number, text in enumerate(texts):
        alone, among = Vocabulary().read([text]), together.take(np.array([number]))
        assert alone.terms.tolist() == among.terms.tolist()
        assert alone.is_filler.tolist() == among.is_filler.tolist()


def test_a_piece_that_only_comes_in_a_hashtag_gives_way_to_it():
    candidates = [Label("Boston", 90, 0), Label("Strong", 20, 0), Label("BostonStrong", 19, 0)]
    assert [label.text for label in readable(candidates)] == ["Boston", "BostonStrong"]
