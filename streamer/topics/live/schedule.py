"""How far back a run looks, and when the next one is due."""

from streamer.times import DAY, HOUR, MINUTE, parse_duration
from streamer.topics.arrays import Ints
from streamer.topics.settings import TopicSettings

WINDOW_POSTS = 2_000
SHORTEST_WINDOW = 5 * MINUTE
LONGEST_WINDOW = 12 * HOUR
SPARSE_POSTS = 400
SPARSE_WINDOW = 4 * DAY
"""Where the longest window would hold under `SPARSE_POSTS`, it stretches to hold them, up to this."""
FIRST_RUN_POSTS = 20


class Schedule:
    """By default a window is the last `WINDOW_POSTS` posts, within limits, and a run is due when half of it is new."""

    def __init__(self, settings: TopicSettings) -> None:
        self._window = parse_duration(settings.topic_window) if settings.topic_window else None
        self._interval = parse_duration(settings.topic_interval) if settings.topic_interval else None
        self._most = settings.topic_max_posts

    def window_start(self, now: int, times: Ints) -> int:
        """Given the times of the posts up to now, in order."""
        return now - max(self._window or self._span(now - times[::-1] + 1, 1), self._interval or 0)

    def due(self, since: int, times: Ints, known: int | None) -> int:
        """When the run after the one at `since` is due, going by the times of the posts that have come after it.

        While a new stream has shown only `known` posts, runs come whenever they double: it may begin in mid-story.
        """
        due = since + (self._interval or (self._window and max(1, self._window // 2)) or self._span(times - since, 2))
        if known is not None and len(times) >= (enough := max(known, FIRST_RUN_POSTS)):
            return min(due, int(times[enough - 1]))
        return due

    def _span(self, distances: Ints, parts: int) -> int:
        """The length of a window, or of a part of it, whose posts lie at these distances from one end."""

        def holding(posts: int) -> int:
            last = posts // parts - 1
            return int(distances[last]) if last < len(distances) else SPARSE_WINDOW // parts

        longest = min(max(LONGEST_WINDOW // parts, holding(SPARSE_POSTS)), SPARSE_WINDOW // parts)
        return min(longest, max(SHORTEST_WINDOW // parts, holding(WINDOW_POSTS)), holding(self._most))
