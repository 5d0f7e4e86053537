"""`streamer trace`: copy events on standard output."""

import sys

from streamer.cli.options import Files, ReadOptions, StoreOptions, TraceOptions


def trace(
    files: Files, /, *, reading: ReadOptions = None, tracing: TraceOptions = None, store: StoreOptions = None
) -> None:
    """Print who copied from whom: each post's final copy event, in time order."""
    from msgspec.json import Encoder

    from streamer.cli import summary
    from streamer.jobs.files import file_job

    with summary.progress_bar() as report, file_job(files, reading, tracing, store, report) as job:
        job.trace()
        for events in job.copies():
            sys.stdout.buffer.write(Encoder().encode_lines(events))
        sys.stdout.buffer.flush()
        summary.show_job(job)
        if job.tracer.watchlist.by_id():
            from streamer.cli.leads import show_leads
            from streamer.jobs.leads import FileLeads

            show_leads(FileLeads(job.tracer))
