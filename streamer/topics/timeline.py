"""A topic's posts over time, by their own times."""

import numpy as np

from streamer.times import DAY, HOUR, MINUTE, SECOND
from streamer.topics.live.rolls import first_of_each_text
from streamer.topics.live.schema import Roll

MOST_INTERVALS = 100
_LENGTHS = (SECOND, 10 * SECOND, MINUTE, 5 * MINUTE, 15 * MINUTE, HOUR, 6 * HOUR, DAY)


def interval_for(members: Roll) -> int:
    """The shortest round length that cuts a topic's life into few enough intervals."""
    span = int(members["time"][-1] - members["time"][0])
    return next((length for length in _LENGTHS if span < length * MOST_INTERVALS), _LENGTHS[-1])


def counts_over_time(members: Roll, length: int) -> list[tuple[int, int, int]]:
    """The start of every interval from the first post's to the last's, its posts, and its texts that are new."""
    numbers = members["time"] // length
    places = numbers - numbers[0]
    posts = np.bincount(places)
    texts = np.bincount(places[first_of_each_text(members)], minlength=len(posts))
    starts = (numbers[0] + np.arange(len(posts))) * length
    return list(zip(starts.tolist(), posts.tolist(), texts.tolist(), strict=True))
