"""Known texts, with labels, that never expire. A post that copies one, or makes its claim in other words, is a hit."""

from streamer.copies.watchlist.entries import NewEntry, Watched
from streamer.copies.watchlist.watchlist import Found, Watchlist

__all__ = ["Found", "NewEntry", "Watched", "Watchlist"]
