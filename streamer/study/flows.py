"""How text passed between accounts, and between the values of a kept column."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from streamer.arrays import NONE, Flags
from streamer.compiled import Floats, Ints
from streamer.study.columns import Labels
from streamer.study.credit import CREDITED, OUTSIDE, TIED, Credits
from streamer.study.study import Study


class Flows(NamedTuple):
    """Columns with a row for each pair of codes, the busiest first. The lag is that of the copies."""

    givers: Ints
    takers: Ints
    copies: Ints
    reposts: Ints
    median_lag_seconds: Floats

    def part(self, start: int, end: int) -> "Flows":
        return Flows._make(column[start:end] for column in self)


def flows_of(credits: Credits, rows: Ints, givers: Ints, takers: Ints) -> tuple[Flows, Ints, Ints]:
    """Of these credits, by a code for either side of each. Also the credits that were counted, and each one's flow."""
    rows = credits.once_each(rows, givers)
    pairs, flow = np.unique((givers[rows] + 1) << 32 | (takers[rows] + 1), return_inverse=True)
    is_copy = ~credits.is_repost[rows]
    copies, reposts = (np.bincount(flow[kind], minlength=len(pairs)) for kind in (is_copy, ~is_copy))
    lags = credits.median_lags(rows[is_copy], flow[is_copy], len(pairs))
    order = np.lexsort((-reposts, -copies))
    columns = (pairs >> 32) - 1, (pairs & 0xFFFFFFFF) - 1, copies, reposts
    giving, taking, copies, reposts = (column[order] for column in columns)
    return Flows(giving, taking, copies, reposts, lags[order]), rows, np.argsort(order)[flow]


def column_flows(study: Study, chosen: Flags, labels: Labels) -> Flows:
    """From the value of each source to that of the chosen post that took from it."""
    credits = study.credits
    rows = np.flatnonzero(chosen[credits.post] & (credits.verdict == CREDITED))
    return flows_of(credits, rows, labels.codes[credits.source], labels.codes[credits.post])[0]


def uncredited(study: Study, chosen: Flags) -> dict[str, int]:
    """The copies and reposts that are in no flow, by cause."""
    credits, verdicts = study.credits, np.full(len(study.posts), NONE, np.int8)
    for verdict in TIED, OUTSIDE, CREDITED:
        verdicts[credits.post[credits.verdict == verdict]] = verdict
    causes = {"outside_data": OUTSIDE, "tied": TIED}
    return {name: int(((verdicts == verdict) & chosen).sum()) for name, verdict in causes.items()}


def account_flows(study: Study, rows: Ints) -> tuple[Flows, Ints, Ints]:
    """As `flows_of`. The authors that reposts name outside the data have codes after those of all the accounts."""
    credits = study.credits
    is_named = credits.outside_author != NONE
    givers = np.where(is_named, credits.outside_author + len(study.posts.authors), credits.source_author)
    return flows_of(credits, rows[(givers[rows] != NONE) & (credits.author[rows] != NONE)], givers, credits.author)


def account_names(study: Study, codes: Ints) -> pa.Array:
    return pa.concat_arrays([study.posts.authors.names, study.credits.outside_authors.names]).take(codes)
