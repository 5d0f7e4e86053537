from fractions import Fraction
from math import exp, prod

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.classifier import WindowClassifier, sliding_windows

A, B, C, D, E = sliding_windows(["the", "quick", "brown", "fox", "jumped", "over", "the", "lazy", "dog"], 5)


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ("multinomial", [Fraction(16, 746496), Fraction(16, 746496), Fraction(8, 746496)]),
        ("idf", [Fraction(3, 2), Fraction(3, 4), Fraction(1, 2)]),
        ("bernoulli", [Fraction(1760, 107495424), Fraction(1760, 107495424), Fraction(800, 107495424)]),
    ],
)
def test_the_worked_example(model, expected):
    classifier = WindowClassifier([B, C, D], model)
    assert list(map(exp, classifier.log_scores(A))) == pytest.approx(expected, rel=1e-12, abs=0)
    assert classifier.classify(A) == 0


@pytest.mark.parametrize(("model", "tie"), [("multinomial", Fraction(1, 746496)), ("idf", Fraction(1, 3))])
def test_unseen_words_tie_and_are_no_match(model, tie):
    classifier, unseen = WindowClassifier([B, C, D], model), ["one", "two", "three", "four", "five"]
    assert list(map(exp, classifier.log_scores(unseen))) == pytest.approx([tie] * 3, rel=1e-12, abs=0)
    assert classifier.classify(unseen) is None


bags = st.frozensets(st.integers(0, 12), min_size=2, max_size=7)


@given(st.lists(bags, min_size=1, max_size=5), bags)
def test_bernoulli_equals_its_product_over_the_whole_vocabulary(classes, window):
    vocabulary = frozenset().union(*classes)
    chance = {word: Fraction(1 + (word in classes[0]), len(classes[0]) + len(vocabulary)) for word in vocabulary}
    expected = prod(chance[word] if word in window else 1 - chance[word] for word in vocabulary) / len(classes)
    assert exp(WindowClassifier(classes, "bernoulli").log_scores(window)[0]) == pytest.approx(expected, rel=1e-9, abs=0)
