import statistics

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from streamer.arrays import NONE
from streamer.study.columns import best, medians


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
    found = medians(np.array([row[0] for row in rows], int), np.array([row[1] for row in rows], float), 4)
    groups = [[value for code, value in rows if code == wanted and value >= 0] for wanted in range(4)]
    np.testing.assert_equal(found, [statistics.median(group) if group else np.nan for group in groups])
