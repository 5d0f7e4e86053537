"""`streamer watch`: the watchlist of known texts."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

from cyclopts import App, Parameter

from streamer.cli.options import StoreOptions
from streamer.errors import UsageError
from streamer.store.settings import StoreSettings

if TYPE_CHECKING:
    from streamer.copies.watchlist import Watched, Watchlist

watch = App(name="watch", help="Keep the watchlist: known texts that never expire, and raise an event when copied.")


@watch.command
def add(texts: list[str], /, *, label: str = "", store: StoreOptions = None) -> None:
    """Add texts, and print each entry.

    Parameters
    ----------
    texts
        The texts to watch for, each in quotes.
    label
        What they are, as events will name it.
    """
    with _watchlist(store) as watchlist:
        _print([watchlist.add(text, label) for text in texts])


@watch.command(name="list")
def list_entries(*, store: StoreOptions = None) -> None:
    """Print the entries, one a line."""
    with _watchlist(store) as watchlist:
        _print(watchlist.entries())


@watch.command
def remove(
    watch_ids: Annotated[list[str], Parameter(help="As `list` prints them.")], /, *, store: StoreOptions = None
) -> None:
    """Remove entries."""
    with _watchlist(store) as watchlist:
        for watch_id in watch_ids:
            watchlist.remove(watch_id)


@contextmanager
def _watchlist(settings: StoreSettings | None) -> Iterator["Watchlist"]:
    from streamer.copies.tracer import Tracer
    from streamer.store.store import open_store

    if not settings or not (settings.redis or settings.data):
        raise UsageError("a watchlist needs a store that lasts: give --redis URL or --data DIR")
    with open_store(settings, default_retention=None) as store:
        yield Tracer(store, binding=False).watchlist


def _print(entries: "list[Watched]") -> None:
    from msgspec.json import Encoder

    sys.stdout.buffer.write(Encoder().encode_lines(entries))
