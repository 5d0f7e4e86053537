"""Who copied which words from whom, and which topics are emerging."""

from importlib import import_module
from typing import TYPE_CHECKING

from streamer.copies.settings import CoordinationSettings, TraceSettings
from streamer.errors import StreamerError
from streamer.leads.settings import MeaningSettings
from streamer.readers.settings import ReadSettings
from streamer.store.settings import StoreSettings
from streamer.topics.settings import TopicSettings

if TYPE_CHECKING:
    from streamer.api import (
        Index,
        RejectedWarning,
        find_copies,
        find_groups,
        find_tables,
        find_topics,
        read_tables,
        run,
    )
    from streamer.text.changes import changed_words

__all__ = [
    "CoordinationSettings",
    "Index",
    "MeaningSettings",
    "ReadSettings",
    "RejectedWarning",
    "StoreSettings",
    "StreamerError",
    "TopicSettings",
    "TraceSettings",
    "changed_words",
    "find_copies",
    "find_groups",
    "find_tables",
    "find_topics",
    "read_tables",
    "run",
]


def __getattr__(name: str) -> object:
    """NumPy and Redis are imported on first use, so that `streamer --help` does not wait for them."""
    if name not in __all__:
        raise AttributeError(f"module 'streamer' has no attribute {name!r}")
    return getattr(import_module("streamer.text.changes" if name == "changed_words" else "streamer.api"), name)
