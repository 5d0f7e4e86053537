"""Puts the texts of files on the watchlist."""

from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from streamer.copies.watchlist import NewEntry, Watched, Watchlist
from streamer.errors import UsageError
from streamer.readers.files import read_files
from streamer.readers.settings import ReadSettings
from streamer.records import Post

MOST_TEXTS = 500_000
_LABEL, _LINK = "label", "link"
_SHOWN_CHARACTERS = 60


class Loaded(Struct):
    entries: list[Watched]
    """One for each distinct text."""
    refused: list[str]
    """A sentence for each record that was left out."""


def watch_files(
    watchlist: Watchlist, files: Iterable[Path | str], label: str = "", reading: ReadSettings | None = None
) -> Loaded:
    """A text is labelled by its `label` field, or else by `label`, or else by its id."""
    entries, refused = [], []
    for file in files:  # one at a time, since two lists may use the same ids
        with read_files([file], reading, optional_columns=(_LABEL, _LINK)) as read:
            if read.posts > MOST_TEXTS:
                raise UsageError(f"a list takes up to {MOST_TEXTS:,} texts, and this has {read.posts:,}")
            refused += [rejected.explanation for rejected in read.rejected]
            posts = (record for batch in read.batches(MOST_TEXTS) for record in batch if isinstance(record, Post))
            entries += [_entry(post, label) for post in posts]
    return watch_texts(watchlist, entries, refused)


def watch_texts(watchlist: Watchlist, entries: list[NewEntry], refused: list[str]) -> Loaded:
    """Raises UsageError where none can be watched."""
    added, faulty = watchlist.add_all(entries)
    refused = refused + [f"{entry.text[:_SHOWN_CHARACTERS]!r}: {fault}" for entry, fault in faulty]
    if not added:
        raise UsageError(f"no text could be watched. {refused[0]}" if refused else "there is no text to watch")
    return Loaded(list({entry.watch_id: entry for entry in added}.values()), refused)


def _entry(post: Post, label: str) -> NewEntry:
    columns = post.columns or {}
    return NewEntry(post.text, columns.get(_LABEL) or label or post.id, columns.get(_LINK) or post.url)
