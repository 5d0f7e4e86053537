"""`streamer export`: the results of a live store."""

from typing import Annotated

from cyclopts import Parameter

from streamer.cli.options import CoordinationOptions, MeaningOptions, Out, Overwrite, StoreOptions
from streamer.errors import StreamerError, UsageError


def export(
    *,
    out: Out,
    overwrite: Overwrite = False,
    since: Annotated[str | None, Parameter(help="Describe only the posts from this time on, as 2024-03-01.")] = None,
    until: Annotated[str | None, Parameter(help="Describe only the posts before this time.")] = None,
    timezone: Annotated[str | None, Parameter(help="Zone of those two, where they name none (UTC).")] = None,
    group_by: Annotated[str | None, Parameter(help="Count how text flows between this kept column's values.")] = None,
    coordination: CoordinationOptions = None,
    meaning: MeaningOptions = None,
    store: StoreOptions = None,
) -> None:
    """Write the tables, graphs and report of what a store holds now."""
    from streamer.cli import summary
    from streamer.cli.leads import show_leads
    from streamer.copies.tracer import Tracer
    from streamer.exports.folder import result_folder
    from streamer.jobs.leads import FileLeads
    from streamer.jobs.opening import open_store
    from streamer.results import Wanted, export_store, period

    if not store or not (store.redis or store.data):
        raise UsageError("name the store to export: --redis URL or --data DIR")
    if store.data and not store.data.is_dir():
        raise StreamerError(f"{store.data} does not exist")
    scope = period(since, until, timezone)
    with open_store(store, default_retention=None) as opened:
        if not opened.counts().get("posts"):
            raise StreamerError(f"the namespace {store.namespace} holds no posts: is --namespace right?")
        with summary.progress_bar() as report, result_folder(out, overwrite) as folder:
            leads = FileLeads(Tracer(opened), (), meaning, report)
            leads.finish()
            report("Writing", 0, None)
            wanted = Wanted(scope=scope, group_by=group_by, coordination=coordination)
            results = export_store(leads.tracer, folder, wanted, leads.facts())
        summary.show_store(opened)
        summary.show_totals(results.totals)
        show_leads(leads)
        summary.show_results(results)
    summary.show_folder(out)
