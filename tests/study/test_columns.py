import statistics

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from streamer.arrays import NONE
from streamer.study.columns import are_missing, ascending, best, medians


@given(st.integers(0, 3000), st.integers(1, 40), st.integers(1, 500))
def test_pages_of_the_best_are_the_sorted_whole(length, limit, spread):
    pick = np.random.default_rng(length)
    scores, keys, chosen = pick.integers(-spread, spread, length), pick.permutation(length), pick.random(length) < 0.7
    ranked = sorted(np.flatnonzero(chosen), key=lambda at: (-scores[at], keys[at]))
    first = best(scores, keys, limit, chosen).tolist()
    second = best(scores, keys, limit, chosen, (scores[first[-1]], keys[first[-1]])).tolist() if first else []
    assert first + second == ranked[: 2 * limit]


@given(st.lists(st.tuples(st.integers(NONE, 3), st.integers(0, 99) | st.just(np.nan))))
def test_medians_leave_out_what_is_unknown(rows):
    codes, values = np.array([row[0] for row in rows], int), np.array([row[1] for row in rows], float)
    found = medians(codes, values, 4)
    np.testing.assert_equal(medians(codes, values, 4, ascending(values)), found)
    groups = [[value for code, value in rows if code == wanted and value >= 0] for wanted in range(4)]
    np.testing.assert_equal(found, [statistics.median(group) if group else np.nan for group in groups])


@given(st.lists(st.integers(-9, 9)), st.lists(st.integers(-9, 9)))
def test_the_missing_numbers_are_those_that_the_others_lack(numbers, others):
    missing = are_missing(np.array(numbers, np.int64), np.array(others, np.int64))
    assert missing.tolist() == [number not in others for number in numbers]
