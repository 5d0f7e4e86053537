"""How topics are found and when they are announced. One set of defaults serves slow archives and busy feeds."""

from dataclasses import dataclass
from typing import Literal

from streamer.errors import UsageError
from streamer.times import parse_duration

Model = Literal["linear", "quadratic"]
Matrix = Literal["frequency", "log-product", "product"]


@dataclass(frozen=True, kw_only=True)
class TopicSettings:
    topic_window: str | None = None
    """How far back each clustering run looks, such as 30m. By default about 2,000 posts, from 5m to 12h."""
    topic_interval: str | None = None
    """Time between regular runs. By default half the window. A burst is announced without waiting for one."""
    topic_max_posts: int = 50_000
    """Most posts in a window. A run on one that must hold more clusters a sample."""
    topic_min_texts: int = 5
    """Fewest distinct texts that make a topic. A pasted text counts once."""
    topic_burst: float = 4.0
    """How many times more often than is normal a topic's term must be used for the topic to emerge."""
    topic_model: Model = "linear"
    """Compare posts by their terms (linear), or also by the pairs of terms in each sentence (quadratic)."""
    topic_matrix: Matrix = "frequency"
    """What a cluster has in common. Kawatani's own product and log-product need long texts that repeat their terms."""
    topic_max_share: float = 1.0
    """Ignore terms that are in more than this share of the texts."""
    topic_depth: int = 1
    """Levels of sub-topics."""

    def __post_init__(self) -> None:
        window, interval = (text and parse_duration(text) for text in (self.topic_window, self.topic_interval))
        if window and interval and int(interval) > int(window):
            raise UsageError("--topic-interval cannot be longer than --topic-window, or posts would be missed")
        if self.topic_min_texts < 2:
            raise UsageError("--topic-min-texts must be at least 2")
        if self.topic_max_posts < 100:
            raise UsageError("--topic-max-posts must be at least 100")
        if not self.topic_burst > 1:
            raise UsageError("--topic-burst must be more than 1")
        if not 0 < self.topic_max_share <= 1:
            raise UsageError("--topic-max-share must be more than 0 and at most 1")
        if not 0 <= self.topic_depth <= 5:
            raise UsageError("--topic-depth must be from 0 to 5")
