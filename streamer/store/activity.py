"""Posts, copies, reposts and repeats a minute. A post counts once, however many cascades it is in."""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import chain

import numpy as np

from streamer.store.view import Transaction, View
from streamer.times import HOUR, MINUTE

SERIES = POSTS, COPIES, REPOSTS, REPEATS = "posts", "copies", "reposts", "repeats"

_MOST_HOURS_BY_NAME = 2000


def minutes_of(times: Iterable[int]) -> Counter[int]:
    return Counter([time // MINUTE for time in times])


def record(transaction: Transaction, changes: Mapping[str, Mapping[int, int]]) -> None:
    """Counts posts into and out of each series, by the minute and in the store's totals."""
    hours = {hour: _key(hour) for hour in {minute // 60 for minutes in changes.values() for minute in minutes}}
    transaction.activity.load(hours.values())
    rows = {hour: transaction.activity.rows[key] or {} for hour, key in hours.items()}
    for series, minutes in changes.items():
        transaction.counts[series] += sum(minutes.values())
        offset = SERIES.index(series) * 60
        for minute, change in minutes.items():
            row, place = rows[minute // 60], offset + minute % 60
            if count := row.pop(place, 0) + change:
                row[place] = count
    for hour, row in rows.items():
        transaction.activity.put(hours[hour], row or None)


def per_step(view: View, start: int, step: int, steps: int) -> dict[str, list[int]]:
    """Each series in steps of whole minutes. A range of years costs no more than the hours in it that have posts."""
    hours = range(start // HOUR, (start + step * steps - 1) // HOUR + 1)
    if len(hours) > _MOST_HOURS_BY_NAME:
        rows = {int.from_bytes(key, "little", signed=True): row for key, row in view.activity.scan()}
    else:
        view.activity.load(map(_key, hours))
        rows = {hour: row for hour in hours if (row := view.activity.rows[_key(hour)])}
    series, minutes = np.divmod(np.fromiter(chain.from_iterable(rows.values()), np.int64), 60)
    counts = np.fromiter(chain.from_iterable(row.values() for row in rows.values()), np.int64)
    times = np.repeat(np.fromiter(rows, np.int64), [len(row) for row in rows.values()]) * HOUR + minutes * MINUTE
    places = (times - start) // step
    inside = (places >= 0) & (places < steps)
    totals = np.bincount((series * steps + places)[inside], counts[inside], len(SERIES) * steps)
    return dict(zip(SERIES, totals.astype(np.int64).reshape(-1, steps).tolist(), strict=True))


def _key(hour: int) -> bytes:
    return hour.to_bytes(8, "little", signed=True)
