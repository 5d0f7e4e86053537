"""How surprising a set of coincidences is, and which of many tests count as discoveries.

A surprise is minus the natural log of a bound on the p-value.
"""

import numpy as np

from streamer.arrays import run_starts
from streamer.compiled import Floats, Ints
from streamer.groups.crowds import REACHES, run_numbers

FALSE_DISCOVERY_RATE = 0.01

_COST_BITS = 16
_STEPS_PER_NAT = 1000


def surprises(tests: Ints, chances: Floats, trials: Ints) -> Floats:
    """For each test, at one reach. Each coincidence has its test and its chance, and each test its number of trials.

    The k least likely coincidences have the product of their chances, times the ways of choosing k of the trials.
    The best k is taken, and paid for.
    """
    most = (1 << _COST_BITS) - 1
    costs = np.clip(-np.log(chances) * _STEPS_PER_NAT, 0, most).astype(np.int64)
    ordered = np.sort(tests << _COST_BITS | most - costs)  # many times as fast as sorting by two arrays
    tests, costs = ordered >> _COST_BITS, most - (ordered & most)
    starts = run_starts(tests)
    firsts = starts[run_numbers(starts, len(tests))]
    k, n = np.arange(len(tests)) - firsts + 1, trials[tests]
    totals = np.cumsum(costs)
    products = (totals - totals[firsts] + costs[firsts]) / _STEPS_PER_NAT
    log_factorials = np.cumsum(np.log(np.maximum(np.arange(n.max(initial=0) + 1), 1)))
    ways = log_factorials[n] - log_factorials[k] - log_factorials[n - k]
    # 1 / (k (k - 1)) sums to 1 over every k from 2 on. One coincidence is never enough.
    choices = np.log(np.maximum(k * (k - 1), 1) * len(REACHES))
    best = np.zeros(len(trials))
    best[tests[starts]] = np.maximum.reduceat(np.where(k > 1, products - ways - choices, 0), starts)
    return best


def least_discovery(found: Floats, hypotheses: int) -> float:
    """The least surprise that the Benjamini-Hochberg procedure accepts. Hypotheses that are not given show nothing."""
    ordered = np.sort(found)[::-1]
    needed = np.log(max(hypotheses, 1) / FALSE_DISCOVERY_RATE / np.arange(1, len(ordered) + 1))
    return float(ordered[ordered >= needed].min(initial=np.inf))
