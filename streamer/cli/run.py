"""`streamer run`: the whole job on files."""

import sys

from streamer.cli.options import (
    CoordinationOptions,
    Files,
    MeaningOptions,
    Out,
    Overwrite,
    ReadOptions,
    StoreOptions,
    TopicOptions,
    TraceOptions,
    Watch,
)


def run(
    files: Files,
    /,
    *,
    out: Out,
    overwrite: Overwrite = False,
    reading: ReadOptions = None,
    tracing: TraceOptions = None,
    coordination: CoordinationOptions = None,
    clustering: TopicOptions = None,
    watch: Watch = (),
    meaning: MeaningOptions = None,
    store: StoreOptions = None,
) -> None:
    """Find copies, cascades and topics in files, and write tables, graphs and a report."""
    from streamer.cli import summary
    from streamer.cli.leads import show_leads
    from streamer.exports.folder import result_folder
    from streamer.jobs.files import file_job
    from streamer.jobs.leads import FileLeads
    from streamer.results import run_job

    # The summary is printed last, so that a reader who has stopped reading cannot cost the results.
    with (
        summary.progress_bar() as report,
        result_folder(out, overwrite, [*files, *watch]) as folder,
        file_job(files, reading, tracing, store, report) as job,
    ):
        leads = FileLeads(job.tracer, watch, meaning, report)
        results = run_job(job, folder, reading, clustering, coordination, leads)
        with summary.console.capture() as shown:
            summary.show_job(job)
            summary.show_topics(job.tracer.store, results)
            show_leads(leads)
            summary.show_results(results)
    print(shown.get(), end="", file=sys.stderr)
    summary.show_folder(out)
