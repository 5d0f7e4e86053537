"""`streamer demo`: the real pipeline on a generated stream."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from streamer.cli.options import Overwrite, ServeOptions
from streamer.store.settings import UNLIMITED, StoreSettings
from streamer.times import MINUTE
from streamer.web.settings import ServeSettings

if TYPE_CHECKING:
    from streamer.jobs.files import FileJob
    from streamer.records import Record

_INTRODUCTION = "This stream is generated: its town, its people and its story are invented.\n"
_SECONDS_PER_STREAM_MINUTE = 0.25


def demo(
    *,
    serve: Annotated[bool, Parameter(help="Show the stream arriving in the dashboard.")] = False,
    out: Annotated[Path | None, Parameter(help="The folder for the results; by default a new temporary one.")] = None,
    overwrite: Overwrite = False,
    serving: ServeOptions = None,
) -> None:
    """Replay a generated stream, and show what is found. It needs no server, network or file, and touches no store."""
    from streamer.cli.summary import console

    console.print(_INTRODUCTION, style="italic")
    if serve:
        _serve(serving or ServeSettings())
    else:
        _replay(out, overwrite)


def _replay(out: Path | None, overwrite: bool) -> None:
    from tempfile import TemporaryDirectory, mkdtemp

    from streamer.cli import summary
    from streamer.exports.folder import result_folder
    from streamer.jobs.demo_stream import generated_posts
    from streamer.jobs.files import file_job
    from streamer.readers.messages import encode_record
    from streamer.results import run_job

    out = out or Path(mkdtemp(prefix="streamer-demo-"))
    with summary.progress_bar() as report, result_folder(out, overwrite) as folder, TemporaryDirectory() as scratch:
        stream = Path(scratch) / "generated.jsonl"
        stream.write_bytes(b"\n".join(map(encode_record, generated_posts())))
        with file_job([stream], report=report) as job:
            results = run_job(job, folder, None, None, None)
            summary.show_job(job)
            summary.show_topics(job.tracer.store, results)
            _show_disguised_copy(job)
            _show_queue(job)
            summary.show_results(results)
    summary.show_folder(out)


def _show_queue(job: "FileJob") -> None:
    from rich.table import Column

    from streamer.cli.summary import console, plain, table
    from streamer.review.scout import Scout
    from streamer.web.answers.alerts import AlertFilter, alert_page

    Scout(job.tracer).refresh()
    listing = table("\nThe moderators' queue, by reach and pace", Column("kind", no_wrap=True), Column("alert"))
    for alert in alert_page(job.tracer, AlertFilter()).alerts:
        listing.add_row(alert.kind, plain(alert.text).append(f"\n{alert.reason}", "dim"))
    console.print(listing)
    console.print("To work at this queue, run `streamer demo --serve` and open Desk.")


def _show_disguised_copy(job: "FileJob") -> None:
    from rich.table import Column

    from streamer.cli.summary import console, plain, table
    from streamer.jobs.demo_stream import DISGUISED_AUTHOR
    from streamer.store.keys import digest

    event = next(event for events in job.copies() for event in events if event.author == DISGUISED_AUTHOR)
    match, view = event.matches[0], job.tracer.store.view()
    source, copy = (plain(view.stored_post(digest(post_id)).text) for post_id in (match.source_id, event.post_id))
    source.stylize("bold reverse", match.source_start, match.source_end)
    copy.stylize("bold reverse", match.start, match.end)
    later = f"{event.author}, {(match.lag_seconds or 0) / 60:.0f} minutes later"
    sides = table(
        "\nA disguised copy beside its source", Column(f"{match.source_author}, earliest seen"), Column(later)
    )
    sides.add_row(source, copy)
    console.print(sides)


def _serve(serving: ServeSettings) -> None:
    from streamer.copies.tracer import Tracer
    from streamer.jobs.opening import open_store
    from streamer.topics.settings import TopicSettings
    from streamer.web.server import serve

    with open_store(StoreSettings(), UNLIMITED) as store:
        serve(Tracer(store), serving, TopicSettings(), _arriving())


def _arriving() -> "Iterator[list[Record]]":
    """The quiet morning at once, and then the story minute by minute."""
    from itertools import groupby

    from streamer.jobs.demo_stream import BREAKS_AT, generated_posts

    for _, posts in groupby(generated_posts(), lambda post: max(post.time or 0, BREAKS_AT - 1) // MINUTE):
        yield list(posts)
        time.sleep(_SECONDS_PER_STREAM_MINUTE)
