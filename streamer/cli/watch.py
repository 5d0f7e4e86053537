"""`streamer watch`: the watchlist of known texts."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import App, Parameter

from streamer.cli.options import ReadOptions, StoreOptions
from streamer.errors import UsageError
from streamer.store.settings import StoreSettings

if TYPE_CHECKING:
    from streamer.copies.tracer import Tracer
    from streamer.copies.watchlist import Watched, Watchlist

_REFUSALS_SHOWN = 5

watch = App(name="watch", help="Keep the watchlist: known texts and claims, whose copies and rewordings are hits.")


@watch.command
def add(
    *texts: str,
    files: Annotated[tuple[Path, ...], Parameter(name="--from", negative=())] = (),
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
    from streamer.copies.watchlist import NewEntry
    from streamer.jobs.watching import watch_files, watch_texts

    if not texts and not files:
        raise UsageError("give a text in quotes, or a file of them with --from")
    with _watchlist(store) as watchlist:
        loads = [watch_files(watchlist, files, label, reading)] if files else []
        loads += [watch_texts(watchlist, [NewEntry(text, label, url) for text in texts], [])] if texts else []
        _print(entries := [entry for loaded in loads for entry in loaded.entries])
        show_refused([reason for loaded in loads for reason in loaded.refused])
        _look_back(watchlist)
        hits = sum(watchlist.hits.counts({bytes.fromhex(entry.watch_id) for entry in entries}).values())
    summary.console.print(
        f"Watching {summary.counted(len(entries), 'text')}, with {summary.counted(hits, 'hit')} among the stored posts."
    )
    if texts and loads[-1].refused:
        raise UsageError("some of the texts in quotes were left out")


@watch.command(name="list")
def list_entries(*, store: StoreOptions = None) -> None:
    """Print the entries, one a line."""
    with _watchlist(store) as watchlist:
        _print(watchlist.entries())


@watch.command
def remove(
    watch_ids: Annotated[list[str], Parameter(help="As `list` prints them.")], /, *, store: StoreOptions = None
) -> None:
    """Remove entries, and their hits."""
    with _watchlist(store) as watchlist:
        for watch_id in watch_ids:
            watchlist.remove(watch_id)
        _look_back(watchlist)


def show_refused(reasons: list[str]) -> None:
    from streamer.cli.summary import console, counted, plain

    if reasons:
        console.print(f"{counted(len(reasons), 'text')} could not be watched:")
    for reason in reasons[:_REFUSALS_SHOWN]:
        console.print("  ", plain(reason), soft_wrap=True)


def show_leads(tracer: "Tracer") -> None:
    """For the summary of a job."""
    from rich.table import Column

    from streamer.cli.summary import console, counted, plain, table
    from streamer.leads.echoes import all_echoes, coverage

    entries, hits = tracer.watchlist.by_id(), tracer.watchlist.hits
    if entries:
        hit = [watch_id for watch_id in hits.most_hit() if watch_id in entries]
        total = counted(hits.between([(None, None)])[0], "hit")
        console.print(f"The watchlist has {total}, on {len(hit):,} of {counted(len(entries), 'text')}.")
        text = Column("Text", no_wrap=True, ratio=1)
        most = table("Most hits", Column("Hits", justify="right"), Column("Label", no_wrap=True, max_width=24), text)
        for watch_id, count in hits.counts(hit[:_REFUSALS_SHOWN]).items():
            most.add_row(f"{count:,}", plain(entries[watch_id].label), plain(entries[watch_id].text))
        most.expand = True
        if hit:
            console.print(most)
    if covered := coverage(tracer.store):
        echoing = counted(len({echo.post.id for echo in all_echoes(tracer.store)}), "post")
        part = "" if covered.share == 1 else f" The model has read about {covered.share:.0%} of the posts."
        console.print(f"{echoing} may reword or translate an earlier one: see the echoes table.{part}", soft_wrap=True)


@contextmanager
def _watchlist(settings: StoreSettings | None) -> Iterator["Watchlist"]:
    from streamer.copies.tracer import Tracer
    from streamer.store.store import open_store

    if not settings or not (settings.redis or settings.data):
        raise UsageError("a watchlist needs a store that lasts: give --redis URL or --data DIR")
    with open_store(settings, default_retention=None) as store:
        yield Tracer(store, binding=False).watchlist


def _look_back(watchlist: "Watchlist") -> None:
    from streamer.cli.summary import progress_bar

    with progress_bar() as report:
        watchlist.look_back(report)


def _print(entries: "list[Watched]") -> None:
    from msgspec.json import Encoder

    sys.stdout.buffer.write(Encoder().encode_lines(entries))
    sys.stdout.flush()
