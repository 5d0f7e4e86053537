"""A topic takes a crowd: one account that writes many texts makes none."""

from zlib import crc32

import numpy as np

from streamer.arrays import distinct
from streamer.topics.arrays import Ints, repeated

MIN_ACCOUNTS = 3
MAX_ACCOUNT_SHARE = 0.6
FEW_ACCOUNTS = 5
MIN_ARCHIVE_POSTS = 100


def is_crowd(authors: Ints) -> bool:
    """From a hash of each text's author. A text whose author is unknown has 0, and counts as an account of its own."""
    named, texts = repeated(authors[authors != 0], 0)
    accounts = len(named) + len(authors) - texts.sum()
    return bool(
        accounts >= min(MIN_ACCOUNTS, len(authors)) and texts.max(initial=0) <= MAX_ACCOUNT_SHARE * len(authors)
    )


def voices(authors: Ints) -> Ints:
    """The authors as they count. In the archive of one account or a few, where no crowd can form, all are unknown."""
    is_archive = len(authors) >= MIN_ARCHIVE_POSTS and authors.all() and len(distinct(authors)) < FEW_ACCOUNTS
    return np.zeros_like(authors) if is_archive else authors


def hashed(author: str | None) -> int:
    return crc32(author.encode()) if author else 0
