"""What a person reads on standard error. Posts' text is never markup, and cannot move the cursor."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from streamer.copies.cascades.reading import Cascade, Cascades
from streamer.jobs.files import FileJob, Report, unreported
from streamer.plurals import counted
from streamer.readers.files import Reading
from streamer.store.retention import holding
from streamer.store.store import Store
from streamer.times import format_duration

if TYPE_CHECKING:
    from streamer.results import Results

_CONTROLS = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+")
_REJECTIONS_SHOWN = 5
_ROWS_SHOWN = 8
_CAPS = {
    "cap_key_holders": "index entries dropped from full keys",
    "cap_candidates": "texts with more candidates than were compared",
    "topic_runs_sampled": "clustering runs that looked for slow stories in a sample",
    "cap_topic_backlog": "posts skipped by topics, which had fallen behind",
    "cap_passages": "texts with more passages than are reported",
}

console = Console(stderr=True, markup=False, highlight=False, emoji=False)


@contextmanager
def progress_bar() -> Iterator[Report]:
    if not console.is_terminal:
        yield unreported
        return
    from rich.progress import Progress

    with Progress(console=console, transient=True, redirect_stdout=False, refresh_per_second=4) as bar:
        task = bar.add_task("Starting", total=None)
        yield lambda stage, done, total: bar.update(task, description=stage, completed=done, total=total)


def plain(text: str | None) -> Text:
    return Text(_CONTROLS.sub(" ", text or ""))


def table(title: str, *columns: Column) -> Table:
    return Table(
        *columns, title=title, title_justify="left", title_style="bold", header_style="dim", box=None, pad_edge=False
    )


def show_job(job: FileJob) -> None:
    show_input(job.reading)
    show_store(job.tracer.store)
    store, cascades = job.tracer.store, Cascades(job.tracer)
    counts = store.counts() | {"cascades": cascades.count()}
    is_of_store = job.earlier_posts or store.retention
    show_totals(counts, f"The store holds {counted(counts.get('posts', 0), 'post')}:" if is_of_store else "Found")
    show_most_copied(cascades.most_copied(_ROWS_SHOWN))


def show_input(reading: Reading) -> None:
    parts = [counted(reading.posts, "post"), *([counted(reading.deletions, "deletion")] if reading.deletions else [])]
    console.print(f"Read {' and '.join(parts)}; {counted(len(reading.rejected), 'record')} rejected.", soft_wrap=True)
    for bad in islice(reading.rejected, _REJECTIONS_SHOWN):
        console.print("  ", plain(bad.explanation), soft_wrap=True)
    for note in reading.notes:
        console.print(plain(note), soft_wrap=True)


def show_store(store: Store) -> None:
    counts = store.counts()
    if store.retention:
        kept = f"Posts are kept for {format_duration(store.retention)}: older sources and cascades are not shown."
        console.print(kept, f"{counted(counts.get('too_old', 0), 'post')} came too late to keep.", soft_wrap=True)
    if caps := [f"{meaning}, {counts[name]:,}" for name, meaning in _CAPS.items() if counts.get(name)]:
        console.print(f"Caps hit: {'; '.join(caps)}.", style="dim", soft_wrap=True)
    if note := holding(store).note:
        console.print(note, soft_wrap=True)


def show_totals(counts: Mapping[str, int], opening: str = "Found") -> None:
    copies, repeats, reposts, cascades = (counts.get(name, 0) for name in ("copies", "repeats", "reposts", "cascades"))
    found = f"{counted(copies, 'copy', 'copies')}, {counted(repeats, 'repeat')}, {counted(reposts, 'repost')}"
    console.print(f"{opening} {found} and {counted(cascades, 'cascade')}.", soft_wrap=True)


def show_most_copied(cascades: list[Cascade]) -> None:
    numbers = (Column(name, justify="right", no_wrap=True) for name in ("posts", "copies", "authors"))
    began_by = Column("begun by", no_wrap=True, max_width=18)
    listing = table("\nMost copied texts", *numbers, began_by, Column("earliest seen text", ratio=1, no_wrap=True))
    listing.expand = True
    for cascade in cascades:
        text = plain(f"{'(template) ' if cascade.is_template else ''}{cascade.text[:400]}")
        figures = f"{cascade.size:,}", f"{cascade.copies:,}", f"{cascade.authors or '-'}"
        listing.add_row(*figures, plain(cascade.begun_by), text)
    if listing.rows:
        console.print(listing)


def show_topics(store: Store, results: "Results") -> None:
    from streamer.topics.queries import count_topics, list_topics

    listing = table(
        f"\nLargest topics, of {count_topics(store):,}",
        Column("posts", justify="right", no_wrap=True),
        Column("emerged (UTC)", no_wrap=True),
        Column("terms", ratio=1, no_wrap=True),
    )
    listing.expand = True
    for topic in list_topics(store, order="size", limit=_ROWS_SHOWN):
        emerged = f"{topic.emerged_at:%Y-%m-%d %H:%M}" if topic.emerged_at else "-"
        listing.add_row(f"{topic.posts:,}", emerged, plain(", ".join(topic.terms)))
    if listing.rows:
        console.print(listing)
    if (expired := sum(event.event == "emerged" for event in results.topic_events) - count_topics(store)) > 0:
        console.print(f"\n{counted(expired, 'topic')} emerged and then expired: see topics.jsonl.")
    elif not listing.rows:
        console.print("\nNo topic emerged.")


def show_results(results: "Results") -> None:
    from streamer.cli.groups import show_coordination

    show_coordination(results.together)
    console.print(f"\n{results.coverage.description}", soft_wrap=True)


def show_folder(folder: Path) -> None:
    console.print(f"The results are in {folder}. Start with {folder / 'report.html'}", soft_wrap=True)
    if (folder / "tables.xlsx").exists():
        console.print("In Excel, open tables.xlsx: it would round these ids if it read them from CSV.", soft_wrap=True)
