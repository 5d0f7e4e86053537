import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamer.text.changes import Passage, changed_words, edits, edits_of_many
from tests.support.posts import CURE, DAM, VOTE, gibberish


def passage(text, source, shared):
    start, source_start = text.index(shared), source.index(shared)
    return Passage(source, start, start + len(shared), source_start, source_start + len(shared))


def added_and_removed(text, *passages):
    return [(found.added_text, found.removed_text) for found in edits(text, passages)]


def test_changed_words_shows_an_added_not_and_passes_over_decoration():
    source, copy = "The water is safe to drink, says the mayor", "the WATER is not safe to drink!! says the 𝐠𝐨𝐯𝐞𝐫𝐧𝐨𝐫"
    changes = changed_words(copy, source)
    assert [(change.removed, change.added) for change in changes] == [("", "not"), ("mayor", "𝐠𝐨𝐯𝐞𝐫𝐧𝐨𝐫")]
    assert copy[changes[0].start : changes[0].end] == "not"


@pytest.mark.parametrize(
    ("source", "text", "added", "removed"),
    [
        (f"{CURE} and is safe", f"{CURE} and is deadly.", "deadly", "safe"),
        (CURE, f"No, wrong! {CURE}", "No wrong", ""),
        (f"Official: {CURE} by Friday", CURE, "", "Official by Friday"),
        (CURE, f"辟谣：假的！{CURE}", "辟谣 假的", ""),
        (CURE, f"RT @someone: {CURE} https://example.org/x", "", ""),
    ],
)
def test_an_edit_at_either_end_is_a_change(source, text, added, removed):
    assert added_and_removed(text, passage(text, source, CURE)) == [(added, removed)]


def test_a_word_replaced_deep_in_a_long_post_is_a_change():
    source, text = (f"{gibberish(1, 11_000)} {word} {gibberish(2, 300)}" for word in ("guilty", "innocent"))
    ((change,), *_), *_ = edits(text, [Passage(source, 0, len(text), 0, len(source))])
    assert (text[change.start : change.end], source[change.source_start : change.source_end]) == ("innocent", "guilty")


def test_beside_a_passage_of_a_long_post_only_its_sentence_is_compared():
    source = f"{gibberish(1, 200)}. Doctors: {CURE} safely. {gibberish(2, 200)}"
    text = f"{gibberish(3, 200)}. Quacks: {CURE} fatally. {gibberish(4, 200)}"
    assert added_and_removed(text, passage(text, source, CURE)) == [("Quacks fatally", "Doctors safely")]


def test_one_passage_is_not_an_addition_to_another():
    text = f"{DAM} soon. Also {VOTE}"
    assert added_and_removed(text, passage(text, DAM, DAM), passage(text, VOTE, VOTE)) == [("soon", ""), ("Also", "")]


@given(*[st.lists(st.sampled_from(["ant", "bee", "cow", "dog", "elk"]), max_size=12).map(" ".join)] * 2)
def test_the_changes_turn_the_source_into_the_copy(text, source):
    made = source
    for change in reversed(changed_words(text, source)):
        made = f"{made[: change.source_start]} {change.added} {made[change.source_end :]}"
    assert made.split() == text.split()


def test_many_copies_get_what_each_would_alone():
    texts = [CURE, f"{CURE} today", f"Wow {CURE}"] + [f"{gibberish(seed, 9000)}. {CURE} x" for seed in range(20)]
    copies = [(text, [passage(text, CURE, CURE)]) for text in texts]
    assert edits_of_many(copies) == [edits(*copy) for copy in copies]
