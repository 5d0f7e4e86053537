"""`streamer watch`: the watchlist of known texts."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import App, Parameter

from streamer.cli.live import lasting_store
from streamer.cli.options import ReadOptions, StoreOptions
from streamer.errors import UsageError
from streamer.plurals import counted
from streamer.store.settings import StoreSettings

if TYPE_CHECKING:
    from streamer.copies.watchlist import Watched, Watchlist

watch = App(name="watch", help="Keep the watchlist: known texts and claims, whose copies and rewordings are hits.")


@watch.command
def add(
    *texts: str,
    files: Annotated[tuple[Path, ...], Parameter(name="--from")] = (),
    label: str = "",
    url: str | None = None,
    reading: ReadOptions = None,
    store: StoreOptions = None,
) -> None:
    """Add texts, print each entry, and search the stored posts for them.

    Parameters
    ----------
    texts
        The texts to watch for, each in quotes.
    files
        A file of texts, in any format that posts can have. Fields named label and url or link are kept.
    label
        What they are, as events will name it. In a file, for those with no label of their own.
    url
        Where to read more about the texts in quotes, such as a fact check.
    """
    from streamer.cli import summary
    from streamer.cli.leads import show_refused
    from streamer.copies.watchlist import NewEntry
    from streamer.jobs.watching import watch_files, watch_texts

    if not texts and not files:
        raise UsageError("give a text in quotes, or a file of them with --from")
    with _watchlist(store) as (watchlist, audit):
        loads = [watch_files(watchlist, files, label, reading)] if files else []
        loads += [watch_texts(watchlist, [NewEntry(text, label, url) for text in texts], [])] if texts else []
        _print(entries := [entry for loaded in loads for entry in loaded.entries])
        for entry in loads[-1].entries if texts else ():
            audit("watch", entry.watch_id, entry.label)
        if files:
            audit("watch file", ", ".join(file.name for file in files), counted(len(loads[0].entries), "text"))
        show_refused([reason for loaded in loads for reason in loaded.refused])
        _look_back(watchlist)
        hits = sum(watchlist.hits.counts({bytes.fromhex(entry.watch_id) for entry in entries}).values())
    summary.console.print(
        f"Watching {counted(len(entries), 'text')}, with {counted(hits, 'hit')} among the stored posts."
    )
    if texts and loads[-1].refused:
        raise UsageError("some of the texts in quotes were left out")


@watch.command(name="list")
def list_entries(*, store: StoreOptions = None) -> None:
    """Print the entries, one a line."""
    with _watchlist(store) as (watchlist, _):
        _print(watchlist.entries())


@watch.command
def remove(
    watch_ids: Annotated[list[str], Parameter(help="As `list` prints them.")], /, *, store: StoreOptions = None
) -> None:
    """Remove entries, and their hits."""
    with _watchlist(store) as (watchlist, audit):
        for watch_id in watch_ids:
            watchlist.remove(watch_id)
            audit("unwatch", watch_id, "")
        _look_back(watchlist)


@contextmanager
def _watchlist(settings: StoreSettings | None) -> Iterator[tuple["Watchlist", Callable[[str, str, str], None]]]:
    from streamer.copies.tracer import Tracer
    from streamer.review.audit import COMMAND_LINE, AuditLog

    with lasting_store(settings) as store:
        yield Tracer(store, binding=False).watchlist, partial(AuditLog(store).record, COMMAND_LINE)


def _look_back(watchlist: "Watchlist") -> None:
    from streamer.cli.summary import progress_bar

    with progress_bar() as report:
        watchlist.look_back(report)


def _print(entries: "list[Watched]") -> None:
    from msgspec.json import Encoder

    sys.stdout.buffer.write(Encoder().encode_lines(entries))
    sys.stdout.flush()
